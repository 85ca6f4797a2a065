"""Character n-grams as hashed counts. The hash loses the text, so a trained model holds none."""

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
    codes = np.frombuffer(f" {unaccented(words)} ".encode("utf-32-le"), np.uint32).astype(np.uint64)
    codes[(codes >= ord("0")) & (codes <= ord("9"))] = ord("0")
    weights = np.where(codes >= 0x3040, 2, 1)
    hashes, totals, found = np.zeros_like(codes), np.zeros_like(weights), []
    for offset in range(min(MAX_WEIGHT, len(codes))):
        end = len(codes) - offset
        hashes = (hashes[:end] + codes[offset:]) * _MIXER
        hashes ^= hashes >> np.uint64(29)
        totals = totals[:end] + weights[offset:]
        found.append(hashes[(totals >= MIN_WEIGHT) & (totals <= MAX_WEIGHT)])
    buckets, counts = np.unique((np.concatenate(found) * _MIXER) >> np.uint64(64 - BITS), return_counts=True)
    return buckets.astype(np.int64), (1 + np.log(counts)).astype(np.float32)
