"""Pictures, training tables and model files."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.limits.trial import Trial
from sitesift.models import modelfile
from sitesift.models.images import files
from sitesift.models.recipes.base import ModelFile
from sitesift.workers import datasets, table

WIDTH = 1000


def _saved(kind: str, width: int, pixels: int, frames: int = 1) -> bytes:
    """With at least this many pixels in each frame."""
    first, *rest = (Image.new("L", (width, -(-pixels // width)), n % 2 * 255) for n in range(frames))
    first.save(saved := io.BytesIO(), kind, save_all=True, append_images=rest)
    return saved.getvalue()


def _as_picture(path: Path) -> None:
    files.frames_of(path)


def _as_screenshot(path: Path) -> None:
    (listed := path.with_name("table")).write_text(f"screenshot,label,split\n{path.name},normal,train")
    table._read_rows(str(listed))
    table._as_captured(path)


def _table(rows: int, labels: int = 2, length: int = 2) -> bytes:
    return b"text,label\n" + b"".join(b"report %d,%0*d\n" % (n, length, n % labels) for n in range(rows))


def _as_table(path: Path) -> None:
    datasets.Dataset("complaint", str(path), lambda *_: None)


def _model(size: int) -> bytes:
    """Its header is padded to eight bytes, so the numbers can make up any size."""

    def holding(count: int) -> bytes:
        return modelfile.to_bytes(ModelFile("default", {"numbers": np.zeros(count, np.uint8)}))

    return holding(2 * size - len(holding(size)))


def _as_model(path: Path) -> None:
    modelfile.read_model(path)


TRIALS = (
    Trial("a picture's bytes", files.MAX_BYTES, lambda n: _saved("PNG", 9, 81).ljust(n, b"\0"), _as_picture),
    Trial("a picture's pixels", files.MAX_PIXELS, lambda n: _saved("PNG", 10 * WIDTH, n), _as_picture),
    Trial("an animation's frames", files.MAX_FRAMES, lambda n: _saved("GIF", 9, 81, n), _as_picture),
    Trial(
        "an animation's pixels",
        files.MAX_ANIMATION_PIXELS,
        lambda n: _saved("GIF", WIDTH // 4, -(-n // 25), 25),
        _as_picture,
        costly="models.images.files.MAX_ANIMATION_PIXELS",
    ),
    Trial("a table's screenshot", files.MAX_PIXELS, lambda n: _saved("PNG", 10 * WIDTH, n), _as_screenshot),
    Trial("a table's rows", table.MAX_ROWS, _table, _as_table, costly="workers.datasets.MAX_ROWS"),
    Trial("a table's labels", datasets.MAX_LABELS, lambda n: _table(100, labels=n), _as_table),
    Trial("a label's length", datasets.MAX_LABEL_LENGTH, lambda n: _table(4, length=n), _as_table),
    Trial("a model file", modelfile.MAX_BYTES, _model, _as_model, costly="models.modelfile.MAX_BYTES"),
)
