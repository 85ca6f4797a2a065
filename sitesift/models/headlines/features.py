"""What the classifier sees of a headline: its hashed n-grams, and the vocabulary's terms in it."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_array, hstack

from sitesift.models.headlines.grams import FIRST_IDEOGRAPH, joined, ngrams
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.wording import normalise

BITS = 17
KEYS = ("gambling", "porn", "jargon", "hint", "offer", "referral", "discussion")
CUES = 3 * len(KEYS)
WIDTH = 2**BITS + CUES
MIN_WEIGHT, MAX_WEIGHT = 2, 6


def features(readings: Sequence[str]) -> csr_array:
    words = [normalise(reading) for reading in readings]
    cues = np.array([_cues(text) for text in words], np.float32).reshape(len(words), CUES)
    return hstack([_ngram_rows(words), csr_array(cues * 0.3)], format="csr")


def _ngram_rows(texts: Sequence[str]) -> csr_array:
    codes, rows = joined(texts)
    totals = np.concatenate([[0], np.cumsum(np.where(codes >= FIRST_IDEOGRAPH, 2, 1))])
    cells = []
    for back, (ends, hashes) in enumerate(ngrams(codes, rows, MAX_WEIGHT)):
        weights = totals[ends + 1] - totals[ends - back]
        kept = (weights >= MIN_WEIGHT) & (weights <= MAX_WEIGHT)
        cells.append(rows[ends[kept]] << BITS | (hashes[kept] >> np.uint64(64 - BITS)).astype(np.intp))
    row, column = np.divmod(np.unique(np.concatenate(cells)), 2**BITS)
    values = np.bincount(row)[row].astype(np.float32) ** -0.5
    return csr_array((values, (row, column)), (len(texts), 2**BITS))


def _cues(words: str) -> list[float]:
    terms = _vocabulary().find(words)
    return [
        cue
        for found in map(terms.__getitem__, KEYS)
        for cue in (len(found) > 0, len(found) > 1, min(sum(map(len, found)) / max(len(words), 1), 1))
    ]


_vocabulary = cache(Vocabulary)
