"""Takes off the disguises that need no context: style, width, marks, invisible and traditional characters."""

import html
import unicodedata
from functools import cache, lru_cache

import regex
from anyascii import anyascii
from opencc import OpenCC

MAX_CHARACTERS = 160
"""Of a longer text, the rest is not read. Invisible characters do not count."""
MAX_RAW_CHARACTERS = 20_000
LUCKY_ENDING = r"(?:4d|33{1,2}|55{1,2}|66{1,2}|77{1,2}|88{1,2}|99{1,2}|69|138|168|303)\b"
"""Of casinos' names, which are coined faster than a list can follow."""

_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}\p{Inherited}\p{Me}]+")
_OVERRIDDEN = regex.compile("\u202e([^\u202c]*)")
_FLAG = regex.compile(r"(?<!\p{Regional_Indicator})\p{Regional_Indicator}{2}(?!\p{Regional_Indicator})")
_ENTITY = regex.compile(r"&#?\w{2,8};")
_GAP = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_GAP_BY_HAN = regex.compile(r" (?=\p{Han})|(?<=\p{Han}) ")
# A run says no more than its ends do, and must not push the words beyond the limit.
_ORNAMENTS = regex.compile(r"[[\s\p{P}\p{S}]--[\p{Alphabetic}\p{Regional_Indicator}]]{4,}", regex.V1)


def fold(text: str, limit: int = MAX_CHARACTERS) -> str:
    """Symbols stay, since some stand for letters."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text[:MAX_RAW_CHARACTERS])
    text = _OVERRIDDEN.sub(lambda backwards: backwards[1][::-1], text)
    text = _UNSEEN.sub("", unicodedata.normalize("NFC", _FLAG.sub("⚑", text)))
    text = _ORNAMENTS.sub(lambda run: f"{run[0][0]} {run[0][-1]}", text)
    return " ".join("".join(map(_folded, text[:limit])).split())[:limit]


def bare(folded: str) -> str:
    """Without symbols. Chinese needs no spaces, so it keeps none."""
    return str(_GAP_BY_HAN.sub("", _GAP.sub(" ", folded))).strip()


def plain(text: str, limit: int = MAX_CHARACTERS) -> str:
    return bare(fold(text, limit))


@lru_cache(2**16)
def _folded(character: str) -> str:
    simple = unicodedata.normalize("NFKC", character).lower()
    if "LETTER" in (name := unicodedata.name(character, "")) and name.startswith(("NEGATIVE", "REGIONAL")):
        return name[-1].lower()
    if unicodedata.category(character)[0] not in "LN":
        # ⓐ and ⒜ are letters, and ⼈ is 人; ™ and ㊣ are ornaments.
        letters = simple.strip("()")
        is_letter = letters.isascii() or name.startswith(("KANGXI", "CJK RAD"))
        return letters if len(letters) == 1 and is_letter else character
    if name.startswith("LATIN"):
        simple = _UNSEEN.sub("", unicodedata.normalize("NFD", simple))
    if name.startswith(("LATIN", "DINGBAT", "NEGATIVE")):
        simple = spelt.lower() if len(spelt := anyascii(simple)) == 1 else simple
    for converter in _converters():
        simple = converter.convert(simple)
    return simple


@cache
def _converters() -> tuple[OpenCC, ...]:
    """Taiwan's and Hong Kong's variants are mostly traditional forms, and end as simplified ones."""
    return OpenCC("t2s"), OpenCC("hk2s")
