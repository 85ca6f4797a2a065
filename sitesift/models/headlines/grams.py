"""Hashes the character n-grams of many texts at once. The hash loses the text, so a model holds none."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Places = NDArray[np.intp]

FIRST_IDEOGRAPH = 0x3040
"""From here on a character says about as much as two or three Latin letters."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def code_points(text: str) -> Hashes:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)


def joined(texts: Sequence[str]) -> tuple[Hashes, Places]:
    """All their characters, each text between two spaces, and the number of the text that each is in."""
    rows = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])
    return code_points("".join(f" {text} " for text in texts)), rows


def extended(hashes: Hashes, codes: Hashes) -> Hashes:
    """The hashes of n-grams, each with one more character in front."""
    mixed = (hashes + codes) * _MIXER
    return np.asarray((mixed ^ (mixed >> np.uint64(29))) * _MIXER)


def ngrams(codes: Hashes, rows: Places, longest: int) -> Iterator[tuple[Places, Hashes]]:
    """For each length from 1, where the n-grams end and their hashes. None spans two texts."""
    ends, hashes = np.arange(len(codes)), np.zeros_like(codes)
    for back in range(longest):
        within = (ends >= back) & (rows[np.maximum(ends - back, 0)] == rows[ends])
        ends = ends[within]
        hashes = extended(hashes[within], codes[ends - back])
        yield ends, hashes
