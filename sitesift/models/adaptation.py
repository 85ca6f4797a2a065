"""What a user's labels add to a starter: in each view, a linear correction of its three answers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sitesift.models.arrays import Arrays, arrays_of, build, check_like
from sitesift.models.evidence import COLUMNS, DOCUMENT, Evidence, Row
from sitesift.models.fusion import Odds
from sitesift.models.heads import Floats, Linear
from sitesift.models.sights import Sight

PREFIX = "adaptation."
MARKS = 256

Answers = dict[str, dict[int, Floats]]
"""The corrected logits about one page: by view, then by slot."""


@dataclass(frozen=True)
class Corrections:
    html: Floats
    ocr: Floats
    image: Floats
    caution: Floats
    """One number: how much of a rise in the logit of being bad is withheld."""

    def __getitem__(self, part: str) -> Floats:
        weights: Floats = getattr(self, part)
        return weights

    def plus(self, other: Self, share: float = 1) -> Self:
        parts = (*COLUMNS, "caution")
        return replace(self, **{part: self[part] + np.float32(share) * other[part] for part in parts})

    def shift(self, view: str, row: Row) -> Floats:
        shift = row.times(self[view])
        return shift - withheld(shift, self.caution[0])


def withheld(shift: Floats, caution: float) -> Floats:
    """Only of a rise, so that a page which the starter flags is not let off by caution."""
    return np.array([min(max(shift[0], 0), caution), 0, 0], np.float32)


@dataclass(frozen=True)
class Adaptation:
    own: Corrections
    marks: NDArray[np.uint32]
    """Checksums of the addresses of some of the pages that taught `own`."""
    inherited: Corrections
    """From labels that were no longer at hand, as when the model came from elsewhere."""
    picture: Linear
    """On joining_features: joins a picture's two views."""

    @classmethod
    def empty(cls) -> Self:
        none = Corrections(
            **{view: np.zeros((sum(its.values()), 3), np.float32) for view, its in COLUMNS.items()},
            caution=np.zeros(1, np.float32),
        )
        return cls(
            none,
            np.zeros(MARKS, np.uint32),
            none,
            Linear(np.eye(2, 1, dtype=np.float32), np.zeros(1, np.float32)),
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        check_like(arrays_of(cls.empty(), PREFIX), arrays)
        return build(cls, arrays, PREFIX)

    def answers(self, evidence: Evidence) -> Answers:
        return {
            view: {
                slot: row.answers + self.own.shift(view, row) + self.inherited.shift(view, row)
                for slot, row in rows.items()
            }
            for view, rows in evidence.rows.items()
        }

    def correct(self, sight: Sight, evidence: Evidence) -> Sight:
        answers = self.answers(evidence)
        looks, words = answers["image"], answers["ocr"]
        pictures = [
            replace(
                picture,
                look=float(looks[slot][0]) if slot in looks else None,
                words=Odds.of(words[slot]) if slot in words else None,
                odds=joined_odds(self.picture, evidence, answers, slot),
            )
            for slot, picture in enumerate(sight.pictures, DOCUMENT + 1)
        ]
        return Sight(sight.page, answers["html"][DOCUMENT], words[DOCUMENT], pictures)


def joining_features(evidence: Evidence, answers: Answers, slot: int) -> Floats:
    """The starter's logit, moved as far as the views were on average; and how far the views differ."""
    logits = {view: its[slot][0] for view, its in answers.items() if slot in its}
    shift = np.mean([logit - evidence.rows[view][slot].answers[0] for view, logit in logits.items()])
    difference = logits["image"] - logits["ocr"] if len(logits) > 1 else 0
    return np.array([evidence.pictures[slot] + shift, difference], np.float32)


def joined_odds(joining: Linear, evidence: Evidence, answers: Answers, slot: int) -> Odds:
    """Words that are bad tell the subject better than the look does."""
    look, words = answers["image"].get(slot), answers["ocr"].get(slot)
    subject = answers["ocr" if look is None or (words is not None and words[0] > 0) else "image"][slot]
    return Odds.of(np.append(joining(joining_features(evidence, answers, slot)), subject[1]))
