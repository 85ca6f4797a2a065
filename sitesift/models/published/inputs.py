"""What each view's network takes from a capture. None means that the view abstains."""

import zlib
from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np
import regex
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from sitesift.models.pictures import FIRST_SCREEN, Screenshot
from sitesift.models.wording import UNSPACED, normalise
from sitesift.records import Capture

BUCKETS = 2**16
PADDING = 0
CHARACTERS_PER_TOKEN = 16

_UNSPACED = regex.compile(f"[{UNSPACED}]{{2}}")
_CHINESE_STOP_WORDS = regex.compile("[的了是在和与及或也就都而这那之]")


def screen_text(capture: Capture) -> str:
    return " ".join(line.text for line in capture.screen_lines or ())


def document_text(capture: Capture) -> str:
    document = capture.document
    anchors = (link.text for link in document.links if link.offsite)
    return " ".join((document.title, document.meta, document.visible_text, *anchors, document.hidden_text))


def pixels(capture: Capture, size: int) -> NDArray[np.uint8] | None:
    """The first screen, squashed into a square, with the channels first."""
    if not capture.screenshot:
        return None
    square = Screenshot(capture).whole(FIRST_SCREEN).image.resize((size, size), reducing_gap=3)
    return np.asarray(square).transpose(2, 0, 1).copy()


def token_ids(text: str, length: int) -> NDArray[np.int64] | None:
    """Hashed, so that a model holds no vocabulary, and padded to `length`."""
    tokens = islice(_segment(text[: length * CHARACTERS_PER_TOKEN]), length)
    ids = [1 + zlib.crc32(token.encode()) % (BUCKETS - 1) for token in tokens]
    return np.array(ids + [PADDING] * (length - len(ids)), np.int64) if ids else None


def _segment(text: str) -> Iterator[str]:
    """Pairs of characters stand for the words of a script that has no spaces."""
    for word in _CHINESE_STOP_WORDS.sub(" ", normalise(text)).split():
        if _UNSPACED.match(word):
            yield from map("".join, pairwise(word))
        elif word not in ENGLISH_STOP_WORDS:
            yield word
