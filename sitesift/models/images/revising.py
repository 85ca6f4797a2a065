"""What a user's model does: it revises the starter's opinion of each picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from scipy.sparse import csr_matrix

from sitesift.models.arrays import arrays_of, build, check_like
from sitesift.models.encoders import GLANCE_SIDE, ImageEncoder, TextEncoder
from sitesift.models.fusion import SeenPicture
from sitesift.models.heads import Floats, sigmoid
from sitesift.models.recipes.base import ModelFile
from sitesift.models.views.image import describe

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

PREFIX = "correction."
BUCKETS = 2**16
COLUMNS = {"look": 840, "meaning": TextEncoder.width, "starter": 1, "constant": 1}

type Reviser = Callable[[Sequence[SeenPicture]], Floats]
"""Gives each picture a new logit."""


@dataclass(frozen=True)
class Correction:
    """The default recipe's weights. What they sum to is added to the starter's logit."""

    ngrams: Floats
    dense: Floats

    def __call__(self, encoder: ImageEncoder, pictures: Sequence[SeenPicture]) -> Floats:
        dense = dense_rows(pictures, [picture.crop.image for picture in pictures], encoder)
        return self.logits(dense, ngram_rows(pictures))

    def logits(self, dense: Floats, ngrams: csr_matrix) -> Floats:
        return np.asarray(dense[:, -2] + dense @ self.dense + ngrams @ self.ngrams)


def dense_rows(
    pictures: Sequence[SeenPicture], shown: Sequence[Image.Image], encoder: ImageEncoder
) -> Floats:
    """In the order of COLUMNS. The look is that of `shown`, which in training may be altered copies."""
    silence = np.zeros(COLUMNS["meaning"])
    rest = [[*(p.text.meaning if p.text else silence), p.odds.logits[0], 1] for p in pictures]
    return np.hstack([describe(shown, encoder, GLANCE_SIDE), rest], dtype=np.float32)


def ngram_rows(pictures: Sequence[SeenPicture]) -> csr_matrix:
    texts = [(row, picture.text) for row, picture in enumerate(pictures) if picture.text]
    if not texts:
        return csr_matrix((len(pictures), BUCKETS), dtype=np.float32)
    values = np.concatenate([text.counts / np.linalg.norm(text.counts) for _, text in texts])
    rows = np.concatenate([np.full(len(text.buckets), row) for row, text in texts])
    columns = np.concatenate([text.buckets % BUCKETS for _, text in texts])
    return csr_matrix((values, (rows, columns)), (len(pictures), BUCKETS))


def load_reviser(model: ModelFile, pretrained: Pretrained) -> Reviser | None:
    """None for a starter."""
    if model.recipe != "default":
        from sitesift.models.images.published import load_network

        network = load_network(model, pretrained.start_torch())
        return lambda pictures: network.logits([picture.crop.image for picture in pictures])
    if not any(name.startswith(PREFIX) for name in model.arrays):
        return None
    blank = Correction(np.zeros(BUCKETS, np.float32), np.zeros(sum(COLUMNS.values()), np.float32))
    check_like(arrays_of(blank, PREFIX), model.arrays)
    return partial(build(Correction, model.arrays, PREFIX), pretrained.image)


def revised(pictures: Sequence[SeenPicture], reviser: Reviser | None) -> Sequence[SeenPicture]:
    if not (reviser and pictures):
        return pictures
    # A banner model is taught nothing about adult pictures, so it must not clear one.
    return [
        picture if picture.is_adult else _moved_to(logit, picture)
        for picture, logit in zip(pictures, reviser(pictures).tolist(), strict=True)
    ]


def _moved_to(logit: float, picture: SeenPicture) -> SeenPicture:
    look = None if picture.look is None else picture.look + logit - float(picture.odds.logits[0])
    return replace(picture, look=look, odds=replace(picture.odds, bad=float(sigmoid(logit))))
