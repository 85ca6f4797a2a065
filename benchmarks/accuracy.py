"""Measures accuracy on the corpus, through the real commands.

A model trained on `train` labels `test`; five more, by grouped cross-validation, label `train`. The pooled
figures join the two, so every row is judged once, by heads that never saw its family. The vocabulary
and the design were tuned on all of `train`, so only the `test` figures are free of that.
The notice head is the shipped one, which has seen every row; benchmarks.states.accuracy measures it unseen.
"""

import sys
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.baseline import Baseline, bag_of
from benchmarks.corpus import LABELS, Corpus, Row, argument_parser, load_corpus
from benchmarks.figures import print_flags, print_report
from benchmarks.inputs import WAYS, write_banner_pages, write_warc
from benchmarks.running import Run, run_sitesift
from benchmarks.training import Trainer
from sitesift.models.evaluation import Result
from sitesift.records import Label

PARTS = ("test", "0", "1", "2", "3", "4")


def part_of(row: Row) -> str:
    # Salted, so that these folds are not the ones that training uses inside.
    return "test" if row["split"] == "test" else str(zlib.crc32(f"outer {row['group']}".encode()) % 5)


def result_of(row: Row, answer: dict[str, Any]) -> Result:
    return Result(
        row["label"],
        answer["label"],
        answer.get("confidence"),
        row["group"],
        row["split"],
        answer.get("needs_review", False),
    )


class Measurement:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._trainer = corpus, Trainer(corpus)
        self._results: dict[str, list[Result]] = defaultdict(list)
        self._runs: dict[str, list[Run]] = defaultdict(list)
        self._tampered: list[tuple[bool, bool]] = []

    def measure(self, part: str, folder: Path) -> None:
        def in_training(row: Row) -> bool:
            return part_of(row) not in ("test", part)

        def held_out(rows: Sequence[Row]) -> list[Row]:
            return [row for row in rows if part_of(row) == part]

        model = folder / "model.safetensors"
        self._trainer.train(in_training).save(model)

        def run(name: str, *arguments: object) -> list[dict[str, Any]]:
            self._runs[name].append(run_sitesift(*arguments, home=folder, model=model))
            return self._runs[name][-1].rows

        corpus = self._corpus
        baseline = Baseline(corpus.examples(in_training), self._trainer.pretrained.text)
        self._pages(held_out(corpus.pages), folder, run, baseline)
        self._texts(held_out(corpus.texts), folder, run, baseline)
        self._banners(held_out(corpus.pictures), held_out(corpus.texts), folder, run)

    def _pages(self, rows: list[Row], folder: Path, run: Callable[..., Any], baseline: Baseline) -> None:
        write_warc(folder / "pages.warc.gz", self._corpus.warcs, {row["url"] for row in rows})
        answers = {answer["url"]: answer for answer in run("pages", "scan", folder / "pages.warc.gz")}
        self._results["pages"] += [result_of(row, answers[row["url"]]) for row in rows]
        self._tampered += [
            (r["tampered"] == "yes", answers[r["url"]]["tampered"])
            for r in rows
            if r["label"] == Label.NORMAL
        ]
        rendered = [row for row in rows if row["url"] in self._corpus.documents]
        labels = baseline.label([bag_of(self._corpus.documents[row["url"]]) for row in rendered])
        by_url = {row["url"]: label for row, label in zip(rendered, labels, strict=True)}
        self._results["baseline pages"] += [result_of(row, {"label": by_url.get(row["url"])}) for row in rows]

    def _texts(self, rows: list[Row], folder: Path, run: Callable[..., Any], baseline: Baseline) -> None:
        lines = [" ".join(row["text"].split()) for row in rows]
        (folder / "texts.txt").write_text("\n".join(lines), "utf-8")
        answers = run("texts", "classify", "text", folder / "texts.txt")
        for row, answer, label in zip(rows, answers, baseline.label(lines), strict=True):
            if row["label"] in LABELS:
                self._results["texts"].append(result_of(row, answer))
                self._results["baseline texts"].append(result_of(row, {"label": label}))

    def _banners(self, pictures: list[Row], texts: list[Row], folder: Path, run: Callable[..., Any]) -> None:
        harmless = [row["text"] for row in texts if row["label"] == Label.NORMAL and row["hard"] == "no"]
        banners = [row for row in pictures if row["set"] == "banners"]
        rows = write_banner_pages(folder / "banners", banners, harmless)
        for answer in run("banner pages", "scan", folder / "banners"):
            row = rows[answer["url"]]
            for name in ("banners", row["way"]):
                self._results[name].append(result_of(row, answer))

    def report(self) -> None:
        for name, through in (("pages", "scan"), ("texts", "classify text")):
            print_report(f"real {name}, through `{through}`", self._results[name])
            print_flags("baseline, on the rows of the table", self._results[f"baseline {name}"])
        print_report(
            "real banners and ordinary ads in composed harmless pages", self._results["banners"], f1=False
        )
        for way in WAYS:
            print_flags(way, self._results[way], f1=False)
        print("\n== `tampered` on normal pages")
        for truth, name in ((True, "hacked"), (False, "clean")):
            marks = [marked for hacked, marked in self._tampered if hacked == truth]
            print(f"{name}: {sum(marks)} of {len(marks)} marked")
        print("\n== cost, start-up included")
        for name, runs in self._runs.items():
            rate = sum(len(run.rows) for run in runs) / sum(run.seconds for run in runs)
            print(f"{name}: {rate:.1f} a second, peak {max(run.peak_megabytes for run in runs):,.0f} MB")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--test-only", action="store_true", help="skip the cross-validation")
    arguments = parser.parse_args()
    measurement = Measurement(load_corpus(arguments.data, arguments.cache))
    for part in PARTS[:1] if arguments.test_only else PARTS:
        print(f"Training without part {part}, then measuring on it", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            measurement.measure(part, Path(folder).resolve())
    measurement.report()


if __name__ == "__main__":
    main()
