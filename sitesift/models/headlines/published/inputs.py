"""A headline as tokens, and as a picture."""

import math
import zlib
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sitesift.errors import SitesiftError
from sitesift.models.headlines.published.network import TOKEN_BUCKETS, TOKENS
from sitesift.models.heads import Floats

FONT = "NotoSansCJK-Regular.ttc"
PADDING, CLS = 0, 1
MIN_COLUMNS, MAX_COLUMNS = 4, 8


def tokens_of(text: str) -> Floats:
    """One for each character, as in Chinese BERT. They are hashed, so that a model holds no vocabulary."""
    characters = text.lower()[: TOKENS - 1]
    ids = [CLS, *(2 + zlib.crc32(one.encode(errors="replace")) % (TOKEN_BUCKETS - 2) for one in characters)]
    return np.array(ids + [PADDING] * (TOKENS - len(ids)), np.float32)


def pixels_of(text: str, size: int) -> Floats:
    """Black on white, a character in each cell of a square grid, as one row."""
    columns = min(max(math.ceil(math.sqrt(len(text))), MIN_COLUMNS), MAX_COLUMNS)
    image, cell = Image.new("L", (size, size), 255), size // columns
    for place, character in enumerate(text[: columns**2]):
        if character.isprintable():
            centre = ((place % columns + 0.5) * cell, (place // columns + 0.5) * cell)
            ImageDraw.Draw(image).text(centre, character, 0, _font(cell), "mm")
    return np.asarray(image, np.float32).ravel()


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(FONT, size, layout_engine=ImageFont.Layout.BASIC)
    except OSError as error:
        raise SitesiftError(f"this recipe draws with {FONT}: install it (Debian's fonts-noto-cjk)") from error
