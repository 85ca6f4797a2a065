"""Scores verdicts against real labels, with intervals."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sitesift.records import Label, Verdict

RESAMPLES = 1000
CALIBRATION_BINS = 10
HARMLESS = (Label.NORMAL, "ham")
NO_LABEL = "no label"

Confusion = NDArray[np.int64]
"""A row for each true label and a column for each given one, normal first. The last column is NO_LABEL."""
Figure = Callable[[Confusion], float]


@dataclass(frozen=True)
class Result:
    truth: str
    label: str | None
    confidence: float | None
    group: str
    split: str = "test"
    needs_review: bool = False

    @property
    def flagged(self) -> bool:
        return self.label not in (None, *HARMLESS)


Results = Sequence[Result]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, style: str) -> str:
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"


class Labelled(Protocol):
    @property
    def label(self) -> Label | None: ...

    @property
    def family(self) -> str: ...


def results_of(samples: Sequence[Labelled], verdicts: Sequence[Verdict]) -> list[Result]:
    return [
        Result(str(sample.label), v.label, v.confidence, sample.family, needs_review=v.needs_review)
        for sample, v in zip(samples, verdicts, strict=True)
    ]


def by_view(results: Results, verdicts: Sequence[Verdict]) -> dict[str, list[Result]]:
    """What each view would have said alone, on the pages where it did not abstain."""
    views = defaultdict(list)
    for result, verdict in zip(results, verdicts, strict=True):
        for view, scores in verdict.scores.items():
            if scores:
                label = max(scores, key=scores.__getitem__)
                views[view].append(replace(result, label=label, confidence=scores[label]))
    return dict(views)


def labels_of(results: Results) -> list[str]:
    """Those of pages, then any others."""
    found = {label for result in results for label in (result.truth, result.label) if label}
    return [*Label, *sorted(found.difference(Label))]


def confusion(results: Results, labels: Sequence[str] = ()) -> Confusion:
    labels = labels or labels_of(results)
    counts = np.zeros((len(labels), len(labels) + 1), np.int64)
    for result in results:
        counts[labels.index(result.truth), labels.index(result.label) if result.label else -1] += 1
    return counts


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def accuracy(counts: Confusion) -> float:
    return _share(counts.trace(), counts.sum())


def caught(counts: Confusion) -> float:
    """A bad page that got no label counts as missed."""
    return _share(counts[1:, 1:-1].sum(), counts[1:].sum())


def false_alarms(counts: Confusion) -> float:
    return _share(counts[0, 1:-1].sum(), counts[0].sum())


def class_figures(counts: Confusion, place: int) -> tuple[float, float, float]:
    """Precision, recall and F1 of the label in that place."""
    right, given, true = int(counts[place, place]), int(counts[:, place].sum()), int(counts[place].sum())
    return right / max(given, 1), right / max(true, 1), 2 * right / max(given + true, 1)


def _macro(place: int) -> Figure:
    """The mean over the labels that the data has."""

    def figure(counts: Confusion) -> float:
        each = [class_figures(counts, label)[place] for label, row in enumerate(counts) if row.any()]
        return _share(sum(each), len(each))

    return figure


macro_precision, macro_recall, macro_f1 = map(_macro, range(3))


def estimate(figure: Figure, results: Results) -> Estimate:
    """The 95% interval comes from resampling whole families, since mirrors are right or wrong together."""
    families = defaultdict(list)
    for result in results:
        families[result.group].append(result)
    value = figure(confusion(results))
    if np.isnan(value):
        return Estimate(value, value, value)
    labels, random = labels_of(results), np.random.default_rng(0)
    counts = np.stack([confusion(members, labels) for members in families.values()])
    draws = (random.integers(len(counts), size=len(counts)) for _ in range(RESAMPLES))
    low, high = np.nanpercentile([figure(counts[draw].sum(axis=0)) for draw in draws], [2.5, 97.5])
    return Estimate(value, float(low), float(high))


class Bin(NamedTuple):
    pages: int
    confidence: float
    accuracy: float


def calibration(results: Results) -> list[Bin]:
    """Equal bins of confidence, without the empty ones."""
    bins = defaultdict(list)
    for result in results:
        if result.confidence is not None:
            place = min(int(result.confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)
            bins[place].append((result.confidence, result.label == result.truth))
    return [Bin(len(bins[place]), *np.mean(bins[place], axis=0).tolist()) for place in sorted(bins)]


def calibration_error(results: Results) -> float:
    """ECE: the gap between confidence and accuracy in each bin, weighted by its size."""
    bins = calibration(results)
    return _share(sum(b.pages * abs(b.confidence - b.accuracy) for b in bins), sum(b.pages for b in bins))
