"""The corpus's pictures, and the pretrained parts with a memory on disk."""

import argparse
import csv
import hashlib
import shelve
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from platformdirs import user_cache_path

from sitesift.models.pretrained import Pretrained
from sitesift.settings import cores, load_settings


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the corpus folder")
    cache = user_cache_path("sitesift") / "corpus"
    parser.add_argument("--cache", type=Path, default=cache, help="keeps what OCR and the encoders gave")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"), help="has DejaVu and Noto")
    return parser


@dataclass(frozen=True)
class Shown:
    path: Path
    source: str
    """banners, screenshots, improved, or spam for Image Spam Hunter."""
    label: str
    group: str
    split: str

    @cached_property
    def image(self) -> Image.Image:
        return Image.open(self.path).convert("RGB")


def pictures_in(data: Path) -> list[Shown]:
    pictures = []
    for name in ("banners", "spam", "screenshots"):
        with (data / name / "labels.csv").open(encoding="utf-8", newline="") as file:
            pictures += [
                Shown(data / name / row["file"], row["set"], row["label"], row["group"], row["split"])
                for row in csv.DictReader(file)
            ]
    return pictures


class _Remembered:
    """Stands in for OCR or an encoder."""

    def __init__(self, part: str, memory: shelve.Shelf[Any], real: Pretrained) -> None:
        self._part, self._memory, self._real = part, memory, real

    def encode(self, items: Sequence[Any], *options: int) -> Any:
        def compute(new: list[Any]) -> Any:
            return getattr(self._real, self._part).encode(new, *options)

        contents = [item.encode() if isinstance(item, str) else item.tobytes() for item in items]
        return np.array(self._recall(items, contents, options, compute))

    def read_all(self, crops: Sequence[Any], *, every_line: bool = False) -> list[Any]:
        def compute(new: list[Any]) -> Any:
            return self._real.ocr.read_all(new, every_line=every_line)

        return self._recall(crops, [crop.digest for crop in crops], every_line, compute)

    def _recall(
        self, items: Sequence[Any], contents: list[bytes], options: object, compute: Callable[..., Any]
    ) -> list[Any]:
        keys = [f"{self._part} {options} {hashlib.sha1(content).hexdigest()}" for content in contents]
        new = [(key, item) for key, item in zip(keys, items, strict=True) if key not in self._memory]
        for start in range(0, len(new), 32):
            some = dict(new[start : start + 32])
            self._memory.update(zip(some, compute(list(some.values())), strict=True))
        return [self._memory[key] for key in keys]


def remembering(cache: Path) -> Pretrained:
    cache.mkdir(parents=True, exist_ok=True)
    memory = shelve.open(cache / "pictures.db")  # noqa: SIM115
    real, stand_in = (Pretrained(load_settings(), cores()) for _ in range(2))
    vars(stand_in).update({part: _Remembered(part, memory, real) for part in ("ocr", "image", "text")})
    return stand_in
