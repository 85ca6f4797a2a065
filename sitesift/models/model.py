"""A whole model, and its file: safetensors, which holds numbers only and cannot run code."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Self, get_type_hints

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from sitesift.errors import SitesiftError
from sitesift.models.heads import Floats, KernelHead, Linear, NgramHead, Stack
from sitesift.models.passages import Passage
from sitesift.models.states import NoticeHead
from sitesift.models.views import html

STARTER = Path(__file__).with_name("starter") / "starter.safetensors"
FORMAT = "sitesift model 1"
# Larger arrays of floats are stored at half precision.
MAX_FULL_PRECISION = 1000
# The columns of the evidence that tell porn from gambling: each head's second answer, and the last cue.
SUBJECT_EVIDENCE = (1, 5, -1)
NGRAM_ANSWER = 3
"""The column of Words.weigh in which the n-grams alone say how bad a passage is."""


@dataclass(frozen=True)
class Judge:
    """Answers three questions with a logit each: is it bad; if so, is it porn; and does it only lead on."""

    bad: Stack
    porn: Linear
    attraction: Stack

    def __call__(self, rows: Floats) -> Floats:
        return np.column_stack([self.bad(rows), self.porn(rows), self.attraction(rows)])


@dataclass(frozen=True)
class Readers:
    ngrams: NgramHead
    meaning: KernelHead

    def __call__(self, passages: Sequence[Passage]) -> Floats:
        """The evidence about each passage: a first answer to the three questions from each head, and cues."""
        return np.hstack(
            [
                self.ngrams([(passage.buckets, passage.counts) for passage in passages]),
                self.meaning(np.stack([passage.meaning for passage in passages])),
                np.stack([passage.cues for passage in passages]),
            ]
        )


@dataclass(frozen=True)
class Words:
    """The parts that read."""

    readers: Readers
    passage: Judge
    """On the evidence about one passage."""
    page: Judge
    """On views.html.features."""
    bare: Linear
    """Calibrates the page judge's first answer for a text that comes without its page."""
    find_notice: NoticeHead

    def weigh(self, passages: Sequence[Passage]) -> Floats:
        """For each passage the judge's three answers, then the evidence that it had."""
        evidence = self.readers(passages)
        return np.hstack([self.passage(evidence), evidence])

    def judge(self, pages: Sequence[html.PageText]) -> tuple[Floats, Floats]:
        """The answers about each page, and about its own words alone."""
        headings, wholes = self.weigh([p.heading for p in pages]), self.weigh([p.whole for p in pages])
        return self.page(html.features(pages, headings, wholes)), wholes


@dataclass(frozen=True)
class Model:
    words: Words
    glance: Linear
    close_look: Linear
    """On views.image.describe at the two sizes: is the picture a gambling advertisement."""
    picture: Linear
    """The same from fusion.picture_features: its look and its text together."""

    @property
    def digest(self) -> str:
        content = b"".join(_stored(array).tobytes() for _, array in _flatten(self, ""))
        return hashlib.sha256(content).hexdigest()[:8]

    def save(self, path: Path) -> None:
        path.write_bytes(
            save({name: _stored(array) for name, array in _flatten(self, "")}, {"format": FORMAT})
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "np") as file:
                if (file.metadata() or {}).get("format") != FORMAT:
                    raise SitesiftError(f"{path} is not a model file that this sitesift can read")
                model: Self = _build(cls, "", file)
                return model
        except (OSError, SafetensorError) as error:
            raise SitesiftError(f"cannot read the model {path}: {error}") from error


def _flatten(part: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for field in fields(part):
        value = getattr(part, field.name)
        yield from (
            _flatten(value, f"{prefix}{field.name}.")
            if is_dataclass(value)
            else [(prefix + field.name, value)]
        )


def _stored(array: Any) -> Any:
    halved = array.dtype.kind == "f" and array.size > MAX_FULL_PRECISION
    return np.ascontiguousarray(array, np.float16 if halved else None)


def _build(kind: Any, name: str, file: Any) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(
            **{part: _build(its, f"{name}.{part}", file) for part, its in get_type_hints(kind).items()}
        )
    array = file.get_tensor(name.removeprefix("."))
    return array.astype(np.float32) if array.dtype == np.float16 else array
