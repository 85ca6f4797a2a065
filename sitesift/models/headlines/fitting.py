"""Fits the default model's weights."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import log_softmax

from sitesift.models.headlines.answers import SUBJECTS
from sitesift.models.heads import Linear
from sitesift.records import Subject

STEPS = 60


class Taught(NamedTuple):
    text: str
    label: Subject
    weight: float = 1


def refit(base: Linear, rows: csr_array, taught: Sequence[Taught], penalty: float) -> Linear:
    """Logistic regression whose penalty pulls towards `base`, which scikit-learn's cannot."""
    used = np.unique(rows.indices)
    matrix = hstack([rows[:, used], np.full((len(taught), 1), 0.3, np.float32)], format="csr")
    start = base(rows)
    truth = np.eye(len(SUBJECTS), dtype=np.float32)[[SUBJECTS.index(one.label) for one in taught]]
    weights = np.array([[one.weight] for one in taught], np.float32)

    def loss(flat: Any) -> tuple[float, Any]:
        logs = log_softmax(start + matrix @ flat.reshape(-1, len(SUBJECTS)).astype(np.float32), axis=1)
        slope = (matrix.T @ (weights * (np.exp(logs) - truth))).ravel()
        return penalty / 2 * flat @ flat - (weights * truth * logs).sum(dtype=float), slope + penalty * flat

    zeros = np.zeros(matrix.shape[1] * len(SUBJECTS))
    best = minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": STEPS, "maxcor": 5})
    change = best.x.reshape(-1, len(SUBJECTS)).astype(np.float32)
    slopes = base.weights.copy()
    slopes[used] += change[:-1]
    return Linear(slopes, base.bias + 0.3 * change[-1])
