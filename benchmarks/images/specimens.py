"""What the spam starter learns from. The improved set is no part of it."""

import csv
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL import Image

from benchmarks.images.composing import Composer, Written, receipts, written_texts
from benchmarks.images.corpus import Shown
from sitesift.models.encoders import GLANCE_SIDE
from sitesift.models.heads import Floats
from sitesift.models.images.spam import CLEARLY_READ
from sitesift.models.passages import Passage
from sitesift.models.pictures import Crop
from sitesift.models.pretrained import Pretrained
from sitesift.models.stored_lines import Readings
from sitesift.models.views.image import describe
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.weighing import passages_of
from sitesift.records import Box, OcrLine

PAGES_OF_PROSE, RECEIPTS = 120, 50
MIN_CHARACTERS, MIN_LINES = 8, 3
PART = 560, 420


@dataclass(frozen=True, eq=False)
class Specimen:
    kind: str
    """mail, photograph, screenshots or banners; or that of a composed picture."""
    spam: bool
    group: str
    look: Floats
    lines: Sequence[OcrLine]
    text: Passage | None


class Collector:
    def __init__(self, pretrained: Pretrained) -> None:
        self.specimens: list[Specimen] = []
        self._pretrained, self._vocabulary = pretrained, Vocabulary(run_together=True)

    def add(
        self, kind: str, spam: bool, group: str, image: Image.Image, lines: Sequence[OcrLine] | None = None
    ) -> Sequence[OcrLine]:
        """OCR reads the lines if they are not given."""
        crop = Crop.of(image)
        if lines is None:
            (lines,) = self._pretrained.ocr.read_all([crop], every_line=kind != "banners")
        reading: Readings = {crop: lines}
        text = passages_of(reading, self._pretrained.text, self._vocabulary).get(crop)
        (look,) = describe([image], self._pretrained.image, GLANCE_SIDE)
        self.specimens.append(Specimen(kind, spam, group, look, lines, text))
        return lines


def collect(pictures: Sequence[Shown], data: Path, fonts: Path, pretrained: Pretrained) -> list[Specimen]:
    """A gambling banner counts as spam, and an ordinary advertisement does not."""
    collector = Collector(pretrained)
    long_texts = [text for text in written_texts() if len(text.lines) >= MIN_LINES]
    for one in pictures:
        if one.source == "improved":
            continue
        kind = {"spam": "mail", "ham": "photograph"}.get(one.label, one.source)
        lines = collector.add(kind, one.label in ("spam", "gambling"), one.group, one.image)
        if one.source == "screenshots":
            dice = Random(one.group)
            collector.add(one.source, False, one.group, one.image.resize([dice.randint(220, 420)] * 2))
            collector.add(one.source, False, one.group, *_part_of(one.image, lines, dice))
        if one.label == "ham":
            for image, kind in Composer(fonts, one.path.name).variations(one.image, long_texts):
                collector.add(kind, False, one.group, image, ())
    photographs = [one for one in pictures if (one.label, one.split) == ("ham", "train")]
    for text in (*written_texts(), *_prose(data), *receipts(RECEIPTS)):
        seed = "|".join(text.lines)
        photograph = Random(seed).choice(photographs)
        known = [OcrLine(Box(0, 0, 0, 0), line, CLEARLY_READ) for line in text.lines]
        for image, kind in Composer(fonts, seed).pictures(text, photograph.image):
            collector.add(kind, text.spam, photograph.group, image, None if kind == "overlay" else known)
    return list(filter(_can_teach, collector.specimens))


def _can_teach(one: Specimen) -> bool:
    """A pitch that cannot be read would teach that pictures without words are spam."""
    return not one.spam or one.kind == "mail" or bool(one.text and len(one.text.words) >= MIN_CHARACTERS)


def _part_of(
    screen: Image.Image, lines: Sequence[OcrLine], dice: Random
) -> tuple[Image.Image, list[OcrLine]]:
    left, top = dice.randrange(screen.width - PART[0]), dice.randrange(screen.height - PART[1])
    inside = [
        line
        for line in lines
        if 0 <= line.box.x + line.box.width / 2 - left < PART[0] and 0 <= line.box.y - top < PART[1]
    ]
    return screen.crop((left, top, left + PART[0], top + PART[1])), inside


def _prose(data: Path) -> Iterator[Written]:
    """Otherwise nearly every picture that is full of small print would be spam."""
    with (data / "texts" / "web.csv").open(encoding="utf-8", newline="") as file:
        wanted = ("normal", "en", "train")
        rows = [row for row in csv.DictReader(file) if (row["label"], row["lang"], row["split"]) == wanted]
    dice = Random(0)
    for row in dice.sample(rows, min(len(rows), PAGES_OF_PROSE)):
        yield Written(False, "page", textwrap.wrap(row["text"], 44)[: dice.randint(8, 20)])
