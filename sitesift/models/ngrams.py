"""Character n-grams as hashed counts. The hash loses the text, so a trained model holds none."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sitesift.models.wording import unaccented

BITS = 18
BUCKETS = 2**BITS
# An n-gram is kept while it says about as much as five Latin letters. A Chinese character says much more.
MIN_WEIGHT, MAX_WEIGHT = 2, 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def hashed_ngrams(words: str) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The buckets that normalised text falls in, and the damped count of each."""
    found = [hashes[kept] for hashes, kept in _windows(f" {unaccented(words)} ")]
    buckets, counts = np.unique(_buckets(found), return_counts=True)
    return buckets, (1 + np.log(counts)).astype(np.float32)


def ngrams_of_each(words: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """For many unaccented words at once: the place of each n-gram's word, and its bucket."""
    owners = np.repeat(np.arange(len(words)), [len(word) + 2 for word in words])
    places, found = [owners[:0]], [np.empty(0, np.uint64)]
    for offset, (hashes, kept) in enumerate(_windows("".join(f" {word} " for word in words))):
        inside = kept & (owners[: len(kept)] == owners[offset:])
        places.append(owners[offset:][inside])
        found.append(hashes[inside])
    return np.concatenate(places), _buckets(found)


def _windows(text: str) -> Iterator[tuple[NDArray[np.uint64], NDArray[np.bool]]]:
    """For each length from 1: the hash of the n-gram that starts at each place, and whether it counts."""
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    codes[(codes >= ord("0")) & (codes <= ord("9"))] = ord("0")
    weights = np.where(codes >= 0x3040, 2, 1)
    hashes, totals = np.zeros_like(codes), np.zeros_like(weights)
    for offset in range(min(MAX_WEIGHT, len(codes))):
        end = len(codes) - offset
        hashes = (hashes[:end] + codes[offset:]) * _MIXER
        hashes ^= hashes >> np.uint64(29)
        totals = totals[:end] + weights[offset:]
        yield hashes, (totals >= MIN_WEIGHT) & (totals <= MAX_WEIGHT)


def _buckets(found: Sequence[NDArray[np.uint64]]) -> NDArray[np.int64]:
    return ((np.concatenate(found) * _MIXER) >> np.uint64(64 - BITS)).astype(np.int64)
