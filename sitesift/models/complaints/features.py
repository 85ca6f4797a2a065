"""What the default model reads: the hashed n-grams of each word, concepts, and pairs of concepts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from sitesift.models import ngrams
from sitesift.models.complaints.concepts import Hit, concepts
from sitesift.models.complaints.words import folded, words_in
from sitesift.models.heads import Floats

BUCKETS = ngrams.BUCKETS // 2
# Beside n-grams of unit length. Concepts are not scaled by length, so a long account does not drown them.
CONCEPT_SCALE, PAIR_SCALE = 0.5, 0.25
MAX_TERMS = 3


@dataclass(frozen=True)
class Reading:
    """Of a batch of complaints. A word is worked out once however often it comes."""

    words: list[list[int]]
    """For each complaint, its words in order, as places in the next two."""
    folded_words: list[str]
    word_grams: csr_array
    grams: csr_array
    hits: list[list[Hit]]
    strengths: Floats

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        known: dict[str, int] = {}
        words = [[known.setdefault(word[0].lower(), len(known)) for word in words_in(text)] for text in texts]
        plain = list(map(folded, known))
        spellings = list(map(concepts().spelling, plain))
        hits = [concepts().find([spellings[word] for word in row]) for row in words]
        counts = np.zeros((len(texts), len(concepts().names)), np.float32)
        for row, found in zip(counts, hits, strict=True):
            for concept, _ in {hit[:2] for hit in found}:
                row[concept] += 1
        owners, buckets = ngrams.ngrams_of_each(plain)
        cells = np.ones(len(owners), np.float32), (owners, buckets % BUCKETS)
        word_grams = csr_array(cells, shape=(len(known), BUCKETS)).sign()
        grams = (ones(words, len(known)) @ word_grams).sign()
        return cls(words, plain, word_grams, grams, hits, np.sqrt(counts.clip(max=MAX_TERMS)))

    def rarity(self) -> Floats:
        return np.asarray(1 + np.log((1 + len(self.words)) / (1 + self.grams.sum(axis=0))), np.float32)

    def lengths(self, rarity: Floats) -> Floats:
        return np.asarray(np.sqrt(self.grams @ rarity**2).clip(min=1), np.float32)

    def rows(self, rarity: Floats) -> csr_array:
        grams = self.grams.multiply(rarity[None]).multiply(1 / self.lengths(rarity)[:, None])
        first, second = np.triu_indices(self.strengths.shape[1], 1)
        pairs = np.sign(self.strengths[:, first] * self.strengths[:, second])
        dense = np.hstack([CONCEPT_SCALE * self.strengths, PAIR_SCALE * pairs])
        return hstack([grams, csr_array(dense)], format="csr", dtype=np.float32)


def ones(rows: Sequence[Sequence[int]] | NDArray[np.intp], width: int) -> csr_array:
    """A column that a row names twice is counted twice."""
    ends = np.cumsum([0, *map(len, rows)])
    columns = np.concatenate([[], *rows]).astype(np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(rows), width))
