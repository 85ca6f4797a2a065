"""The default headline model: reads through the disguise, then weighs n-grams and terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sitesift.models.arrays import DamagedModel, arrays_of, build, check_like
from sitesift.models.headlines.answers import SUBJECTS, HeadlineClassifier
from sitesift.models.headlines.features import WIDTH, features
from sitesift.models.headlines.reading import Reader
from sitesift.models.headlines.spelling import Spelling
from sitesift.models.heads import Floats, Linear, softmax
from sitesift.models.recipes.base import ModelFile


@dataclass(frozen=True)
class NgramClassifier(HeadlineClassifier):
    spelling: Spelling
    linear: Linear

    @classmethod
    def load(cls, model: ModelFile) -> Self:
        sound = cls(Spelling(np.zeros(1, np.uint32), *np.zeros((2, 1), np.uint8)), blank_weights())
        check_like(arrays_of(sound), model.arrays, any_length=("keys", "costs", "backoffs"))
        loaded = build(cls, model.arrays)
        if len(set(map(len, vars(loaded.spelling).values()))) > 1:
            raise DamagedModel("its spelling tables differ in length")
        return loaded

    def as_file(self) -> ModelFile:
        return ModelFile("default", arrays_of(self), {"task": "headline"})

    def read(self, texts: Sequence[str]) -> list[str]:
        return self._reader.read(texts)

    def weigh(self, readings: Sequence[str]) -> Floats:
        return softmax(self.linear(features(readings)))

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.spelling)


def blank_weights() -> Linear:
    return Linear(np.zeros((WIDTH, len(SUBJECTS)), np.float32), np.zeros(len(SUBJECTS), np.float32))
