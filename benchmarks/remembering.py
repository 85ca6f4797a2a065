"""Keeps what no training changes, so that a benchmark can afford many trainings on the same pages."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

from sitesift.models.published import judging
from sitesift.models.published.views import Frozen
from sitesift.models.sights import Viewer
from sitesift.models.views.html import read_pages


class Memory(dict[Any, Any]):
    def recall(self, compute: Callable[[list[Any]], Any], items: Sequence[Any]) -> list[Any]:
        if new := [item for item in dict.fromkeys(items) if item not in self]:
            self.update(zip(new, compute(new), strict=True))
        return [self[item] for item in items]


@contextmanager
def remembering_pages() -> Iterator[None]:
    """The trainings within it must share their starter, vocabulary and frozen backbone."""
    see, read = Viewer.see, Frozen.read
    sights, pages, features = Memory(), Memory(), Memory()

    def remembered_see(viewer: Viewer, captures: Sequence[Any]) -> list[Any]:
        return sights.recall(partial(see, viewer), captures)

    def remembered_pages(documents: Sequence[Any], *readers: Any) -> list[Any]:
        return pages.recall(lambda new: read_pages(new, *readers), documents)

    def remembered_read(frozen: Frozen, capture: Any) -> Any:
        return features.recall(lambda _: [read(frozen, capture)], [capture])[0]

    with (
        patch.object(Viewer, "see", remembered_see),
        patch.object(judging, "read_pages", remembered_pages),
        patch.object(Frozen, "read", remembered_read),
    ):
        yield
