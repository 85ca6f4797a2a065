"""What the classifier sees of a headline: its hashed n-grams, and the vocabulary's terms in it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import regex
from scipy.sparse import csr_array, hstack

from sitesift.models.headlines.grams import FIRST_IDEOGRAPH, joined, ngrams
from sitesift.models.headlines.letters import LUCKY_ENDING
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.wording import normalise

BITS = 17
BUCKETS = 2**BITS
TERMS = Path(__file__).parents[1] / "starter" / "headlines" / "terms"
PAGE_KEYS = ("gambling", "porn", "jargon", "hint", "offer", "referral", "discussion")
OWN_KEYS = ("other", "goods", "pitch", "racy", "harmless", "operator", "door")
CUES = 3 * (len(PAGE_KEYS) + len(OWN_KEYS)) + 7
WIDTH = BUCKETS + CUES
CUE_SCALE = 0.35
SHORT = 12
"""Added to a text's count of n-grams, so that the few of one short word do not count as many."""
MIN_WEIGHT, MAX_WEIGHT = 2, 6

_COINED = regex.compile(rf"[a-z]{{3}}(?:(?:toto|togel|(?<!time|zeit|tijd)slot|qq)\b|{LUCKY_ENDING})")


def features(readings: Sequence[str]) -> csr_array:
    words = [normalise(reading) for reading in readings]
    cues = np.array([_cues(text) for text in words], np.float32).reshape(len(words), CUES)
    return hstack([_ngram_rows(words), csr_array(cues * CUE_SCALE)], format="csr")


def _ngram_rows(texts: Sequence[str]) -> csr_array:
    codes, rows = joined(texts)
    totals = np.concatenate([[0], np.cumsum(np.where(codes >= FIRST_IDEOGRAPH, 2, 1))])
    cells = []
    for back, (ends, hashes) in enumerate(ngrams(codes, rows, MAX_WEIGHT)):
        weights = totals[ends + 1] - totals[ends - back]
        kept = (weights >= MIN_WEIGHT) & (weights <= MAX_WEIGHT)
        cells.append(rows[ends[kept]] << BITS | (hashes[kept] >> np.uint64(64 - BITS)).astype(np.intp))
    row, column = np.divmod(np.unique(np.concatenate(cells)), BUCKETS)
    values = (np.bincount(row)[row].astype(np.float32) + SHORT) ** -0.5
    return csr_array((values, (row, column)), (len(texts), BUCKETS))


def _cues(words: str) -> list[float]:
    by_key, own = (vocabulary.find(words) for vocabulary in _vocabularies())
    for key, more in own.items():
        by_key[key] |= more
    cues: list[float] = []
    for terms in map(by_key.get, (*PAGE_KEYS, *OWN_KEYS)):
        cues += (1, len(terms) > 1, min(sum(map(len, terms)) / len(words), 1)) if terms else (0, 0, 0)
    found = by_key.keys()
    on_topic = bool(found & {"gambling", "porn", "other"})
    return [
        *cues,
        found >= {"goods", "pitch"},
        found >= {"goods", "pitch"} and "harmless" not in found,
        found >= {"operator", "door"},
        found >= {"hint", "offer"},
        on_topic and bool(found & {"discussion", "harmless"}),
        on_topic * min(len(words) / 30, 1),
        bool(_COINED.search(words)),
    ]


@cache
def _vocabularies() -> tuple[Vocabulary, Vocabulary]:
    return Vocabulary(), Vocabulary(folder=TERMS)
