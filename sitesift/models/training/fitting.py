"""Fits each kind of head with scikit-learn, and keeps only its arrays."""

import warnings
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.cluster import MiniBatchKMeans
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler, normalize

from sitesift.models.heads import (
    Floats,
    Forest,
    KernelHead,
    Linear,
    NgramHead,
    Sparse,
    Stack,
    nearness,
    tf_idf,
)
from sitesift.models.ngrams import BUCKETS
from sitesift.models.trees import forest_of

FOLDS = 5
TREES = 60
CENTRES = 1024

Mask = NDArray[np.bool_]
Targets = tuple[Mask, Floats]
"""The right answers to one question, and the weight of each row: zero where the question does not apply."""


def fold_of(group: str) -> int:
    return zlib.crc32(group.encode()) % FOLDS


def out_of_fold(folds: NDArray[Any], predict: Callable[[Mask, Mask], Floats]) -> Floats:
    """Predictions for each row from a fit that did not see its family. `predict` takes (train, held out)."""
    parts = {fold: predict(folds != fold, folds == fold) for fold in np.unique(folds)}
    result = np.zeros((len(folds), *next(iter(parts.values())).shape[1:]), np.float32)
    for fold, part in parts.items():
        result[folds == fold] = part
    return result


def fit_linear(rows: Floats, targets: Targets, strength: float = 1.0, *, scale: bool = True) -> Linear:
    answers, weights = targets
    used = weights > 0
    scaler = StandardScaler(with_mean=scale, with_std=scale).fit(rows[used])
    fitted = LogisticRegression(alpha=1 / strength, max_iter=1000).fit(
        scaler.transform(rows[used]), answers[used], weights[used]
    )
    slopes = fitted.coef_.T / (scaler.scale_[:, None] if scale else 1)
    return _linear(slopes, fitted.intercept_ - (scaler.mean_ @ slopes if scale else 0))


def matrix_of(rows: Sequence[tuple[NDArray[Any], NDArray[Any]]], width: int) -> csr_matrix:
    """Each row is its columns and their values."""
    columns, values = map(np.concatenate, zip(*rows, strict=True))
    return csr_matrix((values, columns, np.cumsum([0, *(len(row[0]) for row in rows)])), (len(rows), width))


def fit_ngrams(rows: Sequence[Sparse], questions: Sequence[Targets]) -> NgramHead:
    buckets = np.concatenate([row[0] for row in rows])
    rarity = (np.log((1 + len(rows)) / (1 + np.bincount(buckets, minlength=BUCKETS))) + 1).astype(np.float32)
    matrix = matrix_of([(row[0], tf_idf(*row, rarity).astype(np.float64)) for row in rows], BUCKETS)
    learner = LogisticRegression(alpha=1 / 30, solver="liblinear", dual=True, max_iter=30, random_state=0)
    slopes, biases = [], []
    for answers, weights in questions:
        # The ranking settles long before the weights do.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            learner.fit(matrix[weights > 0], answers[weights > 0], weights[weights > 0])
        slopes.append(learner.coef_[0])
        biases.append(learner.intercept_[0])
    return NgramHead(rarity, _linear(np.column_stack(slopes), biases))


def fit_kernel(vectors: Floats, questions: Sequence[Targets]) -> KernelHead:
    clusters = MiniBatchKMeans(min(CENTRES, len(vectors) // 4), n_init=1, init="random", random_state=0)
    centres = normalize(clusters.fit(vectors).cluster_centers_)
    near = nearness(vectors, centres)
    fits = [Ridge(0.1).fit(near[w > 0], np.where(a, 2.0, -2.0)[w > 0], w[w > 0]) for a, w in questions]
    return KernelHead(
        centres, _linear(np.column_stack([f.coef_ for f in fits]), [f.intercept_ for f in fits])
    )


def fit_stack(rows: Floats, targets: Targets, folds: NDArray[Any], trust: Floats) -> tuple[Stack, Floats]:
    """Also gives each row's out-of-fold logit. `trust` weighs the rows for calibration."""
    answers, weights = targets

    def fit(train: Mask, calibration: Linear) -> Stack:
        chosen = (answers, weights * train)
        return Stack(fit_linear(rows, chosen, 0.3), _fit_forest(rows, chosen), calibration)

    unchanged = _linear([[1]], [0])
    raw = out_of_fold(folds, lambda train, held: fit(train, unchanged)(rows[held]))[:, None]
    calibration = fit_linear(raw, (answers, weights * trust), 100)
    return fit(np.ones(len(rows), bool), calibration), calibration(raw)[:, 0]


def _fit_forest(rows: Floats, targets: Targets) -> Forest:
    answers, weights = targets
    used = weights > 0
    learner = ExtraTreesClassifier(TREES, min_samples_leaf=4, max_features=0.3, random_state=0, n_jobs=-1)
    return forest_of(learner.fit(rows[used], answers[used], weights[used]))


def _linear(weights: Any, bias: Any) -> Linear:
    return Linear(np.asarray(weights, np.float32), np.asarray(bias, np.float32))
