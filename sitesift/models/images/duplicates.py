"""Finds copies among a user's pictures: the same file, or the same picture resized or saved again."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet
from scipy.ndimage import uniform_filter

from sitesift.models.images.files import BadImage, frames_of
from sitesift.models.recipes.base import Progress
from sitesift.models.tasks.base import Example

SIDE, PATCHES = 48, 4
# How alike the detail of two pictures is, from -1 to 1. Kin, such as one template reworded, share a group.
COPY, KIN = 0.97, 0.85
MAX_COLOUR_CHANGE = 24
# Only pictures that agree in all the bits of some band are compared, and with few of those.
BANDS, BITS, MAX_COMPARED = 32, 12, 8


class _Sketch(NamedTuple):
    path: Path
    label: str
    digest: bytes
    detail: NDArray[np.float16]
    colours: NDArray[np.float16]


def distinct(paths: Sequence[Path], labels: Sequence[str], progress: Progress) -> list[Example[Path]]:
    """Leaves out unreadable files, all but the first of copies, and a picture that is under two labels."""
    same: dict[bytes, list[_Sketch]] = defaultdict(list)
    for sketch in _sketches(paths, labels, progress):
        same[sketch.digest].append(sketch)
    sketches = [some[0] for some in same.values() if len({one.label for one in some}) == 1]
    groups, copies = DisjointSet(range(len(sketches))), set()
    for later, earlier in _candidates(sketches):
        one, other = sketches[later], sketches[earlier]
        likeness = one.detail.astype(np.float32) @ other.detail
        if likeness >= KIN and np.abs(one.colours - other.colours).max() <= MAX_COLOUR_CHANGE:
            groups.merge(earlier, later)
            if likeness >= COPY and one.label == other.label:
                copies.add(later)
    return [
        Example(sketch.path, sketch.label, sketches[groups[place]].digest.hex())
        for place, sketch in enumerate(sketches)
        if place not in copies
    ]


def _sketches(paths: Sequence[Path], labels: Sequence[str], progress: Progress) -> Iterator[_Sketch]:
    for done, (path, label) in enumerate(zip(paths, labels, strict=True)):
        progress("Looking for copies", done, len(paths))
        try:
            frames = frames_of(path)
        except BadImage:
            continue
        digest = hashlib.blake2b(b"".join(frame.tobytes() for frame in frames), digest_size=16).digest()
        small = np.array([frame.resize((SIDE, SIDE), Image.Resampling.BICUBIC) for frame in frames]).mean(0)
        grey = small.mean(axis=2)
        detail = (grey - uniform_filter(grey, 5)).ravel()
        detail /= max(np.linalg.norm(detail), 1)
        colours = small.reshape(PATCHES, SIDE // PATCHES, PATCHES, -1, 3).mean(axis=(1, 3))
        yield _Sketch(path, label, digest, detail.astype(np.float16), colours.astype(np.float16))


def _candidates(sketches: Sequence[_Sketch]) -> Iterator[tuple[int, int]]:
    planes = np.random.default_rng(0).standard_normal((BANDS, BITS, SIDE * SIDE), np.float32)
    buckets: dict[tuple[int, bytes], list[int]] = defaultdict(list)
    for place, sketch in enumerate(sketches):
        its = [buckets[band, bits.tobytes()] for band, bits in enumerate(planes @ sketch.detail > 0)]
        yield from ((place, other) for other in {o for bucket in its for o in bucket[-MAX_COMPARED:]})
        for bucket in its:
            bucket.append(place)
