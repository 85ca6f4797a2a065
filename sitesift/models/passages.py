"""Turns a text into what the heads read: n-grams, a meaning vector and vocabulary cues."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log1p, sqrt
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sitesift.models.heads import Floats
from sitesift.models.ngrams import hashed_ngrams
from sitesift.models.vocabulary import Terms, Vocabulary
from sitesift.models.wording import normalise

MAX_CHARACTERS = 8000
OPENING_BYTES = 90
CUE_KEYS = ("jargon", "general", "hint", "offer", "referral", "discussion")


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Passage:
    words: str
    buckets: NDArray[np.int64]
    counts: Floats
    meaning: Floats
    terms: Terms
    cues: Floats


def read_passages(texts: Sequence[str], encoder: Encoder, vocabulary: Vocabulary) -> list[Passage]:
    texts = [text[:MAX_CHARACTERS] for text in texts]
    passages = []
    for text, meaning in zip(texts, encoder.encode(texts), strict=True):
        words = normalise(text)
        passages.append(Passage(words, *hashed_ngrams(words), meaning, *find_cues(words, vocabulary)))
    return passages


def size_of(words: str) -> float:
    """Roughly the number of words, in any script."""
    return len(words.encode()) / 6


def find_cues(words: str, vocabulary: Vocabulary) -> tuple[Terms, Floats]:
    """For each kind of term: how many differ, how dense they are, and how many open the text."""
    terms = vocabulary.find(words)
    opening = vocabulary.find(words.encode()[:OPENING_BYTES].decode(errors="ignore"))
    size = size_of(words)
    cues = [log1p(size)]
    for key in CUE_KEYS:
        cues += [log1p(len(terms[key])), 3 * sqrt(terms[key].total() / (size + 10)), log1p(len(opening[key]))]
    # Doorways say one phrase again and again.
    cues += [log1p(max(terms[key].values(), default=0)) for key in ("jargon", "hint")]
    cues += [bool(terms["jargon"]), bool(terms["jargon"] or terms["general"])]
    cues.append(log1p(terms["porn"].total()) - log1p(terms["gambling"].total()))
    return terms, np.array(cues, np.float32)
