"""Scores the starter's recipe on real headlines beside character n-grams, plain and in disguise.

`train` is scored by grouped cross-validation, and `test` by a model that saw all of `train`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.headlines.disguises import DISGUISES
from benchmarks.headlines.rows import Row, argument_parser, rows_of
from benchmarks.headlines.starter import model_without
from sitesift.models.evaluation import (
    Result,
    accuracy,
    calibration_error,
    confusion,
    estimate,
    false_alarms,
    macro_f1,
)
from sitesift.models.headlines.classifier import NgramClassifier
from sitesift.models.training.fitting import FOLDS, fold_of

UNDISGUISED = "undisguised"


def part_of(row: Row) -> str:
    return "test" if row["split"] == "test" else str(fold_of(row["group"]))


def results_of(rows: Sequence[Row], said: Iterable[tuple[str, float]]) -> list[Result]:
    return [
        Result(row["label"], *its, row["group"], row["split"]) for row, its in zip(rows, said, strict=True)
    ]


def measure(
    data: Path, parts: Sequence[str]
) -> tuple[dict[str, list[Result]], dict[str, list[Result]], dict[str, int]]:
    """Ours and the baseline's, and the number of rows that are changed, by kind of disguise."""
    rows, sources = rows_of(data, "headlines"), ("headlines", "pages", "texts")
    ours, baseline = defaultdict[str, list[Result]](list), defaultdict[str, list[Result]](list)
    changed = defaultdict[str, int](int)
    for part in parts:
        unseen = {r["group"] for name in sources for r in rows_of(data, name) if part_of(r) in ("test", part)}
        train, held = [r for r in rows if r["group"] not in unseen], [r for r in rows if part_of(r) == part]
        model = NgramClassifier.load(model_without(data, unseen))
        ngrams = make_pipeline(
            TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True),
            LogisticRegression(alpha=1 / 30, class_weight="balanced"),
        ).fit([row["text"] for row in train], [row["label"] for row in train])
        for kind, disguise in {UNDISGUISED: lambda text, _: text, **DISGUISES}.items():
            texts = [disguise(row["text"], Random(row["text"])) for row in held]
            changed[kind] += sum(text != row["text"] for text, row in zip(texts, held, strict=True))
            ours[kind] += results_of(held, ((said.label, said.confidence) for said in model.classify(texts)))
            chances = ngrams.predict_proba(texts)
            baseline[kind] += results_of(held, ((ngrams.classes_[c.argmax()], c.max()) for c in chances))
    return ours, baseline, changed


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--quick", action="store_true", help="score `test` alone")
    arguments = parser.parse_args()
    folds = () if arguments.quick else tuple(map(str, range(FOLDS)))
    ours, baseline, changed = measure(arguments.data, ("test", *folds))
    for name, pooled in (("sitesift", ours[UNDISGUISED]), ("n-grams", baseline[UNDISGUISED])):
        for split in ("train", "test", "pooled") if folds else ("test",):
            results = [result for result in pooled if split in (result.split, "pooled")]
            print(
                f"{name}, {split}, {len(results)} rows: accuracy {estimate(accuracy, results):.3f},"
                f" macro-F1 {estimate(macro_f1, results):.3f}, ECE {calibration_error(results):.3f}"
            )
    print(f"\n{'pooled':<32}rows changed  macro-F1  on test  normal flagged  n-grams' macro-F1")
    for kind, results in ours.items():
        counts, test = confusion(results), confusion([result for result in results if result.split == "test"])
        print(
            f"{kind:<32}{changed[kind]:>12}{macro_f1(counts):>10.3f}{macro_f1(test):>9.3f}"
            f"{false_alarms(counts):>16.1%}{macro_f1(confusion(baseline[kind])):>19.3f}"
        )


if __name__ == "__main__":
    main()
