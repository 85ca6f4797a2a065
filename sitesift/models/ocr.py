"""Reading text from pixels with PP-OCRv6: find the lines, then recognise each."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import inf, sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sitesift.models.device import Device, loading_libraries, start_on
from sitesift.models.networks import Detector, Pixels, Recogniser
from sitesift.models.paddle import CropByPolys
from sitesift.records import Box, OcrLine

with loading_libraries():
    import cv2

MIN_CONFIDENCE = 0.6
MIN_SIDE = 6
"""Nothing smaller holds a legible letter."""

MAX_SIDE = 1280
"""A wider picture is always reduced."""
MIN_SCALE = 0.5
"""To save time, a picture is reduced no further than this."""
TILE_PIXELS = 1280 * 512
"""Detection holds about 350 bytes for each pixel of a tile."""
TILE_OVERLAP = 128


class _Region(NamedTuple):
    box: Box
    corners: NDArray[np.float32]

    @property
    def area(self) -> int:
        return self.box.width * self.box.height


class _Tile(NamedTuple):
    """A band of a picture, resized for the detector."""

    pixels: Pixels
    top: int
    stretch: tuple[float, float]

    def regions(self, found: Iterable[NDArray[np.int16]]) -> list[_Region]:
        regions = []
        for points in found:
            corners = (points * self.stretch + (0, self.top)).astype(np.float32)
            (left, upper), (right, lower) = corners.min(0).astype(int), corners.max(0).astype(int)
            if min(cv2.minAreaRect(corners)[1]) >= MIN_SIDE:
                regions.append(
                    _Region(Box(int(left), int(upper), int(right - left), int(lower - upper)), corners)
                )
        return regions


class Ocr:
    def __init__(self, device: Device, threads: int, ocr_dir: Path | None = None) -> None:
        cv2.setNumThreads(0)
        self._detector, self._recogniser = Detector(ocr_dir), Recogniser(ocr_dir)
        self._cropper = CropByPolys()
        # ONNX Runtime's own threads spin while idle, and paddleocr has no way to stop them.
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="ocr")
        start_on(device, "OCR", self._use)

    def _use(self, device: Device) -> None:
        self.device = self._detector.device = self._recogniser.device = device
        if device == "cuda":
            # cuDNN is not loaded until a network runs.
            for network in (self._detector, self._recogniser):
                network.run([np.zeros((32, 32, 3), np.uint8)], self._pool)

    def read(self, image: Image.Image, max_lines: int | None = None) -> list[OcrLine]:
        """The lines in reading order; with `max_lines`, only that many of the largest are tried."""
        return self.read_all([image], [max_lines])[0]

    def read_all(
        self,
        images: Sequence[Image.Image],
        max_lines: Sequence[int | None],
        pixels_searched: float = inf,
        squeeze: float = 1,
    ) -> list[list[OcrLine]]:
        """Lines are looked for in a copy that is reduced towards `pixels_searched`, and read at full size.

        A line costs as much as it is wide, and can still be read when `squeeze` has narrowed it.
        """
        pictures = {
            place: _to_bgr(image) for place, image in enumerate(images) if min(image.size) >= MIN_SIDE
        }
        tiles = {place: _tiles(pixels, pixels_searched) for place, pixels in pictures.items()}
        found = iter(
            self._detector.run([tile.pixels for some in tiles.values() for tile in some], self._pool)
        )
        regions: list[list[_Region]] = [[] for _ in images]
        crops = []
        for place, pixels in pictures.items():
            joined = _join([tile.regions(next(found)) for tile in tiles[place]])
            regions[place] = sorted(joined, key=lambda region: -region.area)[: max_lines[place]]
            crops += self._cropper(pixels, [region.corners for region in regions[place]])
        readings = iter(self._recognise([_narrowed(crop, squeeze) for crop in crops]))
        return [
            _in_reading_order([OcrLine(region.box, *next(readings)) for region in some]) for some in regions
        ]

    def read_lines(self, images: Sequence[Image.Image]) -> list[str]:
        """The text of pictures that are one line each; empty for one that cannot be read."""
        crops = {place: _to_bgr(image) for place, image in enumerate(images) if min(image.size) >= MIN_SIDE}
        readings = dict(zip(crops, self._recognise(list(crops.values())), strict=True))
        return [readings[place][0] if place in readings else "" for place in range(len(images))]

    def _recognise(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        return [
            (text.strip() if confidence >= MIN_CONFIDENCE else "", confidence)
            for text, confidence in self._recogniser.run(crops, self._pool)
        ]


def _tiles(pixels: Pixels, pixels_searched: float) -> list[_Tile]:
    height, width = pixels.shape[:2]
    scale = min(1, MAX_SIDE / width, max(MIN_SCALE, sqrt(pixels_searched / (width * height))))
    tile_height = int(min(MAX_SIDE, TILE_PIXELS / min(width, MAX_SIDE)) / scale)
    overlap = int(TILE_OVERLAP / scale)
    tiles = []
    for top in range(0, max(1, height - overlap), tile_height - overlap):
        band = pixels[top : top + tile_height]
        # The network takes multiples of 32.
        size = [max(1, round(side * scale / 32)) * 32 for side in (width, len(band))]
        resized = np.asarray(cv2.resize(band, size, interpolation=cv2.INTER_AREA), np.uint8)
        tiles.append(_Tile(resized, top, (width / size[0], len(band) / size[1])))
    return tiles


def _join(tiles: Iterable[list[_Region]]) -> list[_Region]:
    """Of a line that two tiles saw, keeps the fuller view."""
    settled: list[_Region] = []
    above: list[_Region] = []
    for below in tiles:
        above = [one for one in above if not any(_covers(other, one) for other in below)]
        settled += above
        above = [one for one in below if not any(_covers(other, one) for other in above)]
    return settled + above


def _narrowed(line: Pixels, squeeze: float) -> Pixels:
    """By making it taller, which loses no detail: the recogniser scales each line to one height."""
    return np.asarray(cv2.resize(line, None, fx=1, fy=1 / squeeze), np.uint8)


def _to_bgr(image: Image.Image) -> Pixels:
    return np.asarray(cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR))


def _covers(larger: _Region, smaller: _Region) -> bool:
    a, b = larger.box, smaller.box
    across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    return larger.area >= smaller.area and down > 0 and across * down > smaller.area / 2


def _in_reading_order(lines: list[OcrLine]) -> list[OcrLine]:
    """Leaves out the lines that could not be read."""
    rows: list[list[OcrLine]] = []
    for line in sorted((line for line in lines if line.text), key=lambda line: line.box.y):
        if rows and line.box.y - rows[-1][0].box.y < min(line.box.height, rows[-1][0].box.height) / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.box.x)]
