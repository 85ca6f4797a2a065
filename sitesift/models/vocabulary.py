"""Finds the terms of the model-written vocabulary in a text; see docs/starter-texts.md."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache
from pathlib import Path

import regex
from ahocorasick_rs import AhoCorasick

from sitesift.models.wording import UNSPACED, normalise, unaccented

FOLDER = Path(__file__).with_name("starter") / "vocabulary"
# Without its accents or its spaces, a shorter term is too often some other word.
MIN_LOOSE_LENGTH = 7

_is_unspaced = regex.compile(f"[{UNSPACED}]").match

Terms = defaultdict[str, Counter[str]]
"""For each key of the vocabulary, how often each of its terms was found.

One more key, `jargon`, holds the gambling and porn terms that are not `general`.
"""


class Vocabulary:
    def __init__(
        self, without: Collection[str] = (), *, run_together: bool = False, folder: Path = FOLDER
    ) -> None:
        """`without` names languages to leave out. `run_together` suits OCR text, which loses spaces."""
        keys: dict[str, set[str]] = defaultdict(set)
        for language, patterns in _patterns(folder).items():
            for pattern, key in () if language in without else patterns:
                keys[pattern].add(key)
                if run_together and len(joined := pattern.replace(" ", "")) >= MIN_LOOSE_LENGTH:
                    keys[joined].add(key)
        general = AhoCorasick([pattern for pattern in keys if "general" in keys[pattern]])
        for pattern, its_keys in keys.items():
            whole = general.find_matches_as_strings(f" {pattern.strip()} ", overlapping=True)
            if its_keys & {"gambling", "porn"}:
                # "porno" is as general as "porno*", and "casinos" as "casino*"; "casino bonus" is not.
                is_general = any(
                    len(pattern.strip()) - len(found.strip()) <= _ending(found) for found in whole
                )
                its_keys.add("general" if is_general else "jargon")
        self._entries = [(pattern.strip(), tuple(its_keys)) for pattern, its_keys in keys.items()]
        self._matcher = AhoCorasick(list(keys))

    def find(self, words: str) -> Terms:
        """`words` is normalised text. A term that lies inside a longer one of its key is not counted."""
        found: Terms = defaultdict(Counter)
        reached: dict[str, int] = defaultdict(int)
        matches = self._matcher.find_matches_as_indexes(f" {words} ", overlapping=True)
        for index, _, end in sorted(matches, key=lambda match: (match[1], -match[2])):
            term, keys = self._entries[index]
            for key in keys:
                if end > reached[key]:
                    reached[key] = end + 1
                    found[key][term] += 1
        return found


@cache
def _patterns(folder: Path) -> dict[str, list[tuple[str, str]]]:
    patterns = defaultdict(list)
    for path in sorted(folder.glob("*.toml")):
        for key, terms in tomllib.loads(path.read_text(encoding="utf-8")).items():
            for term in terms:
                pattern = _pattern(term)
                patterns[path.stem].append((pattern, key))
                if len(term) >= MIN_LOOSE_LENGTH and not pattern.isascii():
                    patterns[path.stem].append((unaccented(pattern), key))
    return patterns


def _pattern(term: str) -> str:
    words = normalise(term)
    before = "" if _is_unspaced(words[0]) else " "
    after = "" if _is_unspaced(words[-1]) or term.endswith("*") else " "
    return before + words + after


def _ending(pattern: str) -> int:
    """How many more letters the same word may have."""
    return 0 if pattern.endswith(" ") or not pattern.startswith(" ") else 3
