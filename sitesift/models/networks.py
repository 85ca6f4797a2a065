"""Runs PaddleOCR's two networks: image by image on a CPU, and in batches of fixed shapes on a GPU."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from importlib import import_module
from math import ceil
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from sitesift.errors import SitesiftError
from sitesift.models.device import Device, gpu_faults
from sitesift.models.paddle import TextDetection, TextRecognition, load_predictor
from sitesift.models.sessions import cuda_session
from sitesift.models.weights import DETECTOR, RECOGNISER, OcrModel

PIXELS_PER_BATCH = 1280 * 512
LINE_HEIGHT, MAX_LINE_WIDTH = 48, 3200
MIN_LINE_WIDTH = 80
"""A short line is padded to this, and costs as much as one that fills it."""

Pixels = NDArray[np.uint8]
Size = tuple[int, int]


class Network[Result](ABC):
    """PaddleOCR prepares the inputs and decodes the outputs."""

    sides: ClassVar[tuple[int, ...]]
    """On a GPU, height and width are each padded to the next of these."""
    padding: ClassVar[Literal["constant", "wrap"]]

    def __init__(self, module: Any, model: OcrModel, ocr_dir: Path | None) -> None:
        self.device: Device = "cpu"
        folder = model.folder(ocr_dir)
        try:
            self._predictor = load_predictor(module, model.name, folder)
        except Exception as error:  # The errors of ONNX Runtime, YAML and paddlex share no other base.
            raise SitesiftError(f"cannot load {model.name} from {folder}: {error}") from error
        self._file = folder / "inference.onnx"
        self._sessions: dict[Size | None, Any] = {None: self._predictor.runner.session}

    def run(self, images: Sequence[Pixels], pool: Executor) -> list[Result]:
        by_size: dict[Size | None, list[int]] = defaultdict(list)
        for place, image in enumerate(images):
            by_size[self._padded_size(image) if self.device == "cuda" else None].append(place)
        batches = []
        for size, places in by_size.items():
            # ONNX Runtime plans every convolution anew when a session's input changes shape.
            if size not in self._sessions:
                self._sessions[size] = cuda_session(self._file)
            count = _batch_length(size) if size else 1
            batches += [(size, places[start : start + count]) for start in range(0, len(places), count)]
        done = pool.map(lambda batch: self._run_batch(batch[0], [images[i] for i in batch[1]]), batches)
        results: dict[int, Result] = {}
        for (_, places), batch_results in zip(batches, done, strict=True):
            results |= zip(places, batch_results, strict=True)
        return [results[place] for place in range(len(images))]

    def _padded_size(self, image: Pixels) -> Size:
        height, width = (next(s for s in self.sides if s >= side) for side in self._size_of(image))
        return height, width

    def _run_batch(self, size: Size | None, images: list[Pixels]) -> list[Result]:
        inputs = self._prepare(self._predictor.pre_tfs["Read"](imgs=images))
        height, width = size or inputs[0].shape[1:]
        batch = np.zeros((_batch_length(size) if size else 1, 3, height, width), np.float32)
        for row, planes in zip(batch, inputs, strict=False):
            margins = (0, 0), (0, height - planes.shape[1]), (0, width - planes.shape[2])
            row[:] = np.pad(planes, margins, self.padding)
        session = self._sessions[size]
        with gpu_faults(self.device):
            binding = session.io_binding()
            binding.bind_cpu_input(session.get_inputs()[0].name, batch)
            binding.bind_output(session.get_outputs()[0].name, self.device)
            session.run_with_iobinding(binding)
            arrays = import_module("torch" if self.device == "cuda" else "numpy")
            needed = self._reduce(arrays.from_dlpack(binding.get_outputs()[0])[: len(images)], arrays)
            outputs = [np.asarray(arrays.asarray(part, device="cpu")) for part in needed]
        return self._decode(outputs, images)

    @abstractmethod
    def _size_of(self, image: Pixels) -> Size:
        """Its height and width once it is prepared."""

    @abstractmethod
    def _prepare(self, images: list[Pixels]) -> Any: ...

    @abstractmethod
    def _reduce(self, outputs: Any, arrays: ModuleType) -> list[Any]:
        """What `_decode` needs, worked out on the device with its array library."""

    @abstractmethod
    def _decode(self, outputs: Any, images: list[Pixels]) -> list[Result]: ...


class Detector(Network[NDArray[np.int16]]):
    """The four corners of each line, in a picture whose sides are multiples of 32."""

    sides = (160, 320, 640, 1280)
    # The network takes averages over the whole picture, which a blank margin would change.
    padding = "wrap"

    def __init__(self, ocr_dir: Path | None) -> None:
        super().__init__(TextDetection, DETECTOR, ocr_dir)

    def _size_of(self, image: Pixels) -> Size:
        return image.shape[0], image.shape[1]

    def _prepare(self, images: list[Pixels]) -> Any:
        steps = self._predictor.pre_tfs
        return steps["ToCHW"](imgs=steps["Normalize"](imgs=images))

    def _reduce(self, outputs: Any, arrays: ModuleType) -> list[Any]:
        return [outputs]

    def _decode(self, outputs: Any, images: list[Pixels]) -> list[NDArray[np.int16]]:
        sizes = [self._size_of(image) for image in images]
        maps = [one[:, :height, :width] for one, (height, width) in zip(outputs[0], sizes, strict=True)]
        shapes = [(*size, 1, 1) for size in sizes]
        return list(self._predictor.post_op([maps], shapes, thresh=0.3, box_thresh=0.5, unclip_ratio=1.5)[0])


class Recogniser(Network[tuple[str, float]]):
    """The text of a line, and its confidence."""

    sides = (LINE_HEIGHT, 160, 320, 640, 1280, MAX_LINE_WIDTH)
    padding = "constant"

    def __init__(self, ocr_dir: Path | None) -> None:
        super().__init__(TextRecognition, RECOGNISER, ocr_dir)
        self._resize = self._predictor.pre_tfs["ReisizeNorm"]
        self._resize.rec_image_shape, self._resize.max_imgW = [3, LINE_HEIGHT, MIN_LINE_WIDTH], MAX_LINE_WIDTH

    def _size_of(self, image: Pixels) -> Size:
        width = ceil(LINE_HEIGHT * image.shape[1] / image.shape[0])
        return LINE_HEIGHT, min(max(width, MIN_LINE_WIDTH), MAX_LINE_WIDTH)

    def _prepare(self, images: list[Pixels]) -> Any:
        return self._resize(imgs=images)

    def _reduce(self, outputs: Any, arrays: ModuleType) -> list[Any]:
        # The chances of all 18,000 characters would be megabytes for each line.
        return [arrays.argmax(outputs, -1), arrays.amax(outputs, -1)]

    def _decode(self, outputs: Any, images: list[Pixels]) -> list[tuple[str, float]]:
        return list(self._predictor.post_op.decode(*outputs, is_remove_duplicate=True))


def _batch_length(size: Size) -> int:
    return max(1, PIXELS_PER_BATCH // (size[0] * size[1]))
