"""Scores a set of results, with intervals, and prints it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sitesift.records import Label

RESAMPLES = 1000
CALIBRATION_BINS = 10
NO_LABEL = "no label"


@dataclass(frozen=True)
class Result:
    truth: str
    label: str | None
    confidence: float | None
    group: str
    split: str
    needs_review: bool = False

    @property
    def flagged(self) -> bool:
        return self.label not in (None, Label.NORMAL)


Results = Sequence[Result]


def _share(marks: Sequence[bool]) -> float:
    return sum(marks) / len(marks) if marks else float("nan")


def caught(results: Results) -> float:
    """A bad page that got no label counts as missed."""
    return _share([result.flagged for result in results if result.truth != Label.NORMAL])


def false_alarms(results: Results) -> float:
    return _share([result.flagged for result in results if result.truth == Label.NORMAL])


def class_figures(results: Results, label: str) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    right = sum(result.truth == result.label == label for result in results)
    given, true = sum(r.label == label for r in results), sum(r.truth == label for r in results)
    return right / max(given, 1), right / max(true, 1), 2 * right / max(given + true, 1)


def macro_f1(results: Results) -> float:
    """Over the labels that the data has."""
    return float(np.mean([class_figures(results, label)[2] for label in {r.truth for r in results}]))


def calibration_error(results: Results) -> float:
    """ECE: the gap between confidence and accuracy in equal bins of confidence, weighted by their sizes."""
    gaps: dict[int, float] = defaultdict(float)
    labelled = [(r.confidence, r.label == r.truth) for r in results if r.confidence is not None]
    for confidence, right in labelled:
        gaps[min(int(confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)] += confidence - right
    return sum(map(abs, gaps.values())) / len(labelled)


def with_interval(figure: Callable[[Results], float], results: Results, style: str = ".1%") -> str:
    """The 95% interval comes from resampling whole families, since mirrors are right or wrong together."""
    families = defaultdict(list)
    for result in results:
        families[result.group].append(result)
    members = list(families.values())
    draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
    low, high = np.nanpercentile(
        [figure([r for i in draw for r in members[i]]) for draw in draws], [2.5, 97.5]
    )
    return f"{figure(results):{style}} ({low:{style}} to {high:{style}})"


def print_flags(name: str, results: Results, *, f1: bool = True) -> None:
    bad = sum(result.truth != Label.NORMAL for result in results)
    print(
        f"{name}: flags {with_interval(caught, results)} of {bad} bad,"
        f" {with_interval(false_alarms, results)} of {len(results) - bad} normal"
        + (f"; macro-F1 {with_interval(macro_f1, results, '.3f')}" if f1 else "")
    )


def print_report(name: str, results: Results, *, f1: bool = True) -> None:
    print(f"\n== {name}")
    print_flags("test", [result for result in results if result.split == "test"], f1=f1)
    if any(result.split != "test" for result in results):
        print_flags("pooled", results, f1=f1)
    sure = [result for result in results if result.flagged and not result.needs_review]
    print(
        f"labelled {_share([r.label is not None for r in results]):.1%};"
        f" ECE {calibration_error(results):.3f};"
        f" sent to review {_share([r.needs_review for r in results]):.1%};"
        f" sure flags {len(sure)}, false {sum(r.truth == Label.NORMAL for r in sure)}"
    )
    columns = [*Label, NO_LABEL]
    counts = Counter((result.truth, result.label or NO_LABEL) for result in results)
    print(f"{'truth':<11}" + "".join(f"{column:>11}" for column in (*columns, "precision", "recall", "F1")))
    for truth in (label for label in Label if any(result.truth == label for result in results)):
        cells = [f"{counts[truth, column]:>11}" for column in columns]
        print(f"{truth:<11}", *cells, *(f"{x:>11.3f}" for x in class_figures(results, truth)), sep="")
