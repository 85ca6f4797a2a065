"""What a model file says of its own training. It travels with the file, so an imported model is tested fairly."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from sitesift.models.families import Member, find_families, text_marks
from sitesift.models.recipes.base import ModelFile
from sitesift.records import Label, Round

MARKS = "origin.marks"

Marks = NDArray[np.uint64]
"""Digests of a page's domain, group and text. Pages that share one are of one family."""


@dataclass(frozen=True)
class Story:
    parent: str | None = None
    seed: int = 0
    options: dict[str, str] = field(default_factory=dict)
    labels: dict[Label, int] = field(default_factory=dict)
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


def survey(members: Iterable[Member]) -> list[tuple[str, Marks]]:
    """The family and the marks of each page. Reads each once, and keeps none."""
    marks: list[Marks] = []

    def marked() -> Iterator[Member]:
        for member in members:
            names = [f"domain {member.domain}", *([f"group {member.group}"] if member.group else [])]
            digests = (
                int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest()) for name in names
            )
            marks.append(np.array([*digests, *text_marks(member.capture)], np.uint64))
            yield member

    return list(zip(find_families(marked()), marks, strict=True))


def _marks_in(model: ModelFile | None) -> Marks:
    return np.ravel(model.arrays.get(MARKS, ()) if model else ()).astype(np.uint64)
