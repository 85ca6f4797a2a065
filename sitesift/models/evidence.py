"""The features from which each view learns a user's labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sitesift.models.encoders import GLANCE_SIDE, ImageEncoder
from sitesift.models.heads import Floats, Sparse
from sitesift.models.ngrams import hashed_ngrams
from sitesift.models.passages import Passage
from sitesift.models.sights import Sight
from sitesift.models.views.html import structure
from sitesift.models.views.image import describe

BUCKETS = 2**16
OPENING_CHARACTERS = 1500
COLUMNS = {
    "html": {"ngrams": 2 * BUCKETS, "meaning": 768, "counts": 61, "answers": 3, "constant": 1},
    "ocr": {"ngrams": BUCKETS, "meaning": 384, "counts": 25, "answers": 3, "constant": 1},
    "image": {"look": 840, "answers": 3, "constant": 1},
}
DOCUMENT = 0
"""The slot of the document. Those of the pictures follow it."""
UNLIKELY = -4
"""The logit that stands in for an answer which no head gives."""

_NO_NGRAMS: Sparse = (np.zeros(0, np.int64), np.zeros(0, np.float32))


@dataclass(frozen=True, eq=False)
class Row:
    ngrams: Sparse
    dense: Floats

    @property
    def answers(self) -> Floats:
        """The starter's logits, which are to be corrected."""
        return self.dense[-4:-1]

    def times(self, weights: Floats) -> Floats:
        buckets, values = self.ngrams
        return values @ weights[buckets] + self.dense @ weights[-len(self.dense) :]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Of one page. It is far smaller than a Sight, which holds the pixels."""

    rows: dict[str, dict[int, Row]]
    """By view, then by slot."""
    pictures: dict[int, float]
    """By slot, the starter's logit that a picture is bad, from its look and words together."""


def gather(sights: Sequence[Sight], encoder: ImageEncoder) -> list[Evidence]:
    images = [p.crop.image for sight in sights for p in sight.pictures if p.look is not None]
    looks = iter(describe(images, encoder, GLANCE_SIDE) if images else ())
    gathered = list(map(of_document, sights))
    for sight, evidence in zip(sights, gathered, strict=True):
        for slot, picture in enumerate(sight.pictures, DOCUMENT + 1):
            evidence.pictures[slot] = picture.odds.logits[0]
            if (text := picture.text) and picture.words:
                evidence.rows["ocr"][slot] = _row(
                    _ngrams(text), text.meaning, text.cues, [1], picture.words.logits
                )
            if picture.look is not None:
                evidence.rows["image"][slot] = _row(
                    _NO_NGRAMS, next(looks), [picture.look, UNLIKELY, UNLIKELY]
                )
    return gathered


def of_document(sight: Sight) -> Evidence:
    heading, whole = sight.page.heading, sight.page.whole
    first, second = _ngrams(heading), _ngrams(whole)
    both = np.concatenate([first[0], BUCKETS + second[0]]), np.concatenate([first[1], second[1]])
    counts = heading.cues, whole.cues, structure(sight.page)
    html = _row(both, heading.meaning, whole.meaning, *counts, sight.document)
    ocr = _row(second, whole.meaning, whole.cues, [0], sight.text)
    return Evidence({"html": {DOCUMENT: html}, "ocr": {DOCUMENT: ocr}, "image": {}}, {})


def _row(ngrams: Sparse, *dense: Floats | Sequence[float]) -> Row:
    return Row(ngrams, np.concatenate([*dense, [1]]).astype(np.float32))


def _ngrams(passage: Passage) -> Sparse:
    buckets, counts = hashed_ngrams(passage.words[:OPENING_CHARACTERS])
    return buckets % BUCKETS, counts / max(float(np.linalg.norm(counts)), 1)
