"""Remembers what a model made of its latest inputs, since banners and link texts repeat across sites."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from cachetools import LRUCache


class Memo[Value]:
    def __init__(self, size: int) -> None:
        self._values: LRUCache[Hashable, Value] = LRUCache(size)

    def recall[T](
        self, keys: Sequence[Hashable], items: Iterable[T], compute: Callable[[list[T]], Iterable[Value]]
    ) -> list[Value]:
        """A value for each item. Those whose keys are new are computed once each, in one call."""
        known = {key: self._values[key] for key in keys if key in self._values}
        if new := {key: item for key, item in zip(keys, items, strict=True) if key not in known}:
            known |= zip(new, compute(list(new.values())), strict=True)
            self._values.update(known)
        return [known[key] for key in keys]
