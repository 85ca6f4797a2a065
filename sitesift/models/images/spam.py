"""The spam starter: what a picture's words say, joined with its look. No head is told a picture's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Self

import numpy as np
from PIL import Image, ImageOps

from sitesift.models.arrays import Arrays, build, check_like
from sitesift.models.encoders import GLANCE_SIDE
from sitesift.models.fusion import Odds, SeenPicture
from sitesift.models.heads import Floats, KernelHead, Linear, NgramHead, Stack, sigmoid
from sitesift.models.model import GROWN
from sitesift.models.passages import Passage
from sitesift.models.pictures import Crop
from sitesift.models.stored_lines import Readings
from sitesift.models.views.image import describe
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.weighing import passages_of, text_of
from sitesift.records import OcrLine

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

CLEARLY_READ = 0.97
# The look's first answers. NOT_PLAIN is anything but a bare photograph; LETTERED, one with words laid on it.
MAIL, NOT_PLAIN, LETTERED, SCREENSHOT = range(4)
# At a glance small lettering is easily missed, so clear words must be able to outweigh a plain look.
MAX_RELIEF = 3
# OCR reads the thin letters of a small picture better at twice the size.
SMALL, UNCLEAR, SURELY_LETTERED = 400, (-3, 1), 2


@dataclass(frozen=True)
class Witnesses:
    look: Linear
    """A logit for each kind of picture: spam mail, photograph, screenshot and so on."""
    ngrams: NgramHead
    meaning: KernelHead
    selling: Linear
    """Whether the words advertise anything, as an honest advertisement does too."""

    def __call__(
        self, looks: Floats, texts: Sequence[Passage | None], lines: Iterable[Sequence[OcrLine]]
    ) -> Floats:
        """What each says of each picture, and how much was read how well."""
        words = [
            self._about(text, its) if text else (0, 0, 0, 0, 0, 0, 0, CLEARLY_READ)
            for text, its in zip(texts, lines, strict=True)
        ]
        return np.hstack([self.look(looks), words], dtype=np.float32)

    def _about(self, text: Passage, lines: Sequence[OcrLine]) -> tuple[float, ...]:
        return (
            self.ngrams([(text.buckets, text.counts)])[0, 0],
            self.meaning(text.meaning)[0],
            self.selling(text.meaning)[0],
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
        heads.together.check()
        return heads

    def __call__(
        self, looks: Floats, texts: Sequence[Passage | None], lines: Iterable[Sequence[OcrLine]]
    ) -> Floats:
        """Looking like spam mail is enough. Words count for less on a bare photograph or a web page."""
        said = self.witnesses(looks, texts, lines)
        relief = (-said[:, NOT_PLAIN]).clip(0, MAX_RELIEF) + sigmoid(said[:, SCREENSHOT])
        return np.asarray(np.maximum(self.together(said) - relief, said[:, MAIL]))


class SpamViewer:
    def __init__(self, heads: SpamHeads, pretrained: Pretrained) -> None:
        self._heads, self._pretrained = heads, pretrained
        self._vocabulary = Vocabulary(run_together=True)

    def see(self, readings: Readings) -> list[SeenPicture]:
        images = [crop.image for crop in readings]
        looks = dict(zip(readings, describe(images, self._pretrained.image, GLANCE_SIDE), strict=True))
        seen = self._weigh(readings, looks)
        unclear = [crop for crop in readings if self._is_worth_rereading(seen[crop], looks[crop])]
        again = self._pretrained.ocr.read_all(list(map(_doubled, unclear)), every_line=True)
        fuller: Readings = {
            crop: lines
            for crop, lines in zip(unclear, again, strict=True)
            if len(text_of(lines)) > len(text_of(readings[crop]))
        }
        return list((seen | self._weigh(fuller, looks) if fuller else seen).values())

    def _weigh(self, readings: Readings, looks: dict[Crop, Floats]) -> dict[Crop, SeenPicture]:
        passages = passages_of(readings, self._pretrained.text, self._vocabulary)
        texts = [passages.get(crop) for crop in readings]
        logits = self._heads(np.stack([looks[crop] for crop in readings]), texts, readings.values())
        return {
            crop: SeenPicture(crop, None, readings[crop], text, None, Odds(chance))
            for crop, text, chance in zip(readings, texts, sigmoid(logits).tolist(), strict=True)
        }

    def _is_worth_rereading(self, picture: SeenPicture, look: Floats) -> bool:
        """Small, and either in doubt or lettered in a way that OCR made nothing of."""
        if max(picture.crop.image.size) > SMALL:
            return False
        if picture.text:
            return bool(UNCLEAR[0] < picture.odds.logits[0] < UNCLEAR[1])
        return bool(self._heads.witnesses.look(look)[LETTERED] > SURELY_LETTERED)


def _doubled(crop: Crop) -> Crop:
    return Crop.of(ImageOps.scale(crop.image, 2, Image.Resampling.LANCZOS))
