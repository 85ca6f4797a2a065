"""Shrinks a view's wide rows to a few thousand columns with the same dot products (Nyström's method)."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_matrix, diags

from sitesift.models.evidence import COLUMNS, Row
from sitesift.models.heads import Floats
from sitesift.models.training.fitting import matrix_of

LANDMARKS = 2000
SPREADS = {"ngrams": 5, "meaning": 3, "look": 5, "counts": 0.5, "answers": 0.05, "constant": 2}
"""How large a weight of each kind is expected to be: the smaller, the more evidence it takes to move it."""
# An n-gram that is in more of the rows says little, and would be most of the work.
COMMON_SHARE = 0.3
MIN_VARIANCE = 0.01


class Embedding:
    """The first LANDMARKS rows are kept exactly, and the rest as far as they resemble those."""

    def __init__(self, view: str, rows: Sequence[Row]) -> None:
        spreads = np.repeat([SPREADS[kind] for kind in COLUMNS[view]], list(COLUMNS[view].values()))
        sparse_spreads, dense_spreads = np.split(spreads.astype(np.float32), [-len(rows[0].dense)])
        ngrams = matrix_of([row.ngrams for row in rows], len(sparse_spreads))
        sparse_spreads *= _rarity(ngrams)
        ngrams, dense = ngrams @ diags(sparse_spreads), np.stack([row.dense for row in rows]) * dense_spreads
        self._spreads = np.concatenate([sparse_spreads, dense_spreads])[:, None]
        self._landmarks = ngrams[:LANDMARKS].T.tocsr(), dense[:LANDMARKS].T
        products = (ngrams @ self._landmarks[0]).toarray() + dense @ self._landmarks[1]
        variances, axes = eigh(products[:LANDMARKS], driver="evd")
        kept = variances > MIN_VARIANCE
        self._axes = axes[:, kept] / np.sqrt(variances[kept])
        self.rows: Floats = products @ self._axes

    def widen(self, weights: Floats) -> Floats:
        """Weights for the wide rows that give what these give for the shrunk ones."""
        wide: Floats = np.vstack([part @ (self._axes @ weights) for part in self._landmarks])
        wide *= self._spreads
        return wide


def _rarity(ngrams: csr_matrix) -> Floats:
    """Scaled so that a row keeps its length, on average."""
    count, found = ngrams.shape[0], ngrams.getnnz(axis=0)
    rarity = np.log((1 + count) / (1 + found)) * (found <= max(COMMON_SHARE * count, 100)) + 0.0
    lengths = ngrams.power(2) @ rarity**2
    return np.asarray(rarity / max(np.sqrt(lengths.mean()), 1e-6), np.float32)
