"""The models of the Ensem_SLDR paper, on a bag of lemmas, as arrays."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax
from simplemma import lemmatize
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from sitesift.models.arrays import DamagedModel, build
from sitesift.models.complaints.answers import ComplaintAnswer, Sign, answer
from sitesift.models.complaints.default import Signs, labels_of
from sitesift.models.complaints.features import Reading, ones
from sitesift.models.complaints.words import folded, words_in
from sitesift.models.heads import Floats, Linear
from sitesift.models.modelfile import blamed_on
from sitesift.models.recipes.base import ModelFile
from sitesift.models.trees import Trees

BUCKETS = 2**18
MAX_WORDS_TRIED = 100


def bucket_of(word: str) -> int | None:
    """None for a stop word or a number."""
    plain = folded(word)
    if plain in ENGLISH_STOP_WORDS or len(plain) < 2:
        return None
    return zlib.crc32(lemmatize(plain, "en").lower().encode()) % BUCKETS


def bags(texts: Sequence[str]) -> csr_array:
    buckets = ((bucket_of(word[0]) for word in words_in(text)) for text in texts)
    counts = ones([[bucket for bucket in row if bucket is not None] for row in buckets], BUCKETS)
    counts.sum_duplicates()
    return counts


@dataclass(frozen=True)
class Voting:
    svm: Linear
    regression: Linear
    tree: Trees

    def opinions(self, rows: Floats) -> Floats:
        return np.hstack([self.svm(rows), softmax(self.regression(rows), axis=1), self.tree(rows)])

    def __call__(self, rows: Floats) -> Floats:
        """A vote each. The regression's chances, which are less than a vote, settle a tie."""
        opinions = self.opinions(rows).reshape(len(rows), 3, -1)
        votes = np.eye(opinions.shape[2], dtype=np.float32)[opinions.argmax(axis=2)].sum(axis=1)
        return np.asarray(votes + opinions[:, 1] / 2)


@dataclass(frozen=True)
class Stacking:
    members: Voting
    forest: Trees

    def __call__(self, rows: Floats) -> Floats:
        return self.forest(self.members.opinions(rows))


type Ensemble = Voting | Stacking | Trees
KINDS: dict[str, type[Ensemble]] = {"ensem-sldr": Stacking, "voting": Voting}


@dataclass(frozen=True)
class Bag:
    buckets: NDArray[np.int32]
    """Those that are the ensemble's columns."""
    scale: Floats


@dataclass(frozen=True)
class PublishedClassifier:
    labels: Sequence[str]
    bag: Bag
    ensemble: Ensemble
    signs: Signs

    @classmethod
    def load(cls, model: ModelFile) -> Self:
        labels, signs = labels_of(model), Signs.load(model)
        with blamed_on(model.recipe):
            ensemble = build(KINDS.get(model.recipe, Trees), model.arrays, "ensemble.")
            loaded = cls(labels, build(Bag, model.arrays, "bag."), ensemble, signs)
            loaded.check()
        return loaded

    def check(self) -> None:
        part, width = self.ensemble, len(self.bag.buckets)
        sound = True
        if isinstance(part, Stacking):
            sound, part = part.forest.is_sound(3 * len(self.labels)), part.members
        if not (sound and (part.tree if isinstance(part, Voting) else part).is_sound(width)):
            raise DamagedModel("a tree has a path without an end")
        chances = self._chances(bags([""])[:, self.bag.buckets].toarray())
        if chances.shape != (1, len(self.labels)) or not np.isfinite(chances).all():
            raise DamagedModel("it does not give a number for each section")

    def classify(self, items: Sequence[str]) -> list[ComplaintAnswer]:
        reading = Reading.of(items)
        signs = self.signs.of(reading, reading.rows(self.signs.rarity))
        return list(map(self._answer, items, signs, strict=True))

    def _answer(self, text: str, sign: Sign) -> ComplaintAnswer:
        """A word's weight is what the answer loses without it."""
        row, spelt = np.zeros(len(self._columns), np.float32), dict[int, str]()
        for word in words_in(text):
            if (column := self._columns.get(bucket_of(word[0]))) is not None:
                row[column] += 1
                spelt.setdefault(column, word[0])
        tried = list(spelt)[:MAX_WORDS_TRIED]
        rows = np.tile(row, (len(tried) + 1, 1))
        rows[range(1, len(rows)), tried] = 0
        chances, *others = self._chances(rows)
        losses = [float((chances - other)[chances.argmax()]) for other in others]
        return answer(self.labels, chances, sign, dict(zip(spelt.values(), losses, strict=False)))

    def _chances(self, rows: Floats) -> Floats:
        return np.asarray(softmax(self.bag.scale * self.ensemble(rows), axis=1))

    @cached_property
    def _columns(self) -> dict[int | None, int]:
        return {bucket: column for column, bucket in enumerate(self.bag.buckets.tolist())}
