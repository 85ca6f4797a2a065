"""The image view: how much each picture looks like a gambling advertisement, whatever it says."""

from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from PIL import Image

from sitesift.models.encoders import CLOSE_SIDE, GLANCE_SIDE, ImageEncoder
from sitesift.models.heads import Floats, Linear
from sitesift.models.pictures import Crop

# Icons, buttons and strips are too small for their look to mean anything.
MIN_AREA, MIN_SIDE = 10_000, 50
# A close look costs four glances, so only a picture whose glance falls between these logits gets one.
CLEARLY_NOT, CLEARLY = -3, 3
HSV_BINS = (8, 3, 3)
PALETTE_WEIGHT = 0.7


class ImageView:
    def __init__(self, encoder: ImageEncoder, glance: Linear, close_look: Linear) -> None:
        self._encoder, self._glance, self._close_look = encoder, glance, close_look
        self._seen: LRUCache[bytes, float] = LRUCache(20_000)  # Banners repeat across mirrors.

    def look(self, crops: Sequence[Crop]) -> list[float | None]:
        """A logit for each picture; None for one that is too small."""
        large = [crop for crop in crops if crop.area >= MIN_AREA and min(crop.image.size) >= MIN_SIDE]
        looks = {crop.digest: self._seen[crop.digest] for crop in large if crop.digest in self._seen}
        if new := {crop.digest: crop.image for crop in large if crop.digest not in looks}:
            looks |= zip(new, self._logits(list(new.values())).tolist(), strict=True)
            self._seen.update(looks)
        return [looks.get(crop.digest) for crop in crops]

    def _logits(self, images: list[Image.Image]) -> Floats:
        logits = self._glance(describe(images, self._encoder, GLANCE_SIDE))[:, 0]
        if unclear := np.flatnonzero(is_unclear(logits)).tolist():
            closer = describe([images[i] for i in unclear], self._encoder, CLOSE_SIDE)
            logits[unclear] = self._close_look(closer)[:, 0]
        return logits


def is_unclear(glances: Floats) -> NDArray[np.bool_]:
    return (glances > CLEARLY_NOT) & (glances < CLEARLY)


def describe(images: Sequence[Image.Image], encoder: ImageEncoder, side: int) -> Floats:
    """The encoder was trained to ignore colour, which says much here, so the palette is added."""
    return np.hstack([encoder.encode(images, side), np.stack([_palette(image) for image in images])])


def _palette(image: Image.Image) -> Floats:
    pixels = np.asarray(image.resize((48, 48), reducing_gap=2).convert("HSV")).reshape(-1, 3)
    counts = np.histogramdd(pixels, HSV_BINS, [(0, 256)] * 3)[0].ravel()
    return np.asarray(PALETTE_WEIGHT * np.sqrt(counts / len(pixels)), np.float32)
