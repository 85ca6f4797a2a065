"""Reads a text as a person would: of all that its characters may stand for, the likeliest spelling."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from sitesift.models.headlines import lookalikes
from sitesift.models.headlines.beam import Edges, search
from sitesift.models.headlines.grams import FIRST_IDEOGRAPH, Hashes, Places, code_points, joined
from sitesift.models.headlines.letters import LUCKY_ENDING, bare, fold
from sitesift.models.headlines.spelling import ORDER, Spelling
from sitesift.models.heads import Floats

MAX_READINGS = 40
SETTLED_PAIR, SETTLED_WORD = 1.5, 3.0
RARE_COST, STRAY, STRAY_LATIN = 10.0, 4.0, 5.0
"""Passing over a letter costs what the letter would anywhere, up to RARE_COST, and so much more."""
FILLER = 4.0

Mask = NDArray[np.bool_]

# No one spells whole Latin or Chinese words in the other scripts, and the spelling model hardly knows them.
_BORROWED = r"\p{Latin}\p{Greek}\p{Cyrillic}\p{Han}\p{Cherokee}\p{Canadian_Aboriginal}\p{Lisu}\p{Coptic}"
_FOREIGN = rf"[[\p{{L}}\p{{M}}]--[{_BORROWED}]]{{2,}}+"
# Real Greek marks the stress in each word.
_GREEK = r"(?<!\p{Greek})(?=\p{Greek}*[άέήίόύώ])\p{Greek}{2,}+"
# The digits of "garuda55" are no leetspeak.
_NAME = rf"(?<= )[a-z]{{5,}}+{LUCKY_ENDING}"
_OTHER_WORD = regex.compile(rf"(?<![a-z])(?:{_FOREIGN}|{_GREEK}|{_NAME})(?![a-z]) ?", regex.V1)


class Reader:
    def __init__(self, spelling: Spelling) -> None:
        self._spelling = spelling
        self._readings = lru_cache(2**15)(self._likeliest_readings)

    def read(self, texts: Sequence[str]) -> list[str]:
        folded = [fold(text) for text in texts]
        codes, rows = joined(folded)
        whole, firsts = "".join(f" {text} " for text in folded), rows.searchsorted(np.arange(len(texts) + 1))
        windows = np.column_stack([_earlier(codes, rows, back) for back in range(ORDER)])
        doubtful = self._doubtful(whole, windows, rows) & (_earlier(codes, rows, 1) > 0)
        doubtful[firsts[1:] - 1] = False
        # A reading is judged also by what follows it.
        searched = np.any([_earlier(doubtful, rows, back) for back in range(4)], axis=0)
        starts, ends = np.flatnonzero(np.diff(searched, prepend=False, append=False)).reshape(-1, 2).T
        letters = list(whole)
        if len(starts):
            pieces = [
                (place, whole[place], bool(doubtful[place])) for place in np.flatnonzero(searched).tolist()
            ]
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                found = lookalikes.pieces_in(whole[start:end], among=folded[rows[start]])
                pieces += [(start + place, piece, True) for place, piece in found]
            spelt = search(self._spelling, self._edges(sorted(pieces)), starts, ends, windows[starts - 1])
            for start, end, text in zip(starts.tolist(), ends.tolist(), spelt, strict=True):
                letters[start:end] = [text, *[""] * (end - start - 1)]
        return [bare("".join(letters[first:last])) for first, last in pairwise(firsts.tolist())]

    def _doubtful(self, whole: str, windows: Hashes, rows: Places) -> Mask:
        """A character is what it seems if it makes a word, or part of one, with its neighbours."""
        costs, lengths, _ = self._spelling.follow(windows)
        ideographs = windows[:, :2] >= FIRST_IDEOGRAPH
        is_pair = ideographs.all(axis=1) & (lengths >= 2) & (costs <= SETTLED_PAIR)
        # Among Chinese characters a Latin word may be pinyin.
        is_word = (lengths == ORDER) & (costs <= SETTLED_WORD) & ~np.isin(rows, rows[ideographs[:, 0]])
        spans = 2 * is_pair + ORDER * is_word
        settled = np.any([np.roll(spans > back, -back) for back in range(ORDER)], axis=0)
        for word in _OTHER_WORD.finditer(whole):
            settled[word.start() : word.end()] = True
        return np.asarray(~settled)

    def _edges(self, pieces: Sequence[tuple[int, str, bool]]) -> Edges:
        found = [self._readings(piece, doubtful) for _, piece, doubtful in pieces]
        sizes = [len(codes) for codes, _ in found]
        return Edges(
            np.repeat([place for place, _, _ in pieces], sizes),
            np.repeat([len(piece) for _, piece, _ in pieces], sizes),
            *map(np.concatenate, zip(*found, strict=True)),
        )

    def _likeliest_readings(self, piece: str, doubtful: bool) -> tuple[Hashes, Floats]:
        found = lookalikes.readings_of(piece) if doubtful else {}
        if len(found) > MAX_READINGS:
            ranks = np.argsort(self._spelling.alone("".join(found)) + list(found.values()), kind="stable")
            readings = list(found)
            found = {readings[rank]: found[readings[rank]] for rank in ranks[:MAX_READINGS].tolist()}
        if piece == " " and not doubtful:
            found[piece] = 0
        elif len(piece) == 1 and not lookalikes.is_letter(piece):
            found |= lookalikes.gap_readings(piece)
        elif len(piece) == 1:
            found[piece] = 0
            if doubtful:
                stray = STRAY_LATIN if piece.isascii() else STRAY
                usual = min(float(self._spelling.alone(piece)[0]), RARE_COST) + stray
                found["\0"] = FILLER if lookalikes.is_filler(piece) else usual
        return code_points("".join(found)), np.array([*found.values()], np.float32)


def _earlier[T: np.generic](values: NDArray[T], rows: Places, back: int) -> NDArray[T]:
    """For each place, the value so many places before it in the same text, or zero."""
    same = (np.arange(len(rows)) >= back) & (np.roll(rows, back) == rows)
    return np.where(same, np.roll(values, back), np.zeros_like(values))
