"""The heads of a starter, which every model of the default recipe builds on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from sitesift.models.arrays import Arrays, DamagedModel, arrays_of, build, check_like
from sitesift.models.heads import Floats, KernelHead, Linear, NgramHead, Stack
from sitesift.models.passages import Passage
from sitesift.models.views import html

STARTER = Path(__file__).with_name("starter") / "starter.safetensors"
FORMAT = "sitesift model 1"
# The arrays whose length depends on the training data.
GROWN = ("features", "thresholds", "children", "shares", "centres", "meaning.linear.weights")
# The columns of the evidence that tell porn from gambling: each head's second answer, and the last cue.
SUBJECT_EVIDENCE = (1, 5, -1)
NGRAM_ANSWER = 3
"""The column of Words.weigh in which the n-grams alone say how bad a passage is."""


@dataclass(frozen=True)
class Judge:
    """Answers three questions with a logit each: is it bad; if so, is it porn; and does it only lead on."""

    bad: Stack
    porn: Linear
    attraction: Stack

    def __call__(self, rows: Floats) -> Floats:
        return np.column_stack([self.bad(rows), self.porn(rows), self.attraction(rows)])


@dataclass(frozen=True)
class Readers:
    ngrams: NgramHead
    meaning: KernelHead

    def __call__(self, passages: Sequence[Passage]) -> Floats:
        """The evidence about each passage: a first answer to the three questions from each head, and cues."""
        return np.hstack(
            [
                self.ngrams([(passage.buckets, passage.counts) for passage in passages]),
                self.meaning(np.stack([passage.meaning for passage in passages])),
                np.stack([passage.cues for passage in passages]),
            ]
        )


@dataclass(frozen=True)
class Words:
    """The parts that read."""

    readers: Readers
    passage: Judge
    """On the evidence about one passage."""
    page: Judge
    """On views.html.features."""
    bare: Linear
    """Calibrates the page judge's first answer for a text that comes without its page."""

    def weigh(self, passages: Sequence[Passage]) -> Floats:
        """For each passage the judge's three answers, then the evidence that it had."""
        evidence = self.readers(passages)
        return np.hstack([self.passage(evidence), evidence])

    def judge(self, pages: Sequence[html.PageText]) -> tuple[Floats, Floats]:
        """The answers about each page, and about its own words alone."""
        headings, wholes = self.weigh([p.heading for p in pages]), self.weigh([p.whole for p in pages])
        return self.page(html.features(pages, headings, wholes)), wholes


@dataclass(frozen=True)
class Model:
    words: Words
    glance: Linear
    close_look: Linear
    """On views.image.describe at the two sizes: is the picture a gambling advertisement."""
    picture: Linear
    """The same from fusion.picture_features: its look and its text together."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays_of(self).values())).hexdigest()[:8]

    def save(self, path: Path) -> None:
        path.write_bytes(save(arrays_of(self), {"format": FORMAT}))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The shipped starter shows which shapes fit this release's features."""
        check_like(load_file(STARTER), arrays, GROWN)
        model = build(cls, arrays)
        meaning, judges = model.words.readers.meaning, (model.words.passage, model.words.page)
        if len(meaning.centres) != len(meaning.linear.weights):
            raise DamagedModel("it has not as many weights as centres")
        for stack in (stack for judge in judges for stack in (judge.bad, judge.attraction)):
            stack.check()
        return model
