"""Scores for rows that a model has not seen, and the scale that turns scores into honest chances."""

import random
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from sitesift.models.heads import Floats

FOLDS = 5
SCALES = (0.05, 20)

Places = NDArray[np.intp]


def out_of_fold(
    score: Callable[[Places, Places], Floats], truth: Places, groups: Sequence[str], seed: int
) -> tuple[Places, Floats]:
    """The rows that were held out, and what `score(taught, held)` gave them.

    One group of each label is never held out, so every fold learns every label.
    """
    pinned = set(dict(zip(truth.tolist(), groups, strict=True)).values())
    names = sorted(set(groups) - pinned)
    random.Random(seed).shuffle(names)
    fold_of = {name: place % FOLDS for place, name in enumerate(names)}
    folds = np.array([fold_of.get(group, -1) for group in groups])
    held, scores = [np.empty(0, np.intp)], [np.empty((0, truth.max() + 1), np.float32)]
    for fold in range(min(FOLDS, len(names))):
        held.append(np.flatnonzero(folds == fold))
        scores.append(score(np.flatnonzero(folds != fold), held[-1]))
    return np.concatenate(held), np.concatenate(scores)


def best_scale(scores: Floats, truth: Places) -> float:
    """Platt's smoothed targets keep a few rows, all right, from making it certain."""
    if not len(truth):
        return 1
    width, slack = scores.shape[1], 2 / (len(truth) + 2)
    targets = (1 - slack) * np.eye(width)[truth] + slack / width
    best = minimize_scalar(
        lambda scale: -(targets * log_softmax(scale * scores, axis=1)).sum(), bounds=SCALES
    )
    return float(best.x)
