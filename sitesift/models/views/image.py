"""The image view: how much each picture looks like a gambling advertisement, whatever it says."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from safetensors.numpy import load_file

from sitesift.models.arrays import build
from sitesift.models.encoders import CLOSE_SIDE, GLANCE_SIDE, GLIMPSE_SIDE, ImageEncoder
from sitesift.models.heads import Floats, Linear
from sitesift.models.memo import Memo
from sitesift.models.pictures import Crop, main_picture

GLIMPSE = Path(__file__).parents[1] / "starter" / "glimpse.safetensors"
"""A head that estimates the starter's glance, for an eighth of its cost."""
# Icons, buttons and strips are too small for their look to mean anything.
MIN_AREA, MIN_SIDE = 10_000, 50
# A close look costs four glances, so only a picture whose glance falls between these logits gets one.
CLEARLY_NOT, CLEARLY = -2, 3
# A glimpse up to the first is trusted. After a look beyond the second, so are the page's other glimpses.
HARMLESS_GLIMPSE, CONVINCING = -3.5, 4
HSV_BINS = (8, 3, 3)
PALETTE_WEIGHT = 0.7

Looks = dict[Crop, float]
"""A logit for each picture that is not too small."""


class ImageView:
    def __init__(self, encoder: ImageEncoder, glance: Linear, close_look: Linear) -> None:
        self._encoder, self._glance, self._close_look = encoder, glance, close_look
        self._seen = Memo[float](20_000)

    def look(self, crops: Sequence[Crop]) -> Looks:
        large = list(filter(_has_a_look, crops))
        return dict(
            zip(large, self._seen.recall([c.digest for c in large], large, self._logits), strict=True)
        )

    def look_over(self, pages: Sequence[Sequence[Crop]]) -> Looks:
        """Glimpses each page's pictures, and looks at those on which its verdict may turn."""
        looks = self._glimpse([crop for page in pages for crop in page if _has_a_look(crop)])
        queues = [_worth_a_look(page, looks) for page in pages]
        looks |= self.look([crop for queue in queues for crop in queue[:1]])
        undecided = [queue for queue in queues if queue and looks[queue[0]] < CONVINCING]
        return looks | self.look([crop for queue in undecided for crop in queue[1:]])

    def _glimpse(self, crops: Sequence[Crop]) -> Looks:
        if not crops:
            return {}
        rows = describe([crop.image for crop in crops], self._encoder, GLIMPSE_SIDE)
        return dict(zip(crops, _glimpse_head()(rows)[:, 0].tolist(), strict=True))

    def _logits(self, crops: list[Crop]) -> list[float]:
        logits = self._glance(describe([crop.image for crop in crops], self._encoder, GLANCE_SIDE))[:, 0]
        if unclear := np.flatnonzero(is_unclear(logits)).tolist():
            closer = describe([crops[i].image for i in unclear], self._encoder, CLOSE_SIDE)
            logits[unclear] = self._close_look(closer)[:, 0]
        return list(logits.tolist())


@cache
def _glimpse_head() -> Linear:
    return build(Linear, load_file(GLIMPSE))


def _has_a_look(crop: Crop) -> bool:
    return crop.area >= MIN_AREA and min(crop.image.size) >= MIN_SIDE


def _worth_a_look(page: Sequence[Crop], glimpses: Looks) -> list[Crop]:
    """The most suspicious first."""
    main = main_picture(page)
    worthy = [c for c in page if c in glimpses and (c is main or glimpses[c] > HARMLESS_GLIMPSE)]
    return sorted(worthy, key=lambda crop: -glimpses[crop])


def is_unclear(glances: Floats) -> NDArray[np.bool_]:
    return (glances > CLEARLY_NOT) & (glances < CLEARLY)


def describe(images: Sequence[Image.Image], encoder: ImageEncoder, side: int) -> Floats:
    """The encoder was trained to ignore colour, which says much here, so the palette is added."""
    return np.hstack([encoder.encode(images, side), np.stack([_palette(image) for image in images])])


def _palette(image: Image.Image) -> Floats:
    pixels = np.asarray(image.resize((48, 48), reducing_gap=2).convert("HSV")).reshape(-1, 3)
    bins = np.ravel_multi_index(tuple((pixels * HSV_BINS // 256).T), HSV_BINS)
    counts = np.bincount(bins, minlength=np.prod(HSV_BINS))
    return np.asarray(PALETTE_WEIGHT * np.sqrt(counts / len(pixels)), np.float32)
