"""Cuts a page's pictures out of its screenshot."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from sitesift.records import Box, Capture, Picture

MAX_PICTURES = 16
FIRST_SCREEN = 800
# Pixels that vary less than this are a plain fill, or a picture that did not load.
MIN_SPREAD = 12
PLAIN_SHARE = 0.6
# Many pictures that together cover this share of the first screen may be one picture in slices.
COLLAGE_SHARE, COLLAGE_PARTS = 0.4, 3
# The largest picture is the main one if it has this share of all pictures' pixels, or this many.
MAIN_SHARE, MAIN_AREA = 0.4, 250_000


@dataclass(frozen=True, eq=False)
class Crop:
    box: Box
    image: Image.Image
    painted_over: tuple[Box, ...] = ()

    @classmethod
    def of(cls, image: Image.Image) -> Crop:
        return cls(Box(0, 0, *image.size), image)

    @property
    def area(self) -> int:
        return self.box.width * self.box.height

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.image.tobytes() + repr(self.image.size).encode()).digest()

    @property
    def is_plain(self) -> bool:
        """Mostly of one colour, as lettering on a ground is."""
        pixels = np.asarray(self.image.resize((32, 32), Image.Resampling.NEAREST), np.int16).reshape(-1, 3)
        like_the_ground = np.abs(pixels - np.median(pixels, axis=0)).max(axis=1) < MIN_SPREAD
        return bool(like_the_ground.mean() >= PLAIN_SHARE)


def main_picture(crops: Sequence[Crop]) -> Crop | None:
    """`crops` has the largest first."""
    stands_out = crops and crops[0].area >= min(MAIN_AREA, MAIN_SHARE * sum(crop.area for crop in crops))
    return crops[0] if stands_out else None


class Screenshot:
    """Decoded only if something in it needs a look."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    @cached_property
    def image(self) -> Image.Image:
        image = Image.open(io.BytesIO(self._capture.screenshot))
        return image if image.mode == "RGB" else image.convert("RGB")

    def whole(self, height: int | None = None) -> Crop:
        return self.cut(Box(0, 0, self.image.width, height or self.image.height))

    def down_to(self, bottom: int) -> Crop:
        """The first screen at least."""
        return self.whole(max(FIRST_SCREEN, bottom))

    def cut(self, box: Box) -> Crop:
        left, top = max(box.x, 0), max(box.y, 0)
        right = max(left, min(box.x + box.width, self.image.width))
        bottom = max(top, min(box.y + box.height, self.image.height))
        return Crop(Box(left, top, right - left, bottom - top), self.image.crop((left, top, right, bottom)))

    def pictures(self) -> list[Crop]:
        """The largest first, each once."""
        pictures = sorted(self._capture.document.pictures, key=lambda p: -p.box.width * p.box.height)
        crops: dict[bytes, Crop] = {}
        for picture in pictures[: 3 * MAX_PICTURES]:
            crop = self._unexplained(picture)
            if len(crops) < MAX_PICTURES and _has_detail(crop):
                crops.setdefault(crop.digest, crop)
        return list(crops.values())

    def collage(self, crops: list[Crop]) -> Crop | None:
        on_top = [crop for crop in crops if crop.box.y < FIRST_SCREEN]
        covered = sum(crop.box.width * min(crop.box.height, FIRST_SCREEN - crop.box.y) for crop in on_top)
        if len(on_top) >= COLLAGE_PARTS and covered >= COLLAGE_SHARE * self.image.width * FIRST_SCREEN:
            return self.whole(FIRST_SCREEN)
        return None

    def _unexplained(self, picture: Picture) -> Crop:
        """Paints over whatever lies on a background, so that OCR reads nothing the document has given."""
        crop = self.cut(picture.box)
        if not picture.explained or not crop.area:
            return crop
        pixels = np.array(crop.image)
        for x, y, width, height in picture.explained:
            left, top = x - crop.box.x - 2, y - crop.box.y - 2
            patch = pixels[max(top, 0) : max(top + height + 4, 0), max(left, 0) : max(left + width + 4, 0)]
            if patch.size:
                patch[:] = np.median(np.concatenate([patch[0], patch[-1]]), axis=0)
        return Crop(crop.box, Image.fromarray(pixels), picture.explained)


def _has_detail(crop: Crop) -> bool:
    if not crop.area:
        return False
    grey = np.asarray(crop.image.convert("L").reduce(2), np.int16)
    edges = (np.abs(np.diff(grey, axis=0)) > MIN_SPREAD).sum() + (
        np.abs(np.diff(grey, axis=1)) > MIN_SPREAD
    ).sum()
    return bool(edges > 50)
