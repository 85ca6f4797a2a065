"""The frozen set: whole families of real labels, kept from every training so that they can test it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from sitesift.models.origin import Marks, has_learnt_from
from sitesift.models.recipes.base import ModelFile
from sitesift.records import Label

FROZEN_PERCENT = 30


@dataclass(frozen=True, slots=True, eq=False)
class Page[Kind: str = Label]:
    """Enough of a page to decide what it is used for. Its content stays where it is stored."""

    id: int
    family: str
    marks: Marks
    label: Kind | None = None
    frozen: bool | None = None
    """None until it has been put on one side."""


def unseen[Kind: str](pages: Sequence[Page[Kind]], *models: ModelFile) -> list[Page[Kind]]:
    """The pages of the families that none of the models has learnt from."""
    marks = [page.marks for page in pages]
    seen = {
        page.family
        for model in models
        for page, known in zip(pages, has_learnt_from(model, marks), strict=True)
        if known
    }
    return [page for page in pages if page.family not in seen]


def freeze[Kind: str](pages: Sequence[Page[Kind]], active: ModelFile) -> list[Page[Kind]]:
    """Puts every page on one side. What is frozen stays so, and takes its mirrors with it.

    Families that are new, also to the active model, are frozen as long as each label stays within its share.
    """
    frozen = {page.family for page in pages if page.frozen}
    placed = {page.family for page in pages if page.frozen is not None}
    room = Counter({label: _share(total) for label, total in _count(pages).items()})
    room.subtract(_count([page for page in pages if page.family in frozen]))
    newcomers = defaultdict(list)
    for page in unseen(pages, active):
        if page.label and page.family not in placed:
            newcomers[page.family].append(page)
    for family in sorted(newcomers, key=lambda name: hashlib.sha256(name.encode()).digest()):
        labels = _count(newcomers[family])
        if all(number <= room[label] for label, number in labels.items()):
            frozen.add(family)
            room.subtract(labels)
    return [replace(page, frozen=page.family in frozen) for page in pages]


def shortfall(pages: Sequence[Page], needed: Mapping[Label, int], *, freezing: bool) -> dict[Label, int]:
    """How many more of each label would do. With `freezing`, some of those will not be trained on either."""
    totals, frozen = _count(pages), _count([page for page in pages if page.frozen])

    def left_to_train(label: Label, more: int) -> int:
        total = totals[label] + more
        return total - max(frozen[label], _share(total) if freezing and more else 0)

    lacking = {
        label: next(more for more in count() if left_to_train(label, more) >= least)
        for label, least in needed.items()
    }
    return {label: more for label, more in lacking.items() if more}


def _share(total: int) -> int:
    return total * FROZEN_PERCENT // 100


def _count[Kind: str](pages: Sequence[Page[Kind]]) -> Counter[Kind]:
    return Counter(page.label for page in pages if page.label)
