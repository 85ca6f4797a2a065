"""Where pretrained weights come from. They are fetched once, into the user's cache."""

import io
import logging
import shutil
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from sitesift.errors import SitesiftError
from sitesift.models.device import first_line, loading_libraries

logger = logging.getLogger(__name__)

DOWNLOAD = "sitesift doctor --download"
MEND = f"run `{DOWNLOAD}` where the network can be reached"


@dataclass(frozen=True, slots=True)
class HubModel:
    name: str
    commit: str
    files: tuple[str, ...]
    megabytes: int

    def cached(self) -> Path | None:
        with loading_libraries():
            from huggingface_hub import try_to_load_from_cache
        paths = [try_to_load_from_cache(self.name, file, revision=self.commit) for file in self.files]
        return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None

    def folder(self) -> Path:
        return self.cached() or self._download()

    def _download(self) -> Path:
        from huggingface_hub import hf_hub_download

        _announce(self.name, self.megabytes, "Hugging Face")
        try:
            paths = [hf_hub_download(self.name, file, revision=self.commit) for file in self.files]
        except Exception as error:  # The client lets through the errors of two transports and the disk.
            raise SitesiftError(f"cannot download {self.name} ({first_line(error)}): {MEND}") from error
        return Path(paths[0]).parent


@dataclass(frozen=True, slots=True)
class OcrModel:
    name: str
    megabytes: int
    files: tuple[str, ...] = ("inference.onnx", "inference.yml")

    def location(self, ocr_dir: Path | None) -> Path:
        return (ocr_dir or user_cache_path("sitesift") / "ocr") / self.name

    def is_present(self, ocr_dir: Path | None) -> bool:
        return all((self.location(ocr_dir) / file).is_file() for file in self.files)

    def folder(self, ocr_dir: Path | None) -> Path:
        """A folder that the user named is only filled on request, by `download_weights`."""
        if not self.is_present(ocr_dir):
            if ocr_dir:
                raise SitesiftError(
                    f"{self.location(ocr_dir)} must hold {' and '.join(self.files)}: "
                    f"correct ocr_dir, or {MEND}"
                )
            self.download(ocr_dir)
        return self.location(ocr_dir)

    def download(self, ocr_dir: Path | None) -> None:
        _announce(self.name, self.megabytes, "PaddlePaddle")
        with loading_libraries():
            from paddlex.inference.utils.official_models import official_models
        # Four hosts are tried in turn, and the client of each logs and prints in its own way.
        logging.disable()
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                source = official_models.get_model_path(self.name, model_formats=["onnx"])
            target = self.location(ocr_dir)
            target.mkdir(parents=True, exist_ok=True)
            for file in self.files:
                shutil.copyfile(source / file, target / f"{file}.part").replace(target / file)
        except Exception as error:  # paddlex raises the bare class.
            raise SitesiftError(
                f"cannot download {self.name} ({first_line(error)}): {MEND}, or set ocr_dir to a copy"
            ) from error
        finally:
            logging.disable(logging.NOTSET)


TEXT_ENCODER = HubModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ("config.json", "sentencepiece.bpe.model", "model.safetensors"),
    megabytes=476,
)
IMAGE_ENCODER = HubModel(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    ("config.json", "model.safetensors"),
    megabytes=88,
)
DETECTOR = OcrModel("PP-OCRv6_small_det", megabytes=10)
RECOGNISER = OcrModel("PP-OCRv6_small_rec", megabytes=21)
HUB_MODELS = (TEXT_ENCODER, IMAGE_ENCODER)
OCR_MODELS = (DETECTOR, RECOGNISER)


def missing_weights(ocr_dir: Path | None) -> list[str]:
    """The names of the models that are not on disk. Imports no torch and makes no request."""
    return [model.name for model in HUB_MODELS if not model.cached()] + [
        model.name for model in OCR_MODELS if not model.is_present(ocr_dir)
    ]


def download_weights(ocr_dir: Path | None) -> None:
    """Fetch whatever is missing."""
    for encoder in HUB_MODELS:
        encoder.folder()
    for model in OCR_MODELS:
        if not model.is_present(ocr_dir):
            model.download(ocr_dir)


def _announce(name: str, megabytes: int, source: str) -> None:
    logger.warning("downloading %s (%d MB) from %s", name, megabytes, source)
