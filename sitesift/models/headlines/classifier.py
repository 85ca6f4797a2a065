"""The default headline model: reads through the disguise, then weighs n-grams and terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from sitesift.models.arrays import arrays_of, build, check_like
from sitesift.models.headlines.answers import SUBJECTS, HeadlineClassifier
from sitesift.models.headlines.features import WIDTH, features
from sitesift.models.headlines.letters import bare, fold
from sitesift.models.heads import Floats, Linear
from sitesift.models.recipes.base import ModelFile


@dataclass(frozen=True)
class NgramClassifier(HeadlineClassifier):
    linear: Linear

    @classmethod
    def blank(cls) -> NgramClassifier:
        return cls(Linear(np.zeros((WIDTH, len(SUBJECTS)), np.float32), np.zeros(len(SUBJECTS), np.float32)))

    @classmethod
    def load(cls, model: ModelFile) -> NgramClassifier:
        check_like(arrays_of(cls.blank()), model.arrays)
        return build(cls, model.arrays)

    def as_file(self) -> ModelFile:
        return ModelFile("default", arrays_of(self), {"task": "headline"})

    def read(self, texts: Sequence[str]) -> list[str]:
        return [bare(fold(text)) for text in texts]

    def weigh(self, readings: Sequence[str]) -> Floats:
        return np.asarray(softmax(self.linear(features(readings)), axis=1), np.float32)
