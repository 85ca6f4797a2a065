"""Finds the pictures in folders."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from PIL import Image

from sitesift.models.images.files import FORMATS

# Some cannot be read, but whoever put one in the folder should be told so.
SUFFIXES = frozenset(
    f".{name}"
    for name in "jpg jpeg jpe jfif png apng webp avif bmp gif heic heif tif tiff jxl svg".split()  # noqa: SIM905
)


class Listing:
    """Whatever is named, and the pictures in the folders that are named, in order of name."""

    def __init__(self, named: Iterable[Path]) -> None:
        self.passed_over = 0
        self._entered: set[Path] = set()
        self.paths = [found for path in named for found in (self._inside(path) if path.is_dir() else [path])]

    def _inside(self, top: Path) -> Iterator[Path]:
        waiting = [top]
        while waiting:
            path = waiting.pop()
            if path is not top and path.name.startswith((".", "__MACOSX")):
                self.passed_over += 1
            elif not path.is_dir():
                if path.suffix.lower() in SUFFIXES or _opens_as_picture(path):
                    yield path
                else:
                    self.passed_over += 1
            elif (real := path.resolve()) not in self._entered:  # Links can lead round in a circle.
                self._entered.add(real)
                try:
                    waiting += sorted(path.iterdir(), reverse=True)
                except OSError:
                    yield path  # Its row says why it cannot be read.


def _opens_as_picture(path: Path) -> bool:
    """Pictures that are saved from the web often have no suffix."""
    if path.is_file():
        with suppress(Exception), Image.open(path, formats=FORMATS):
            return True
    return False
