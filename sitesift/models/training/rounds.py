"""Views teach each other on unlabelled pages: mutual assistance, then tri-training.

Which pages are taken is up to a policy, of which policies.py has two.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from sklearn.metrics import accuracy_score, f1_score

from sitesift.models.recipes.base import Progress
from sitesift.records import Label, PseudoLabel, Round, Sample


@dataclass(frozen=True)
class Vote:
    chances: Mapping[Label, float]
    from_document: bool = False
    """It rests on the document's text. Two such votes are one piece of evidence."""

    @property
    def label(self) -> Label:
        return max(self.chances, key=self.chances.__getitem__)

    @property
    def confidence(self) -> float:
        return self.chances[self.label]


class View(Protocol):
    def learn(self, pseudo: Sequence[Sample]) -> None:
        """Trains on the real labels and on these, which take the place of earlier ones."""

    def vote(self, samples: Sequence[Sample]) -> Sequence[Vote | None]:
        """None where it abstains."""


Ballot = Mapping[str, Vote | None]
"""Each view's vote on one page."""
Policy = Callable[[Sequence[Sample], Sequence[Ballot], Sequence[str]], dict[int, Label]]
"""From the pool, its ballots and the views that teach, to the places in the pool that are taken, labelled."""


@dataclass
class Rounds:
    """Call `start`, then any of the others. The views are left trained."""

    views: Mapping[str, View]
    pool: Sequence[Sample]
    validation: Sequence[Sample]
    fuse: Callable[[Sequence[Sample]], Sequence[Label | None]]
    """The labels that the views now give together."""
    policy: Policy
    progress: Progress
    history: list[Round] = field(default_factory=list)
    pseudo_labels: list[PseudoLabel] = field(default_factory=list)
    _accuracy: dict[str, float] = field(default_factory=dict)

    def start(self) -> None:
        self._finish("labels", dict.fromkeys(self.views, ()))

    def assist(self, target: float, limit: int) -> None:
        """While a view is less accurate than `target`, each learns from those that are better."""
        for _ in range(limit):
            if min(self._accuracy.values()) >= target:
                return
            ranked = sorted(self.views, key=lambda name: -self._accuracy[name])
            self.teach("assistance", {name: ranked[:rank] for rank, name in enumerate(ranked) if rank})

    def tri_train(self, count: int) -> None:
        for _ in range(count):
            self.teach("tri-training", dict.fromkeys(self.views, tuple(self.views)))

    def teach(self, phase: str, teachers: Mapping[str, Sequence[str]]) -> None:
        """One round, in which each view that is named learns from the votes of its teachers."""
        if not self.pool:
            return
        votes = {name: view.vote(self.pool) for name, view in self.views.items()}
        ballots = [{name: its[place] for name, its in votes.items()} for place in range(len(self.pool))]
        panels = dict.fromkeys(map(tuple, teachers.values()))
        taken = {panel: self.policy(self.pool, ballots, panel) for panel in panels}
        # A page that two panels took is recorded once, with the label of the later.
        labels = {place: label for chosen in taken.values() for place, label in chosen.items()}
        for place, label in labels.items():
            cast = {
                name: (v.label, round(v.confidence, 4)) if v else None for name, v in ballots[place].items()
            }
            self.pseudo_labels.append(PseudoLabel(self.pool[place].id, len(self.history), label, cast))
        lessons = {
            name: [replace(self.pool[place], label=label) for place, label in taken[tuple(panel)].items()]
            for name, panel in teachers.items()
        }
        self._finish(phase, lessons, labels.values())

    def _finish(
        self, phase: str, lessons: Mapping[str, Sequence[Sample]], taken: Iterable[Label] = ()
    ) -> None:
        step = f"round {len(self.history)}: {phase}"
        for done, (name, pseudo) in enumerate(lessons.items()):
            self.progress(step, done, len(lessons))
            self.views[name].learn(pseudo)
        scores = {}
        for name, view in self.views.items():
            labels = [vote.label if vote else None for vote in view.vote(self.validation)]
            self._accuracy[name], scores[name] = self._measure(labels)
        _, scores["fused"] = self._measure(self.fuse(self.validation))
        self.history.append(Round(len(self.history), phase, dict(Counter(taken)), scores))
        self.progress(step, len(lessons), len(lessons))

    def _measure(self, labels: Sequence[Label | None]) -> tuple[float, float]:
        """Accuracy and macro-F1, on the pages that were given a label."""
        pairs = [
            (str(s.label), str(label)) for s, label in zip(self.validation, labels, strict=True) if label
        ]
        if not pairs:
            return 0, 0
        truth, given = zip(*pairs, strict=True)
        macro_f1 = f1_score(truth, given, labels=sorted(set(truth)), average="macro")
        return float(accuracy_score(truth, given)), float(macro_f1)
