"""What a model file says of its own training. With that, an imported model is tested fairly too."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from sitesift.models.families import Member, find_families
from sitesift.models.recipes.base import ModelFile
from sitesift.records import Round

MARKS = "origin.marks"

Marks = NDArray[np.int64]
"""Digests of a page's domain, group and text. Pages that share one are of one family."""


@dataclass(frozen=True)
class Story:
    parent: str | None = None
    seed: int = 0
    options: dict[str, str] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    rounds: tuple[Round, ...] = ()


STORY = TypeAdapter(Story)


def story_of(model: ModelFile) -> Story:
    return STORY.validate_python(model.facts.get("origin", {}))


def with_origin(model: ModelFile, story: Story, base: ModelFile | None, learnt: Sequence[Marks]) -> ModelFile:
    """A model has also learnt from whatever its base did."""
    marks = np.unique(np.concatenate([_marks_in(base), *learnt]))
    facts = {**model.facts, "origin": STORY.dump_python(story, mode="json")}
    return replace(model, arrays={**model.arrays, MARKS: marks}, facts=facts)


def has_learnt_from(model: ModelFile, pages: Sequence[Marks]) -> list[bool]:
    known = set(_marks_in(model).tolist())
    return [not known.isdisjoint(marks.tolist()) for marks in pages]


def survey(members: Sequence[Member]) -> list[tuple[str, Marks]]:
    """The family and the marks of each page."""
    return list(zip(find_families(members), map(_marks_of, members), strict=True))


def _marks_of(member: Member) -> Marks:
    names = [f"domain {member.domain}", *([f"group {member.group}"] if member.group else [])]
    digests = b"".join(hashlib.blake2b(name.encode(), digest_size=8).digest() for name in names)
    return np.concatenate([np.frombuffer(digests, "<i8"), member.fingerprint[member.fingerprint != 0]])


def _marks_in(model: ModelFile | None) -> Marks:
    return np.ravel(model.arrays.get(MARKS, ()) if model else ()).astype(np.int64)
