"""Measures accuracy on the real texts of a language that was left out of training.

First only the corpus's rows of that language are left out, which is the position of most languages that
the starter covers. Then its model-written texts and vocabulary go too, as for a language it does not cover.
The vocabulary was extended after reading `train`, so the first figure is clean only on `test`.
"""

from collections import defaultdict

from benchmarks.accuracy import result_of
from benchmarks.baseline import Baseline
from benchmarks.corpus import LABELS, Row, argument_parser, load_corpus
from benchmarks.figures import print_flags
from benchmarks.training import Trainer
from sitesift.models.classifier import TextClassifier
from sitesift.models.evaluation import Result
from sitesift.models.training.words import train_words
from sitesift.models.vocabulary import Vocabulary

# The corpus has enough bad and normal texts in these alone.
LANGUAGES = ("en", "id", "zh")


def measure(
    language: str, trainer: Trainer, rows: list[Row], results: dict[str, dict[str, list[Result]]]
) -> None:
    families = {row["group"] for row in rows}

    def in_training(row: Row) -> bool:
        return row["split"] == "train" and row["lang"] != language and row["group"] not in families

    examples = trainer.corpus.examples(in_training)
    texts, encoder = [row["text"] for row in rows], trainer.pretrained.text
    for name, without in (("no corpus rows", ()), ("nothing at all", (language,))):
        trained = train_words(examples, encoder, without)
        verdicts = TextClassifier(trained.words, encoder, Vocabulary(without)).classify(texts)
        results[name][language] = [
            result_of(r, {"label": v.label}) for r, v in zip(rows, verdicts, strict=True)
        ]
    labels = Baseline(examples, encoder).label(texts)
    results["baseline"][language] = [
        result_of(r, {"label": label}) for r, label in zip(rows, labels, strict=True)
    ]


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    trainer = Trainer(load_corpus(arguments.data, arguments.cache))
    results: dict[str, dict[str, list[Result]]] = defaultdict(dict)
    for language in LANGUAGES:
        rows = [row for row in trainer.corpus.texts if row["lang"] == language and row["label"] in LABELS]
        measure(language, trainer, rows, results)
    for name, by_language in results.items():
        print(f"\n== {name}")
        for language, its_results in by_language.items():
            print_flags(language, its_results, f1=False)
        pooled = [result for its_results in by_language.values() for result in its_results]
        print_flags("all, test", [result for result in pooled if result.split == "test"], f1=False)
        print_flags("all, pooled", pooled, f1=False)


if __name__ == "__main__":
    main()
