"""From the bytes of a picture to the few RGB frames that are worth a look."""

import io
import stat
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from math import sqrt
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from sitesift.errors import SitesiftError

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF")
MAX_BYTES = 50 << 20
MAX_PIXELS = 65_000_000
MAX_FRAMES, MAX_ANIMATION_PIXELS = 1000, 500_000_000
FRAMES_KEPT = 8
# A larger picture is reduced. OCR finds no more in it.
KEPT_PIXELS, KEPT_SHORT_SIDE = 16_000_000, 1600
# Two frames show the same if fewer of their cells than this differ by more than CHANGE.
GRID, CHANGE, MIN_CELLS_CHANGED = (96, 96), 20, 5
WHITE, GREY = (255, 255, 255), (96, 96, 96)
LIGHT, MIN_LIGHT_PIXELS = 200, 50

type Source = Path | bytes

# Pillow warns of odd metadata, which does no harm, and of sizes that MAX_PIXELS refuses anyway.
warnings.filterwarnings("ignore", module=r"PIL\.")


class BadImage(SitesiftError):
    """Says what is wrong with a file, without naming it."""


def frames_of(source: Source) -> list[Image.Image]:
    """Upright and opaque. An animation gives the frames that differ most, in order."""
    content = _content(source)
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            _check_size(image)
            # A camera's JPEG may hold a second picture, which no viewer shows.
            if image.format == "MPO" or not getattr(image, "is_animated", False):
                image.draft(None, _reduced(image.size, KEPT_PIXELS))
                return _shown(image, KEPT_PIXELS)
            numbers, frames = _most_different(image), []
            for number in numbers:
                image.seek(number)
                frames += _shown(image, KEPT_PIXELS // len(numbers))
            return frames
    except BadImage:
        raise
    except UnidentifiedImageError:
        raise BadImage("it is damaged, or is not a JPEG, PNG, WebP, AVIF, BMP or GIF picture") from None
    except Image.DecompressionBombError:
        raise _too_large() from None
    except Exception as error:  # Each decoder fails in its own way.
        raise BadImage(f"it is damaged: {error}") from error


def _content(source: Source) -> bytes:
    if isinstance(source, Path):
        try:
            about = source.stat()
            if not (stat.S_ISREG(about.st_mode) or stat.S_ISDIR(about.st_mode)):
                raise BadImage("it is not an ordinary file")
            with source.open("rb") as file:
                source = file.read(min(about.st_size, MAX_BYTES) + 1)
        except OSError as error:
            raise BadImage(f"it cannot be read: {error.strerror}") from error
    if not 0 < len(source) <= MAX_BYTES:
        raise BadImage(f"it is larger than {MAX_BYTES >> 20} MB" if source else "it is empty")
    return source


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise _too_large()


def _too_large() -> BadImage:
    return BadImage(f"it is too large: the limit is {MAX_PIXELS // 10**6} megapixels")


def _most_different(animation: Image.Image) -> list[int]:
    """The first frame, the one that stays longest, then each time the one least like those chosen."""
    cells, durations = zip(*_sketches(animation), strict=True)
    sketches = np.stack(cells)
    unlikeness = np.full(len(sketches), np.inf)
    chosen: list[int] = []
    best, longest = 0, int(np.argmax(durations))
    while len(chosen) < FRAMES_KEPT and unlikeness[best] >= MIN_CELLS_CHANGED:
        chosen.append(best)
        changed = (np.abs(sketches - sketches[best]).max(axis=3) > CHANGE).sum(axis=(1, 2))
        unlikeness = np.minimum(unlikeness, changed)
        best = longest if unlikeness[longest] >= MIN_CELLS_CHANGED else int(unlikeness.argmax())
    return sorted(chosen)


def _sketches(animation: Image.Image) -> Iterator[tuple[np.ndarray, float]]:
    pixels = 0
    for number in count():
        try:
            animation.seek(number)
        except EOFError:
            return
        _check_size(animation)
        pixels += animation.width * animation.height
        if number >= MAX_FRAMES or pixels > MAX_ANIMATION_PIXELS:
            limits = f"{MAX_FRAMES:,} frames and {MAX_ANIMATION_PIXELS // 10**6} megapixels in all"
            raise BadImage(f"the animation is too long: the limits are {limits}")
        sketch = animation.convert("RGBA").convert("RGBa").resize(GRID, Image.Resampling.BOX)
        yield np.asarray(sketch, np.int16), animation.info.get("duration", 0)


def _shown(image: Image.Image, pixels: int) -> list[Image.Image]:
    """Where it is transparent, on white; and on grey too, if white would hide some of it."""
    image.load()
    with suppress(Exception):  # Viewers show a picture whose EXIF is damaged.
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        levels = np.asarray(image, np.float32)
        image = Image.fromarray((levels * (255 / max(levels.max(), 255))).astype(np.uint8))
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image = image.resize(_reduced(image.size, pixels), reducing_gap=2)
    if image.mode == "RGB" or (alpha := np.asarray(image.getchannel("A"))).min() == 255:
        return [image.convert("RGB")]
    has_light = ((np.asarray(image.convert("L")) > LIGHT) & (alpha > 0)).sum() >= MIN_LIGHT_PIXELS
    grounds = [Image.new("RGB", image.size, colour) for colour in (WHITE, GREY)[: 1 + bool(has_light)]]
    for ground in grounds:
        ground.paste(image, mask=image)
    return grounds


def _reduced(size: tuple[int, int], pixels: int) -> tuple[int, int]:
    scale = min(1, sqrt(pixels / (size[0] * size[1])), KEPT_SHORT_SIDE / min(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
