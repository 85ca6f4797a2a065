"""How likely a character is after the four before it: a hashed n-gram model with back-off."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitesift.models.headlines.grams import Hashes, Places, code_points, extended, joined, ngrams
from sitesift.models.heads import Floats

ORDER = 5
MAX_ENTRIES = 330_000
DISCOUNT, DISCOUNT_GROWTH = 0.9, 0.5
"""Pages repeat themselves, so a large count is discounted by more than usual."""
STEPS_PER_NAT = 12
UNKNOWN = 17.0
"""The cost of a character that was never seen."""

Chances = NDArray[np.float64]


@dataclass(frozen=True)
class Spelling:
    """A cost is minus the logarithm of a probability."""

    keys: NDArray[np.uint32]
    costs: NDArray[np.uint8]
    backoffs: NDArray[np.uint8]
    """What more is paid when the n-gram is followed by a character that was not seen after it."""

    def follow(self, windows: Hashes) -> tuple[Floats, NDArray[np.intp], Floats]:
        """Each row is a character, then those before it, nearest first.

        Gives its cost by the longest n-gram known, that length, and the back-off of each length.
        """
        costs, lengths = np.full(len(windows), UNKNOWN, np.float32), np.zeros(len(windows), np.intp)
        backoffs = np.zeros((len(windows), ORDER), np.float32)
        rows, hashes = np.arange(len(windows)), np.zeros(len(windows), np.uint64)
        for back in range(ORDER):
            if not len(rows):
                break
            hashes = extended(hashes, windows[rows, back])
            keys = _keys(hashes)
            places = self.keys.searchsorted(keys) % len(self.keys)
            known = self.keys[places] == keys
            rows, hashes, places = rows[known], hashes[known], places[known]
            costs[rows], lengths[rows] = self.costs[places] / STEPS_PER_NAT, back + 1
            backoffs[rows, back] = self.backoffs[places] / STEPS_PER_NAT
        return costs, lengths, backoffs

    def alone(self, characters: str) -> Floats:
        """The cost of each with nothing before it."""
        windows = np.zeros((len(characters), ORDER), np.uint64)
        windows[:, 0] = code_points(characters)
        return self.follow(windows)[0]


class _Level(NamedTuple):
    """The n-grams of one length. `prefixes` and `suffixes` are numbers in the level before."""

    keys: NDArray[np.uint32]
    chances: Chances
    gains: Chances
    prefixes: Places
    suffixes: Places


def learn_spelling(texts: Sequence[str]) -> Spelling:
    """Keeps the n-grams that say most that a shorter one does not."""
    levels = _count(texts)
    for shorter, level in reversed(list(pairwise(levels))):
        for parts in (level.prefixes, level.suffixes):  # An n-gram is found only through its parts.
            np.maximum.at(shorter.gains, parts, level.gains)
    gains = np.concatenate([level.gains for level in levels[1:]])
    least = np.sort(gains)[-MAX_ENTRIES:][0]
    kept = [level.gains > least for level in levels[1:]]
    backoffs = []
    for (shorter, level), its in zip(pairwise(levels), kept, strict=True):
        taken, would_take = (
            np.bincount(level.prefixes[its], chances[its], len(shorter.keys))
            for chances in (level.chances, shorter.chances[level.suffixes])
        )
        backoffs.append((1 - taken) / np.maximum(1 - would_take, 1e-6))
    chosen = np.flatnonzero(gains > least)
    keys, order = np.unique(np.concatenate([level.keys for level in levels[1:]])[chosen], return_index=True)
    return Spelling(
        keys,
        _steps(np.concatenate([level.chances for level in levels[1:]])[chosen[order]]),
        _steps(np.concatenate([*backoffs[1:], np.ones(len(levels[-1].keys))])[chosen[order]]),
    )


def _count(texts: Sequence[str]) -> list[_Level]:
    """Interpolated absolute discounting, from the empty n-gram up."""
    codes, rows = joined(texts)
    numbers, nothing = np.zeros(len(codes), np.intp), np.zeros(1, np.intp)
    levels = [_Level(np.zeros(1, np.uint32), np.exp([-UNKNOWN]), np.zeros(1), nothing, nothing)]
    for ends, hashes in ngrams(codes, rows, ORDER):
        unique, first, which, counts = np.unique(hashes, True, True, True)
        prefixes, suffixes = numbers[ends[first] - 1], numbers[ends[first]]
        discounts = DISCOUNT * counts**DISCOUNT_GROWTH
        shorter, spare = levels[-1].chances[suffixes], np.bincount(prefixes, discounts)[prefixes]
        chances = (counts - discounts + spare * shorter) / np.bincount(prefixes, counts)[prefixes]
        gains = (counts - DISCOUNT) * np.abs(np.log(chances / shorter))
        levels.append(_Level(_keys(unique), chances, gains, prefixes, suffixes))
        numbers[ends] = which
    return levels


def _keys(hashes: Hashes) -> NDArray[np.uint32]:
    return (hashes >> np.uint64(32)).astype(np.uint32)


def _steps(chances: Chances) -> NDArray[np.uint8]:
    return np.asarray(np.clip(np.round(-np.log(chances) * STEPS_PER_NAT), 0, 255), np.uint8)
