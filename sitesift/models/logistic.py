"""Logistic regression whose penalty pulls towards earlier weights, which scikit-learn's cannot."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import log_softmax

from sitesift.models.heads import Floats, Linear

STEPS = 60
BIAS_SCALE = 0.3


def refit(base: Linear, rows: csr_array, truth: NDArray[np.intp], weights: Floats, penalty: float) -> Linear:
    """`truth` holds a column of `base` for each row, and `weights` how much the row counts."""
    used, width = np.unique(rows.indices), len(base.bias)
    matrix = hstack([rows[:, used], np.full((len(truth), 1), BIAS_SCALE, np.float32)], format="csr")
    start, targets, counts = base(rows), np.eye(width, dtype=np.float32)[truth], weights[:, None]

    def loss(flat: Any) -> tuple[float, Any]:
        logs = log_softmax(start + matrix @ flat.reshape(-1, width).astype(np.float32), axis=1)
        slope = (matrix.T @ (counts * (np.exp(logs) - targets))).ravel()
        return penalty / 2 * flat @ flat - (counts * targets * logs).sum(dtype=float), slope + penalty * flat

    zeros = np.zeros(matrix.shape[1] * width)
    best = minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": STEPS, "maxcor": 5})
    change = best.x.reshape(-1, width).astype(np.float32)
    slopes = base.weights.copy()
    slopes[used] += change[:-1]
    return Linear(slopes, base.bias + BIAS_SCALE * change[-1])
