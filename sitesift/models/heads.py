"""The small trained parts of a model. Each is plain arrays, and maps rows of features to logits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sitesift.models.arrays import DamagedModel

Floats = NDArray[np.float32]
Sparse = tuple[NDArray[np.int64], Floats]

KERNEL_SHARPNESS = 3.0
MAX_DEPTH = 200


def sigmoid(logits: Floats | float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(logits, 2)), np.float32)


def softmax(logits: Floats) -> Floats:
    """Of each row. Importing SciPy's would delay every scan."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)


def logit(probabilities: Floats | float, floor: float = 1e-6) -> Floats:
    clipped = np.clip(probabilities, floor, 1 - floor)
    return np.asarray(np.log(clipped / (1 - clipped)), np.float32)


@dataclass(frozen=True)
class Linear:
    weights: Floats
    bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        return rows @ self.weights + self.bias


@dataclass(frozen=True)
class NgramHead:
    """Linear on TF-IDF. Its last output is the n-grams' mean rarity, high in an unknown language."""

    rarity: Floats
    linear: Linear

    def __call__(self, rows: Sequence[Sparse]) -> Floats:
        outputs = np.zeros((len(rows), len(self.linear.bias) + 1), np.float32)
        for output, (buckets, counts) in zip(outputs, rows, strict=True):
            output[:-1] = (
                tf_idf(buckets, counts, self.rarity) @ self.linear.weights[buckets] + self.linear.bias
            )
            output[-1] = self.rarity[buckets].mean() if len(buckets) else 0
        return outputs


def tf_idf(buckets: NDArray[np.int64], counts: Floats, rarity: Floats) -> Floats:
    weighted = counts * rarity[buckets]
    return weighted / max(float(np.linalg.norm(weighted)), 1e-6)


@dataclass(frozen=True)
class KernelHead:
    """Linear on a unit vector's nearness to each of some centres."""

    centres: Floats
    linear: Linear

    def __call__(self, vectors: Floats) -> Floats:
        return self.linear(nearness(vectors, self.centres))


def nearness(vectors: Floats, centres: Floats) -> Floats:
    return np.exp(np.float32(KERNEL_SHARPNESS) * (vectors @ centres.T - 1))


@dataclass(frozen=True)
class Forest:
    """Decision trees, their nodes in one table. Both children of a leaf are the leaf itself."""

    roots: NDArray[np.int32]
    features: NDArray[np.uint8 | np.int32]
    thresholds: Floats
    children: NDArray[np.int32]
    shares: Floats

    def __call__(self, rows: Floats) -> Floats:
        return logit(self.shares[self.leaves(rows)].mean(axis=1), floor=0.003)

    def leaves(self, rows: Floats) -> NDArray[np.int32]:
        nodes = np.tile(self.roots, (len(rows), 1))
        while True:
            right = np.take_along_axis(rows, self.features[nodes], axis=1) > self.thresholds[nodes]
            reached = self.children[nodes, right.astype(np.uint8)]
            if np.array_equal(reached, nodes):
                return nodes
            nodes = reached

    def is_sound(self, width: int) -> bool:
        """Whether every path ends at a leaf, whatever a row of this width holds."""
        size, nodes = len(self.children), self.roots
        links = np.concatenate([nodes, self.children.ravel()])
        if {len(self.features), len(self.thresholds), len(self.shares)} != {size}:
            return False
        if links.min() < 0 or links.max() >= size or self.features.max() >= width:
            return False
        for _ in range(MAX_DEPTH):
            inner = nodes[(self.children[nodes] != nodes[:, None]).any(axis=1)]
            if not len(nodes := np.unique(self.children[inner])):
                return True
        return False


@dataclass(frozen=True)
class Stack:
    """A line, which reaches beyond what it saw, and a forest, which finds interactions."""

    linear: Linear
    forest: Forest
    calibration: Linear

    def __call__(self, rows: Floats) -> Floats:
        return self.calibration((self.linear(rows) + self.forest(rows)[:, None]) / 2)[:, 0]

    def check(self) -> None:
        if not self.forest.is_sound(len(self.linear.weights)):
            raise DamagedModel("one of its trees leads nowhere, or never ends")
