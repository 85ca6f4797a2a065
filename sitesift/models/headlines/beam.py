"""A beam search for the likeliest spelling of many stretches of text at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitesift.models.headlines.grams import Hashes, Places
from sitesift.models.headlines.spelling import ORDER, Spelling
from sitesift.models.heads import Floats

WIDTH, MARGIN = 8, 12.0
FIRST_CHANGE = 3.0
"""Most text has no disguise, and what has any is likely to have more."""
SPACE = ord(" ")
HAN = range(0x3400, 0xA000)


class Edges(NamedTuple):
    """The ways to read on from each place, in order of place. A code of 0 reads as nothing."""

    places: Places
    spans: Places
    codes: Hashes
    prices: Floats


class _Paths(NamedTuple):
    stretches: Places
    places: Places
    costs: Floats
    changed: NDArray[np.bool_]
    windows: Hashes
    backoffs: Floats
    parents: Places
    """Where in the trail the step before the last is."""
    codes: Hashes

    def where(self, chosen: Places | NDArray[np.bool_]) -> _Paths:
        return _Paths._make(column[chosen] for column in self)


def search(spelling: Spelling, edges: Edges, starts: Places, ends: Places, before: Hashes) -> list[str]:
    """`before` has the characters that precede each stretch, nearest first."""
    zeros = np.zeros_like(starts)
    paths = _Paths(
        np.arange(len(starts)), starts, zeros.astype(np.float32), zeros.astype(bool),
        before, spelling.follow(before)[2], zeros - 1, zeros.astype(np.uint64),
    )  # fmt: skip
    trail: list[tuple[int, int]] = []
    last = np.zeros_like(starts)
    for step in range((ends - starts).max() + 1):
        arrived = paths.places == starts[paths.stretches] + step
        here, ahead = paths.where(_cheapest(paths, np.flatnonzero(arrived))), paths.where(~arrived)
        numbers = len(trail) + np.arange(len(here.places))
        trail += zip(here.parents.tolist(), here.codes.tolist(), strict=True)
        stretches, leaders = np.unique(here.stretches, return_index=True)
        last[stretches] = numbers[leaders]
        going = np.flatnonzero(here.places < ends[here.stretches])
        paths = _step(spelling, here._replace(parents=numbers), going, edges)
        if len(ahead.places):
            paths = _Paths._make(np.concatenate([paths[n], ahead[n]]) for n in range(len(paths)))
    return [_spelt(trail, end) for end in last.tolist()]


def _cheapest(paths: _Paths, among: Places) -> Places:
    """The few best paths of each stretch, in order."""
    stretches, costs = paths.stretches[among], paths.costs[among]
    least = np.full(stretches.max(initial=0) + 1, np.inf, np.float32)
    np.minimum.at(least, stretches, costs)
    near = np.flatnonzero(costs <= least[stretches] + MARGIN)
    near = near[np.lexsort((costs[near], stretches[near]))]
    ranks = np.arange(len(near)) - stretches[near].searchsorted(stretches[near])
    return np.asarray(among[near[ranks < WIDTH]])


def _step(spelling: Spelling, paths: _Paths, going: Places, edges: Edges) -> _Paths:
    firsts = edges.places.searchsorted(paths.places[going])
    counts = edges.places.searchsorted(paths.places[going], "right") - firsts
    taken = np.arange(counts.sum()) + np.repeat(firsts - np.cumsum(counts) + counts, counts)
    old, codes, prices = paths.where(np.repeat(going, counts)), edges.codes[taken], edges.prices[taken]
    windows, previous = np.column_stack([codes, old.windows[:, :-1]]), old.windows[:, 0]
    costs, lengths, backoffs = spelling.follow(windows)
    costs += (old.backoffs * (np.arange(1, ORDER + 1) >= lengths[:, None])).sum(axis=1)
    # A second space says nothing, and nor does one in Chinese.
    spaced = (previous == SPACE) | (previous >= HAN.start) & (previous < HAN.stop)
    silent = np.flatnonzero((codes == 0) | (codes == SPACE) & spaced)
    costs[silent], windows[silent], backoffs[silent] = 0, old.windows[silent], old.backoffs[silent]
    changed = old.changed | (prices > 0)
    costs += old.costs + prices + np.float32(FIRST_CHANGE) * (changed ^ old.changed)
    places = old.places + edges.spans[taken]
    return _Paths(old.stretches, places, costs, changed, windows, backoffs, old.parents, codes)


def _spelt(trail: list[tuple[int, int]], step: int) -> str:
    codes = []
    while step >= 0:
        step, code = trail[step]
        codes.append(code)
    return "".join(map(chr, filter(None, reversed(codes))))
