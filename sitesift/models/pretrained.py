"""The large parts, which every model shares. Each is slow to load, so waits until it is asked for."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Self

from sitesift.models.device import Device, choose_device, loading_libraries
from sitesift.models.modelfile import read_starter
from sitesift.models.recipes.base import ModelFile
from sitesift.models.weights import missing_weights
from sitesift.settings import Settings

if TYPE_CHECKING:
    from sitesift.models.encoders import ImageEncoder
    from sitesift.models.headlines.answers import HeadlineClassifier
    from sitesift.models.passages import Encoder
    from sitesift.models.views.ocr import OcrView


class Pretrained:
    def __init__(self, settings: Settings, threads: int) -> None:
        self._settings, self.threads = settings, threads
        self.promoted: dict[str, ModelFile] = {}
        """By task, the user's own models that have a part in judging pages."""

    @classmethod
    def load(cls, settings: Settings, threads: int) -> Self:
        """All of them at once, so that a missing one is found before any work is taken."""
        parts = cls(settings, threads)
        _ = parts.device
        if missing_weights(settings.ocr_dir):  # One download, or one error, at a time.
            _ = parts.ocr
        # The encoders load mostly outside Python, so can do so while paddleocr is imported.
        with ThreadPoolExecutor(1) as pool:
            encoders = pool.submit(lambda: (parts.text, parts.image))
            _ = parts.ocr, encoders.result()
        return parts

    def promote(self, models: dict[str, ModelFile]) -> None:
        self.promoted = models
        vars(self).pop("headlines", None)

    def model_for(self, task: str) -> ModelFile:
        return self.promoted.get(task) or read_starter(task)

    @cached_property
    def device(self) -> Device:
        return choose_device(self._settings.device)

    def start_torch(self) -> Device:
        """For training and the published networks. Left to itself, torch takes every core of the host."""
        with loading_libraries():
            import torch
        torch.set_num_threads(self.threads)
        return self.device

    @cached_property
    def text(self) -> Encoder:
        from sitesift.models.encoders import TextEncoder

        return TextEncoder(self._settings.device, self.threads)

    @cached_property
    def image(self) -> ImageEncoder:
        from sitesift.models.encoders import ImageEncoder

        return ImageEncoder(self._settings.device, self.threads)

    @cached_property
    def headlines(self) -> HeadlineClassifier:
        from sitesift.models.tasks.headline import TASK

        return TASK.load(self.model_for("headline"), self)

    @cached_property
    def ocr(self) -> OcrView:
        from sitesift.models.ocr import Ocr
        from sitesift.models.views.ocr import OcrView

        return OcrView(Ocr(self._settings.device, self.threads, self._settings.ocr_dir))
