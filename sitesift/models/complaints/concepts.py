"""Finds the model-written concepts in a complaint, through typos and the many spellings of Hindi."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick
from simplemma import is_known

from sitesift.models.complaints.words import folded

FOLDER = Path(__file__).parents[1] / "starter" / "complaints"
# One slip away from a shorter word lie too many others.
MENDABLE = range(5, 20)
ENDINGS = ("", "e", "s", "ed", "er", "ing", "ion", "ity", "y", "ic", "ment", "ly")
_DOUBLED = re.compile(r"(.)\1+")
_ALIKE = str.maketrans("wz", "vj")


class Hit(NamedTuple):
    concept: int
    term: int
    first: int
    last: int
    """The places of its first and last word."""


class Concepts:
    def __init__(self, file: str) -> None:
        table = tomllib.loads((FOLDER / f"{file}.toml").read_text(encoding="utf-8"))
        self.names = tuple(table)
        terms = [(place, term) for place, name in enumerate(table) for term in table[name].split(",")]
        self._concepts = [place for place, _ in terms]
        self._matcher = AhoCorasick([_pattern(term) for _, term in terms])
        self._forms = {
            _sound(form)
            for _, term in terms
            for word in term.split()
            for form in ([word] if word[-1] != "*" else _inflections(word[:-1]))
        }
        self._by_slip = {
            slip: form for form in sorted(self._forms) if len(form) in MENDABLE for slip in _slips(form)
        }

    def spelling(self, word: str) -> str:
        """Of a folded word, for `find`. A real word is never mended: "moped" is not "morphed"."""
        sound = _sound(word)
        if sound in self._forms or len(word) not in MENDABLE or not word.isascii() or is_known(word, "en"):
            return sound
        return next((self._by_slip[slip] for slip in _slips(sound) if slip in self._by_slip), sound)

    def find(self, spellings: Sequence[str]) -> list[Hit]:
        spaces = list(accumulate((len(word) + 1 for word in spellings), initial=0))
        matches = self._matcher.find_matches_as_indexes(f" {' '.join(spellings)} ", overlapping=True)
        return [
            Hit(self._concepts[term], term, bisect_left(spaces, start), bisect_left(spaces, end - 1) - 1)
            for term, start, end in matches
        ]


@cache
def concepts(file: str = "concepts") -> Concepts:
    return Concepts(file)


def _pattern(term: str) -> str:
    return " " + " ".join(_sound(folded(word)) for word in term.split()) + ("" if term.endswith("*") else " ")


def _sound(word: str) -> str:
    """One spelling for "ashleel" and "ashlil", or "dabaaw" and "dabav"."""
    short = _DOUBLED.sub(r"\1", word.replace("ee", "i").replace("oo", "u")).translate(_ALIKE)
    return short if len(short) > 2 else word


def _inflections(stem: str) -> list[str]:
    return [stem, *(stem + ending for ending in ENDINGS if is_known(stem + ending, "en"))]


def _slips(word: str) -> list[str]:
    """Two words share one of these if a letter after the first was added, dropped, changed or moved."""
    return [word, *(word[:place] + word[place + 1 :] for place in range(1, len(word)))]
