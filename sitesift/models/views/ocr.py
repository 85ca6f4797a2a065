"""The ocr view: the words in the pixels that the document does not explain."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

import regex
from cachetools import LRUCache

from sitesift.models.ocr import Ocr
from sitesift.models.pictures import FIRST_SCREEN, Crop, Screenshot
from sitesift.models.wording import normalise, unaccented
from sitesift.records import Box, FontSample, OcrLine

# What one page may cost. The pictures that matter most are read first.
MAX_READINGS = 8
MAX_PIXELS = 2_000_000
# A banner says what it is in its largest lines; a picture of a whole page needs more.
MIN_LINES, PIXELS_PER_LINE = 8, 30_000

# The scripts that the OCR model reads, and the private characters that a lying font may use.
_CHECKABLE = regex.compile(r"[\p{Latin}\p{Han}\p{Co}\p{Common}\p{M}]+")


class OcrView:
    def __init__(self, ocr: Ocr) -> None:
        self._ocr = ocr
        self._seen: LRUCache[tuple[bytes, bool], list[OcrLine]] = LRUCache(5000)

    def read(self, crop: Crop, *, every_line: bool = False) -> list[OcrLine]:
        """The boxes are in the screenshot's pixels."""
        key = (crop.digest, every_line)
        if key not in self._seen:
            max_lines = None if every_line else MIN_LINES + crop.area // PIXELS_PER_LINE
            self._seen[key] = self._ocr.read(crop.image, max_lines)
        x, y = crop.box[:2]
        return [
            replace(line, box=Box(line.box.x + x, line.box.y + y, *line.box[2:])) for line in self._seen[key]
        ]

    def behind_lying_font(self, screenshot: Screenshot, samples: Sequence[FontSample]) -> Crop | None:
        """The first screen, if a line in a web font shows other words than its characters spell."""
        for sample in samples:
            if _CHECKABLE.fullmatch(sample.text):
                shown, claimed = (
                    _letters(t) for t in (self._ocr.read_line(screenshot.cut(sample.box).image), sample.text)
                )
                agreeing = sum(
                    block.size
                    for block in SequenceMatcher(None, shown, claimed, False).get_matching_blocks()
                    if block.size > 1
                )
                if len(shown) >= 4 and agreeing < len(shown) / 2:
                    return screenshot.whole(max(FIRST_SCREEN, sample.box.y + sample.box.height))
        return None


def worth_reading(crops: Sequence[Crop], looks: Sequence[float | None]) -> list[int]:
    """The places of the pictures to read: by turns the most suspicious and the largest, within the budget."""
    by_size = range(len(crops))
    by_look = sorted(by_size, key=lambda i: -look if (look := looks[i]) is not None else float("inf"))
    chosen: list[int] = []
    for place in dict.fromkeys(i for pair in zip(by_look, by_size, strict=True) for i in pair):
        if len(chosen) < 2 or sum(crops[i].area for i in (*chosen, place)) <= MAX_PIXELS:
            chosen.append(place)
    return chosen[:MAX_READINGS]


def _letters(text: str) -> str:
    return unaccented(normalise(text)).replace(" ", "")
