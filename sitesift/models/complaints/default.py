"""The default model: linear, so that it is quick and each word's part in an answer is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from sitesift.models.arrays import DamagedModel, arrays_of, build, check_like
from sitesift.models.complaints.answers import ComplaintAnswer, Sign, answer
from sitesift.models.complaints.features import BUCKETS, CONCEPT_SCALE, Reading
from sitesift.models.complaints.harassment import is_harassment_alone
from sitesift.models.complaints.words import words_in
from sitesift.models.heads import Floats, Linear, sigmoid
from sitesift.models.recipes.base import ModelFile


def blank(columns: int) -> Linear:
    width = Reading.of([""]).rows(np.ones(BUCKETS, np.float32)).shape[1]
    return Linear(np.zeros((width, columns), np.float32), np.zeros(columns, np.float32))


@dataclass(frozen=True)
class Signs:
    """What sends a complaint to review, whatever the recipe."""

    rarity: Floats
    linear: Linear
    """A column each for: any complaint, a computer offence, obscene material."""

    @classmethod
    def load(cls, model: ModelFile) -> Self:
        check_like(arrays_of(cls(np.ones(BUCKETS, np.float32), blank(3)), "signs."), model.arrays)
        return build(cls, model.arrays, "signs.")

    def of(self, reading: Reading, rows: csr_array) -> list[Sign]:
        chances, alone = sigmoid(self.linear(rows)).tolist(), is_harassment_alone(reading)
        return [
            Sign(complaint, min(offences), harassment)
            for (complaint, *offences), harassment in zip(chances, alone, strict=True)
        ]


def labels_of(model: ModelFile) -> list[str]:
    labels = model.facts.get("sections")
    if not (isinstance(labels, list) and len(labels) > 1 and all(isinstance(one, str) for one in labels)):
        raise DamagedModel("it does not name its sections")
    return labels


@dataclass(frozen=True)
class DefaultClassifier:
    labels: Sequence[str]
    sections: Linear
    signs: Signs

    @classmethod
    def load(cls, model: ModelFile) -> Self:
        labels = labels_of(model)
        check_like(arrays_of(blank(len(labels)), "sections."), model.arrays)
        return cls(labels, build(Linear, model.arrays, "sections."), Signs.load(model))

    def as_file(self) -> ModelFile:
        arrays = arrays_of(self.sections, "sections.") | arrays_of(self.signs, "signs.")
        return ModelFile("default", arrays, {"task": "complaint", "sections": list(self.labels)})

    def classify(self, items: Sequence[str]) -> list[ComplaintAnswer]:
        rarity, sections = self.signs.rarity, self.sections
        reading = Reading.of(items)
        rows = reading.rows(rarity)
        chances, signs = softmax(sections(rows), axis=1), self.signs.of(reading, rows)
        of_words = reading.word_grams.multiply(rarity[None]) @ sections.weights[:BUCKETS]
        of_concepts = CONCEPT_SCALE * sections.weights[BUCKETS : BUCKETS + reading.strengths.shape[1]]
        answers = []
        for place, (text, length) in enumerate(zip(items, reading.lengths(rarity), strict=True)):
            second, best = chances[place].argsort()[-2:]
            ours = of_words[reading.words[place]]
            parts = dict(enumerate(((ours[:, best] - ours[:, second]) / length).tolist()))
            pieces = {(word, word): part for word, part in parts.items()}
            for concept, _, first, last in reading.hits[place]:
                own = sum(parts[word] for word in range(first, last + 1))
                gain = float(of_concepts[concept, best] - of_concepts[concept, second])
                pieces[first, last] = pieces.get((first, last), own) + gain
            answers.append(answer(self.labels, chances[place], signs[place], _as_written(text, pieces)))
        return answers


def _as_written(text: str, pieces: dict[tuple[int, int], float]) -> dict[str, float]:
    """Runs of words and their weights. Of those that overlap or repeat, the weightiest stays."""
    spans = [word.span() for word in words_in(text)]
    taken: set[int] = set()
    kept: dict[str, tuple[str, float]] = {}
    for (first, last), weight in sorted(pieces.items(), key=lambda piece: -piece[1]):
        if weight > 0 and taken.isdisjoint(places := range(first, last + 1)):
            taken.update(places)
            phrase = " ".join(text[spans[first][0] : spans[last][1]].split())
            if not phrase.isdigit():
                kept.setdefault(phrase.lower(), (phrase, weight))
    return dict(kept.values())
