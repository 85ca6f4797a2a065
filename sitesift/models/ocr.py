"""Reading text from pixels with PP-OCRv6: find the lines, then recognise each."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sitesift.errors import SitesiftError
from sitesift.models.device import Device, choose_device, loading_libraries
from sitesift.models.weights import DETECTOR, RECOGNISER, OcrModel
from sitesift.records import Box, OcrLine

with loading_libraries():
    import cv2
    import onnxruntime
    from paddleocr import TextDetection, TextRecognition
    from paddlex.inference.pipelines.components import CropByPolys

logger = logging.getLogger(__name__)

MIN_CONFIDENCE = 0.6
MIN_SIDE = 6
"""Nothing smaller holds a legible letter."""

MIN_LINE_WIDTH = 160
"""A short line is padded to this at 48 pixels high, and costs as much as one that fills it."""
MAX_SIDE = 1280
"""Lines are found at full size up to this width: reducing a picture saves little and loses words."""
TILE_PIXELS = 1280 * 512
"""Detection holds about 350 bytes for each pixel of a tile."""
TILE_OVERLAP = 128

Pixels = NDArray[np.uint8]


class _Region(NamedTuple):
    box: Box
    corners: NDArray[np.float32]

    @property
    def area(self) -> int:
        return self.box.width * self.box.height


class Ocr:
    def __init__(self, device: Device, threads: int, ocr_dir: Path | None = None) -> None:
        cv2.setNumThreads(0)
        target = _paddle_device(device)
        self._detector = _load(
            TextDetection,
            DETECTOR,
            ocr_dir,
            device=target,
            limit_type="max",
            limit_side_len=MAX_SIDE,
            thresh=0.3,
            box_thresh=0.5,
            unclip_ratio=1.5,
        )
        self._recogniser = _load(TextRecognition, RECOGNISER, ocr_dir, device=target)
        self._recogniser.paddlex_predictor.pre_tfs["ReisizeNorm"].rec_image_shape = [3, 48, MIN_LINE_WIDTH]
        self._cropper = CropByPolys()
        # ONNX Runtime's own threads spin while idle, and paddleocr has no way to stop them.
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="ocr")

    def read(self, image: Image.Image, max_lines: int | None = None) -> list[OcrLine]:
        """The lines in reading order; with `max_lines`, only that many of the largest are tried."""
        if min(image.size) < MIN_SIDE:
            return []
        pixels = _to_bgr(image)
        regions = sorted(self._detect(pixels), key=lambda region: -region.area)[:max_lines]
        crops = self._cropper(pixels, [region.corners for region in regions])
        readings = self._pool.map(self._recognise, crops)
        lines = [OcrLine(region.box, *reading) for region, reading in zip(regions, readings, strict=True)]
        return _in_reading_order([line for line in lines if line.text])

    def read_all(self, images: list[Image.Image], max_lines: list[int | None]) -> list[list[OcrLine]]:
        return list(map(self.read, images, max_lines))

    def read_line(self, image: Image.Image) -> str:
        """The text of a picture that is one line; empty if it cannot be read."""
        return self._recognise(_to_bgr(image))[0] if min(image.size) >= MIN_SIDE else ""

    def _recognise(self, crop: Pixels) -> tuple[str, float]:
        (result,) = self._recogniser.predict(crop)
        confidence = float(result["rec_score"])
        return result["rec_text"].strip() if confidence >= MIN_CONFIDENCE else "", confidence

    def _detect(self, pixels: Pixels) -> list[_Region]:
        height, width = pixels.shape[:2]
        scale = min(1, MAX_SIDE / width)
        tile_height = int(min(MAX_SIDE, TILE_PIXELS / min(width, MAX_SIDE)) / scale)
        overlap = int(TILE_OVERLAP / scale)
        tops = range(0, max(1, height - overlap), tile_height - overlap)
        tiles = self._pool.map(
            lambda top: self._detect_tile(pixels[top : top + tile_height], top, scale), tops
        )
        settled: list[_Region] = []
        above: list[_Region] = []
        for below in tiles:
            # Of a line that two tiles saw, keep the fuller view.
            above = [one for one in above if not any(_covers(other, one) for other in below)]
            settled += above
            above = [one for one in below if not any(_covers(other, one) for other in above)]
        return settled + above

    def _detect_tile(self, tile: Pixels, top: int, scale: float) -> list[_Region]:
        height, width = tile.shape[:2]
        # The network takes multiples of 32.
        size = [max(1, round(side * scale / 32)) * 32 for side in (width, height)]
        (result,) = self._detector.predict(cv2.resize(tile, size, interpolation=cv2.INTER_AREA))
        regions = []
        for found in result["dt_polys"]:
            corners = (found * (width / size[0], height / size[1]) + (0, top)).astype(np.float32)
            (left, upper), (right, lower) = corners.min(0).astype(int), corners.max(0).astype(int)
            if min(cv2.minAreaRect(corners)[1]) >= MIN_SIDE:
                regions.append(
                    _Region(Box(int(left), int(upper), int(right - left), int(lower - upper)), corners)
                )
        return regions


def _paddle_device(wanted: Device) -> str:
    if choose_device(wanted) == "cpu":
        return "cpu"
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        return "gpu"
    fault = "OCR can use the GPU only with onnxruntime-gpu installed in place of onnxruntime"
    if wanted == "cuda":
        raise SitesiftError(f"the device is set to cuda, but {fault}")
    logger.warning("%s; it runs on the CPU", fault)
    return "cpu"


def _load(module: Any, model: OcrModel, ocr_dir: Path | None, **options: Any) -> Any:
    folder = model.folder(ocr_dir)
    # An arena or a memory plan would keep the memory of the largest picture for good.
    engine = {
        "intra_op_num_threads": 1,
        "log_severity_level": 3,
        "enable_cpu_mem_arena": False,
        "enable_mem_pattern": False,
    }
    try:
        return module(
            model_name=model.name,
            model_dir=str(folder),
            engine="onnxruntime",
            engine_config=engine,
            **options,
        )
    except Exception as error:  # The errors of ONNX Runtime, YAML and paddlex share no other base.
        raise SitesiftError(f"cannot load {model.name} from {folder}: {error}") from error


def _to_bgr(image: Image.Image) -> Pixels:
    return np.asarray(cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR))


def _covers(larger: _Region, smaller: _Region) -> bool:
    a, b = larger.box, smaller.box
    across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    return larger.area >= smaller.area and down > 0 and across * down > smaller.area / 2


def _in_reading_order(lines: list[OcrLine]) -> list[OcrLine]:
    rows: list[list[OcrLine]] = []
    for line in sorted(lines, key=lambda line: line.box.y):
        if rows and line.box.y - rows[-1][0].box.y < min(line.box.height, rows[-1][0].box.height) / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.box.x)]
