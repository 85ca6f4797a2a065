"""The default recipe: keeps the starter, and fits a correction to it."""

from itertools import batched
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix, vstack

from sitesift.errors import SitesiftError
from sitesift.models.heads import Floats, sigmoid
from sitesift.models.images.augmenting import altered
from sitesift.models.images.classifier import ImageClassifier
from sitesift.models.images.revising import BUCKETS, COLUMNS, Correction, dense_rows, ngram_rows
from sitesift.models.published.options import Choices
from sitesift.models.recipes.base import Progress
from sitesift.models.tasks.base import Course

ALTERED_COPIES = 2
BATCH = 8
SPREADS = {"ngrams": 5, "look": 3, "meaning": 3, "starter": 0.15, "constant": 1}
"""How large a weight of each kind is expected to be: the smaller, the more evidence it takes to move it."""


class Options(Choices):
    augment: bool = True


def teach(starter: ImageClassifier, course: Course[Path], progress: Progress) -> Correction:
    views = 1 + ALTERED_COPIES * Options.of(course.options).augment
    dice, examples = Random(course.seed), course.examples
    dense, ngrams = [], []
    seen = zip(examples, starter.seen(example.item for example in examples), strict=True)
    for number, batch in enumerate(batched(seen, BATCH, strict=False)):
        progress("Reading pictures", number * BATCH, len(examples))
        pictures, shown = [], []
        for example, (reading, picture) in batch:
            if picture is None:
                raise SitesiftError(f"cannot learn from {example.item}: {reading.error}")
            pictures += [picture] * views
            shown += [picture.crop.image, *(altered(picture.crop.image, dice) for _ in range(views - 1))]
        dense.append(dense_rows(pictures, shown, starter.pretrained.image))
        ngrams.append(ngram_rows(pictures))
    bad = np.repeat([example.label == starter.labels[1] for example in examples], views)
    return _fit(np.vstack(dense), vstack(ngrams, "csr"), bad, 1 / views)


def _fit(dense: Floats, ngrams: csr_matrix, bad: Any, weight: float) -> Correction:
    """A logistic regression that starts from the starter's logits, and leaves them where they are right."""
    sizes = {"ngrams": BUCKETS, **COLUMNS}
    spreads = np.repeat([SPREADS[kind] for kind in sizes], list(sizes.values()))

    def correction(unknowns: Any) -> Correction:
        return Correction(*np.split((unknowns * spreads).astype(np.float32), [BUCKETS]))

    def loss(unknowns: Any) -> tuple[float, Any]:
        logits = correction(unknowns).logits(dense, ngrams)
        errors = weight * (sigmoid(logits) - bad)
        total = weight * np.logaddexp(0, np.where(bad, -logits, logits)).sum() + unknowns @ unknowns / 2
        return total, np.concatenate([ngrams.T @ errors, errors @ dense]) * spreads + unknowns

    found = minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return correction(found.x)
