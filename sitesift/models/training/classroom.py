"""The three views of the default recipe as they learn, and what they say together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from sitesift.models.adaptation import Adaptation, Answers, joined_odds, joining_features
from sitesift.models.evidence import COLUMNS, DOCUMENT, Evidence
from sitesift.models.families import deal
from sitesift.models.fusion import Odds, fuse, pool
from sitesift.models.heads import Linear
from sitesift.models.training.caution import choose_caution
from sitesift.models.training.losses import Tensor, log_loss, minimise, pooled
from sitesift.models.training.pupil import FOLDS, Pupil, Task
from sitesift.models.training.rounds import Vote
from sitesift.records import Label, Sample

# How often a bad page that another view convicts shows nothing bad to this one.
ONE_SIDED = 0.3
JOINING_SPREADS = torch.tensor([0.3, 0.15, 0.7])


class Classroom:
    def __init__(
        self,
        samples: Sequence[Sample],
        evidence: Sequence[Evidence],
        rehearsed: Sequence[Evidence],
        start: Adaptation,
        seed: int,
    ) -> None:
        """The labelled samples come first, then the pool."""
        self._evidence, self._start, self._has_starter = evidence, start, bool(rehearsed)
        self._labelled = [sample for sample in samples if sample.label]
        self._places = {sample.id: place for place, sample in enumerate(samples)}
        folds = deal(samples, FOLDS, seed)
        self._pupils = {
            view: Pupil(view, evidence, folds, rehearsed, start.inherited)
            for view in COLUMNS
            if any(page.rows[view] for page in evidence[: len(self._labelled)])
        }
        self.views = {view: _View(self, view) for view in self._pupils}
        # A first look, at the labels as they are, shows which views have cause to call which pages bad.
        task = self._task(())
        for pupil in self._pupils.values():
            pupil.learn(task)

    def learn(self, view: str, pseudo: Sequence[Sample]) -> None:
        task = self._task(pseudo)
        chances = {
            name: pooled(p.logits, p.present)[task.places, 0].sigmoid() for name, p in self._pupils.items()
        }
        own = chances.pop(view)
        if self._has_starter and "image" in chances:
            # Where a picture explains the label, words that are no worse than those of a normal page
            # must not undo what the starter knows of them.
            own = own - own[task.targets[:, 0] == 0].mean().nan_to_num() * chances["image"]
        own = own.clamp(min=1e-6)
        excuse = ONE_SIDED * torch.stack(list(chances.values())).amax(0)
        cause = own / (own + (1 - own) * excuse)
        task.targets[:, 0] *= cause
        task.weights[:, 1:] *= cause[:, None]
        self._pupils[view].learn(task)

    def vote(self, view: str, samples: Sequence[Sample]) -> list[Vote | None]:
        pupil, places = self._pupils[view], [self._places[sample.id] for sample in samples]
        logits, present = pupil.logits[places], pupil.present[places]
        worst = logits[..., 0].where(present, -torch.inf).argmax(1)
        return [
            Vote(Odds.of(answers.numpy()).by_label, from_document=bool(slot == DOCUMENT))
            if slots.any()
            else None
            for answers, slots, slot in zip(pooled(logits, present), present, worst, strict=True)
        ]

    def fuse(self, samples: Sequence[Sample]) -> list[Label]:
        joining, places = self._joining(), (self._places[sample.id] for sample in samples)
        return [_label(self._evidence[place], self._answers(place), joining) for place in places]

    def adaptation(self) -> Adaptation:
        joining = self._joining()
        own = replace(self._start.own, **{view: pupil.correction for view, pupil in self._pupils.items()})
        if self._has_starter:
            own = replace(own, caution=np.array([self._caution(joining)], np.float32))
        return replace(self._start, own=own, picture=joining)

    def _caution(self, joining: Linear) -> float:
        normal = [place for place, sample in enumerate(self._labelled) if sample.label is Label.NORMAL]
        start, pages = self._start, [self._evidence[place] for place in normal]
        return choose_caution(
            lambda n, caution: _label(pages[n], self._answers(normal[n], caution), joining) != Label.NORMAL,
            [_label(page, start.answers(page), start.picture) != Label.NORMAL for page in pages],
        )

    def _task(self, pseudo: Sequence[Sample]) -> Task:
        samples = [*self._labelled, *pseudo]
        sizes = Counter(sample.family for sample in samples)
        real = torch.arange(len(samples)) < len(self._labelled)
        weights = torch.tensor([sizes[sample.family] ** -0.5 for sample in samples])
        normal, porn, attraction = (
            torch.tensor([sample.label is label for sample in samples])
            for label in (Label.NORMAL, Label.PORN, Label.ATTRACTION)
        )
        asked = torch.stack([torch.ones_like(normal), ~normal & ~attraction, ~normal], 1)
        places = torch.tensor([self._places[sample.id] for sample in samples])
        targets, weights = torch.stack([~normal, porn, attraction], 1).float(), weights[:, None] * asked
        weights[~real, 1:] = _evened(weights[~real, 1:], targets[~real, 1:])
        return Task(places, targets, weights, real)

    def _answers(self, place: int, caution: float = 0) -> Answers:
        page = self._evidence[place]
        return self._start.answers(page) | {
            view: {slot: pupil.answer(place, slot, caution) for slot in page.rows[view]}
            for view, pupil in self._pupils.items()
        }

    def _joining(self) -> Linear:
        """Calibrates the pictures' verdict beside the document's."""
        task, pages = self._task(()), self._evidence[: len(self._labelled)]
        slots = 1 + max(len(page.pictures) for page in pages)
        features, present = np.zeros((len(pages), slots, 2), np.float32), np.zeros((len(pages), slots), bool)
        for place, page in enumerate(pages):
            answers = self._answers(place)
            present[place, [DOCUMENT, *page.pictures]] = True
            features[place, DOCUMENT, 0] = answers["html"][DOCUMENT][0]
            for slot in page.pictures:
                features[place, slot] = joining_features(page, answers, slot)
        rows = torch.from_numpy(features)

        def line(change: Tensor) -> Tensor:
            return torch.eye(3)[0] + JOINING_SPREADS * change

        def loss(change: Tensor) -> Tensor:
            logits = torch.cat([rows[:, :1, 0], rows[:, 1:] @ line(change)[:2] + line(change)[2]], 1)
            return log_loss(
                pooled(logits[..., None], torch.from_numpy(present)), task.targets[:, :1], task.weights[:, :1]
            )

        fitted = line(minimise(loss, (3,))).numpy()
        return Linear(fitted[:2, None], fitted[2:])


def _label(evidence: Evidence, answers: Answers, joining: Linear) -> Label:
    pictures = pool([joined_odds(joining, evidence, answers, slot) for slot in evidence.pictures])
    return fuse(Odds.of(answers["html"][DOCUMENT]), pictures, excused=False).label


def _evened(weights: Tensor, targets: Tensor) -> Tensor:
    """In each column the commoner answer weighs only as much as the rarer, or it would drown that out."""
    yes, no = (weights * targets).sum(0), (weights * (1 - targets)).sum(0)
    return weights * yes.minimum(no) / yes.where(targets > 0, no).clamp(min=1e-6)


@dataclass(frozen=True)
class _View:
    classroom: Classroom
    name: str

    def learn(self, pseudo: Sequence[Sample]) -> None:
        self.classroom.learn(self.name, pseudo)

    def vote(self, samples: Sequence[Sample]) -> Sequence[Vote | None]:
        return self.classroom.vote(self.name, samples)
