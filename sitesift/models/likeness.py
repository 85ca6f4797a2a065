"""Whether two pages are mirrors. One label may be given to both at once, so every test must agree."""

from dataclasses import dataclass, replace
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sitesift.models.families import fingerprint
from sitesift.models.wording import normalise
from sitesift.records import Capture, Document

MAX_CHARACTERS = 50_000
MIN_TEXT_SHARED = 0.9
MIN_TITLE_SHARED = 0.5
GRID = (32, 32)
# Of 255. A cell that differs by more has changed, and a screenshot whose cells vary by less is blank.
CHANGE, BLANK = 16, 3
MAX_CELLS_CHANGED = 0.05


@dataclass(frozen=True, eq=False)
class Likeness:
    marks: list[int]
    """Pages with nearly the same text have one in common."""
    title: set[str]
    text: set[str]
    in_pictures: set[str]
    cells: NDArray[np.int16]

    def mirrors(self, other: Likeness) -> bool:
        """Sites of one template can share most of their text, so titles and pictures are tested apart."""
        changed = np.abs(self.cells - other.cells).max(axis=2) > CHANGE
        return (
            bool(changed.mean() <= MAX_CELLS_CHANGED)
            and _shared(self.text, other.text) >= MIN_TEXT_SHARED
            and _shared(self.title, other.title) >= MIN_TITLE_SHARED
            and _shared(self.in_pictures, other.in_pictures) >= MIN_TITLE_SHARED
        )


def likeness_of(capture: Capture) -> Likeness | None:
    """None for a page with too few words, or too blank a screenshot, to be told from others."""
    page = capture.document
    text = " ".join((page.visible_text, *(link.text for link in page.links if link.offsite)))[:MAX_CHARACTERS]
    bands = fingerprint(replace(capture, document=Document(page.title, visible_text=text)))
    if not (bands.any() and capture.screenshot):
        return None
    with Image.open(BytesIO(capture.screenshot)) as image:
        image.draft("RGB", GRID)
        cells = np.asarray(image.convert("RGB").resize(GRID, Image.Resampling.BOX), np.int16)
    if cells.std(axis=(0, 1)).max() < BLANK:
        return None
    in_pictures = " ".join(line.text for line in capture.picture_lines or capture.screen_lines or ())
    return Likeness(
        bands.tolist(), _shingles(page.title, 3), _shingles(text, 8), _shingles(in_pictures, 3), cells
    )


def _shingles(text: str, size: int) -> set[str]:
    """Without numbers, in which mirrors differ."""
    words = " ".join(word for word in normalise(text).split() if not word.isdigit())
    return {words[start : start + size] for start in range(max(len(words) - size + 1, 1))}


def _shared(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / len(ours | theirs)
