"""What every headline model gives back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from sitesift.models.heads import Floats
from sitesift.records import Subject

SUBJECTS = tuple(Subject)
"""The order of the columns of probabilities."""
BATCH = 2000


@dataclass(frozen=True, slots=True)
class HeadlineAnswer:
    label: Subject
    confidence: float
    scores: dict[Subject, float]
    read_as: str
    """The text as the model read it."""


class HeadlineClassifier(ABC):
    @abstractmethod
    def read(self, texts: Sequence[str]) -> list[str]: ...

    @abstractmethod
    def weigh(self, readings: Sequence[str]) -> Floats: ...

    def classify(self, items: Sequence[str]) -> list[HeadlineAnswer]:
        answers = {}
        for batch in batched(dict.fromkeys(items), BATCH, strict=False):
            readings = self.read(batch)
            for text, reading, row in zip(batch, readings, self.weigh(readings).tolist(), strict=True):
                scores = dict(zip(SUBJECTS, row, strict=True))
                label = max(scores, key=scores.__getitem__)
                answers[text] = HeadlineAnswer(label, scores[label], scores, reading)
        return [answers[text] for text in items]

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """A row for each text, and a column for each of SUBJECTS."""
        rows = [list(answer.scores.values()) for answer in self.classify(texts)]
        return np.array(rows, np.float32).reshape(len(texts), len(SUBJECTS))
