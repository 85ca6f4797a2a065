"""The spam starter: what a picture's words say, joined with its look. It is never told a picture's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sitesift.models.encoders import GLANCE_SIDE
from sitesift.models.fusion import Odds, SeenPicture
from sitesift.models.heads import Floats, KernelHead, Linear, NgramHead
from sitesift.models.passages import Passage
from sitesift.models.stored_lines import Readings
from sitesift.models.views.image import describe
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.weighing import passages_of
from sitesift.records import OcrLine

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained


@dataclass(frozen=True)
class Witnesses:
    look: Linear
    ngrams: NgramHead
    meaning: KernelHead

    def __call__(self, looks: Floats, texts: Sequence[Passage | None]) -> Floats:
        """A logit from each. Without words, the last two are zero."""
        logits = np.hstack([self.look(looks), np.zeros((len(texts), 2), np.float32)])
        if read := {row: text for row, text in enumerate(texts) if text}:
            logits[list(read), 1] = self.ngrams([(one.buckets, one.counts) for one in read.values()])[:, 0]
            logits[list(read), 2] = self.meaning(np.stack([one.meaning for one in read.values()]))[:, 0]
        return logits


@dataclass(frozen=True)
class SpamHeads:
    witnesses: Witnesses
    together: Linear
    """On spam_features."""


def spam_features(logits: Floats, lines: Sequence[OcrLine], text: Passage | None) -> Floats:
    return np.zeros(1)


class SpamViewer:
    def __init__(self, heads: SpamHeads, pretrained: Pretrained) -> None:
        self._heads, self._pretrained = heads, pretrained
        self._vocabulary = Vocabulary(run_together=True)

    def see(self, readings: Readings) -> list[SeenPicture]:
        passages = passages_of(readings, self._pretrained.text, self._vocabulary)
        texts = [passages.get(crop) for crop in readings]
        looks = describe([crop.image for crop in readings], self._pretrained.image, GLANCE_SIDE)
        seen = []
        for crop, text, logits in zip(readings, texts, self._heads.witnesses(looks, texts), strict=True):
            odds = Odds.of(self._heads.together(spam_features(logits, readings[crop], text)))
            seen.append(SeenPicture(crop, float(logits[0]), readings[crop], text, None, odds))
        return seen
