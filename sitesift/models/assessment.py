"""A model's scores on pages that it never learnt from: overall, for each label and for each view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from sitesift.models import evaluation
from sitesift.models.evaluation import Confusion, Estimate, Result, Results, estimate
from sitesift.records import Label, Round, Verdict

FIGURES = ("accuracy", "precision", "recall", "f1")
MISTAKES_SHOWN = 20


class Scores(NamedTuple):
    scope: str
    name: str
    pages: int
    figures: Sequence[Estimate | None]
    """As in FIGURES. A label has no accuracy, and the others' precision, recall and F1 are macro averages."""


@dataclass(frozen=True)
class Assessment:
    version: str
    results: Sequence[Result]
    verdicts: Sequence[Verdict]
    rounds: Sequence[Round]

    @cached_property
    def scores(self) -> list[Scores]:
        views = evaluation.by_view(self.results, self.verdicts) if self.verdicts else {}
        return [
            _overall("model", self.version, self.results),
            *self._by_label(),
            *(_overall("view", name, results) for name, results in sorted(views.items())),
        ]

    def worst_mistakes(self) -> list[int]:
        """Their places among the results: false alarms first, and the surest first."""
        wrong = [
            (result.truth == Label.NORMAL and result.flagged, result.confidence or 0, place)
            for place, result in enumerate(self.results)
            if result.label != result.truth
        ]
        return [place for *_, place in sorted(wrong, reverse=True)[:MISTAKES_SHOWN]]

    def _by_label(self) -> Iterator[Scores]:
        for row, label in enumerate(evaluation.labels_of(self.results)):
            if pages := sum(result.truth == label for result in self.results):
                figures = (estimate(partial(_of_label, row, place), self.results) for place in range(3))
                yield Scores("label", label, pages, (None, *figures))


def _of_label(row: int, place: int, counts: Confusion) -> float:
    """A resample that lacks the label says nothing of it."""
    return evaluation.class_figures(counts, row)[place] if counts[row].any() else float("nan")


def _overall(scope: str, name: str, results: Results) -> Scores:
    figures = (evaluation.accuracy, evaluation.macro_precision, evaluation.macro_recall, evaluation.macro_f1)
    return Scores(scope, name, len(results), [estimate(figure, results) for figure in figures])
