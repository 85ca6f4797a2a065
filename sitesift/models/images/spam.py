"""The spam starter: what a picture's words say, joined with its look. It is never told a picture's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Self

import numpy as np

from sitesift.models.arrays import Arrays, DamagedModel, build, check_like
from sitesift.models.encoders import GLANCE_SIDE
from sitesift.models.fusion import Odds, SeenPicture
from sitesift.models.heads import Floats, KernelHead, Linear, NgramHead, Stack, sigmoid
from sitesift.models.model import GROWN
from sitesift.models.passages import Passage
from sitesift.models.stored_lines import Readings
from sitesift.models.views.image import describe
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.weighing import passages_of
from sitesift.records import OcrLine

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

CLEARLY_READ = 0.97


@dataclass(frozen=True)
class Witnesses:
    look: Linear
    """A logit for each kind of picture: spam mail, photograph, screenshot and so on."""
    ngrams: NgramHead
    meaning: KernelHead

    def __call__(
        self, looks: Floats, texts: Sequence[Passage | None], lines: Iterable[Sequence[OcrLine]]
    ) -> Floats:
        """What each says of each picture, and how much was read how well."""
        words = [
            self._about(text, its) if text else (0, 0, 0, 0, 0, 0, CLEARLY_READ)
            for text, its in zip(texts, lines, strict=True)
        ]
        return np.hstack([self.look(looks), words], dtype=np.float32)

    def _about(self, text: Passage, lines: Sequence[OcrLine]) -> tuple[float, ...]:
        return (
            self.ngrams([(text.buckets, text.counts)])[0, 0],
            self.meaning(text.meaning)[0],
            1,
            *np.log1p([len(text.words), len(lines), len(text.terms["jargon"])]),
            min(fmean(line.confidence for line in lines), CLEARLY_READ),
        )


@dataclass(frozen=True)
class SpamHeads:
    witnesses: Witnesses
    together: Stack

    @classmethod
    def from_arrays(cls, arrays: Arrays, shipped: Arrays) -> Self:
        check_like(shipped, arrays, GROWN)
        heads = build(cls, arrays)
        if not heads.together.forest.is_sound(len(heads.together.linear.weights)):
            raise DamagedModel("one of its trees leads nowhere, or never ends")
        return heads


class SpamViewer:
    def __init__(self, heads: SpamHeads, pretrained: Pretrained) -> None:
        self._heads, self._pretrained = heads, pretrained
        self._vocabulary = Vocabulary(run_together=True)

    def see(self, readings: Readings) -> list[SeenPicture]:
        passages = passages_of(readings, self._pretrained.text, self._vocabulary)
        texts = [passages.get(crop) for crop in readings]
        looks = describe([crop.image for crop in readings], self._pretrained.image, GLANCE_SIDE)
        logits = self._heads.together(self._heads.witnesses(looks, texts, readings.values()))
        return [
            SeenPicture(crop, None, readings[crop], text, None, Odds(chance))
            for crop, text, chance in zip(readings, texts, sigmoid(logits).tolist(), strict=True)
        ]
