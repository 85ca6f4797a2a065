"""The published ways of joining views: a majority vote, and a weighted sum."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitesift.models.heads import Floats
from sitesift.models.published.views import Opinions

STEPS = 10
# Never below 1: a small validation split with no mistake would make every verdict certain.
TEMPERATURES = (1.0, 1.25, 1.5, 2.0, 3.0, 5.0)
FLOOR = 1e-6


class Fused(NamedTuple):
    choices: NDArray[np.int64]
    """For each page, the place of its label."""
    chances: Floats

    def log_loss(self, truth: Sequence[int]) -> float:
        return float(-np.log(self.chances[range(len(truth)), truth] + FLOOR).sum())

    def softened(self, temperature: float) -> Fused:
        return Fused(self.choices, _normalised(self.chances ** (1 / temperature)))


def vote(opinions: Opinions) -> Fused:
    """The mean probability settles a tie."""
    stacked = np.stack(list(opinions.values()))
    votes = ((stacked == stacked.max(2, keepdims=True)) & (stacked > 0)).sum(0)
    mean = _normalised(stacked.sum(0))
    return Fused((votes + mean / 2).argmax(1), mean)


def weigh(opinions: Opinions, weights: Mapping[str, float]) -> Fused:
    """The views without a weight count only where all the others abstain."""
    parts = [(weights.get(name) or FLOOR) * chances for name, chances in opinions.items()]
    chances = _normalised(np.sum(parts, axis=0))
    return Fused(chances.argmax(1), chances)


def best_weights(opinions: Opinions, names: Sequence[str], truth: Sequence[int]) -> dict[str, float]:
    """Grid search for the fewest mistakes. Of equals, which are many, the one with the least log loss."""

    def faults(weights: Mapping[str, float]) -> tuple[int, float]:
        fused = weigh(opinions, weights)
        return int((fused.choices != truth).sum()), fused.log_loss(truth)

    grid = (steps for steps in product(range(STEPS + 1), repeat=len(names)) if sum(steps) == STEPS)
    return min(
        ({name: n / STEPS for name, n in zip(names, steps, strict=True)} for steps in grid), key=faults
    )


def best_temperature(fused: Fused, truth: Sequence[int]) -> float:
    return min(TEMPERATURES, key=lambda temperature: fused.softened(temperature).log_loss(truth))


def _normalised(rows: Floats) -> Floats:
    totals = rows.sum(1, keepdims=True)
    return np.asarray(rows / np.where(totals > 0, totals, 1), np.float32)
