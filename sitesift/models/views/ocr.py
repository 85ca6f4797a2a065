"""The ocr view: the words in the pixels that the document does not explain."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from math import inf
from typing import NamedTuple

import regex

from sitesift.models.memo import Memo
from sitesift.models.ocr import Ocr
from sitesift.models.pictures import Crop, Screenshot
from sitesift.models.wording import normalise, unaccented
from sitesift.records import Box, FontSample, OcrLine

# What one page may cost. The pictures that matter most are read first.
MAX_READINGS = 8
MAX_PIXELS = 2_000_000

# The scripts that the OCR model reads, and the private characters that a lying font may use.
_CHECKABLE = regex.compile(r"[\p{Latin}\p{Han}\p{Co}\p{Common}\p{M}]+")


class Effort(NamedTuple):
    pixels_searched: float
    max_lines: Callable[[Crop], int | None]
    squeeze: float


SKIM = Effort(12_000, lambda _: 2, 0.65)
# A banner says what it is in its largest lines; a picture of a whole page needs more.
USUAL = Effort(100_000, lambda crop: 8 + crop.area // 30_000, 0.8)
BRIEF = Effort(50_000, lambda crop: 5 + crop.area // 100_000, 0.8)
EVERY_LINE = Effort(inf, lambda _: None, 1)


class OcrView:
    def __init__(self, ocr: Ocr) -> None:
        self._ocr = ocr
        self._seen = Memo[list[OcrLine]](5000)

    def read(self, crop: Crop, *, every_line: bool = False) -> list[OcrLine]:
        """The boxes are in the screenshot's pixels."""
        return self.read_all([crop], every_line=every_line)[0]

    def read_all(self, crops: Sequence[Crop], *, every_line: bool = False) -> list[list[OcrLine]]:
        return self.read_with(EVERY_LINE if every_line else USUAL, crops)

    def read_with(self, effort: Effort, crops: Sequence[Crop]) -> list[list[OcrLine]]:
        def read(new: list[Crop]) -> list[list[OcrLine]]:
            images, limits = [crop.image for crop in new], list(map(effort.max_lines, new))
            return self._ocr.read_all(images, limits, effort.pixels_searched, effort.squeeze)

        found = self._seen.recall([(crop.digest, effort) for crop in crops], crops, read)
        return [[_moved(line, crop.box) for line in lines] for lines, crop in zip(found, crops, strict=True)]

    def find_lying(self, samples: Sequence[tuple[Screenshot, FontSample]]) -> dict[Screenshot, FontSample]:
        """In each screenshot, the first line whose web font shows other words than its characters spell."""
        checkable = [
            (screenshot, sample) for screenshot, sample in samples if _CHECKABLE.fullmatch(sample.text)
        ]
        if not checkable:
            return {}
        texts = self._ocr.read_lines([screenshot.cut(sample.box).image for screenshot, sample in checkable])
        lying: dict[Screenshot, FontSample] = {}
        for (screenshot, sample), text in zip(checkable, texts, strict=True):
            if _disagree(_letters(text), _letters(sample.text)):
                lying.setdefault(screenshot, sample)
        return lying


def worth_reading(crops: Sequence[Crop], looks: Sequence[float | None]) -> list[int]:
    """The places of the pictures to read: by turns the most suspicious and the largest, within the budget."""
    by_size = range(len(crops))
    by_look = sorted(by_size, key=lambda i: -look if (look := looks[i]) is not None else float("inf"))
    chosen: list[int] = []
    for place in dict.fromkeys(i for pair in zip(by_look, by_size, strict=True) for i in pair):
        if len(chosen) < 2 or sum(crops[i].area for i in (*chosen, place)) <= MAX_PIXELS:
            chosen.append(place)
    return chosen[:MAX_READINGS]


def _moved(line: OcrLine, origin: Box) -> OcrLine:
    return replace(line, box=Box(line.box.x + origin.x, line.box.y + origin.y, *line.box[2:]))


def _disagree(shown: str, claimed: str) -> bool:
    blocks = SequenceMatcher(None, shown, claimed, False).get_matching_blocks()
    return len(shown) >= 4 and sum(block.size for block in blocks if block.size > 1) < len(shown) / 2


def _letters(text: str) -> str:
    return unaccented(normalise(text)).replace(" ", "")
