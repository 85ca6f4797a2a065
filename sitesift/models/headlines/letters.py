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

_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}\p{Inherited}\p{Me}]+")
_OVERRIDDEN = regex.compile("\u202e([^\u202c]*)")
_ENTITY = regex.compile(r"&#?\w{2,8};")
_ACCENTED = regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}]")
_GAP = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_GAP_BY_HAN = regex.compile(r" (?=\p{Han})|(?<=\p{Han}) ")
# A run says no more than its ends do, and must not push the words beyond the limit.
_ORNAMENTS = regex.compile(r"[[\s\p{P}\p{S}]--[\p{Alphabetic}\p{Regional_Indicator}]]{4,}", regex.V1)


def fold(text: str, limit: int = MAX_CHARACTERS) -> str:
    """Symbols stay, since some stand for letters."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text[:MAX_RAW_CHARACTERS])
    text = _OVERRIDDEN.sub(lambda backwards: backwards[1][::-1], text)
    text = _UNSEEN.sub("", unicodedata.normalize("NFC", text))
    text = _ORNAMENTS.sub(lambda run: f"{run[0][0]} {run[0][-1]}", text)
    return " ".join("".join(map(_folded, text[:limit])).split())[:limit]


def bare(folded: str) -> str:
    """Without symbols. Chinese needs no spaces, so it keeps none."""
    return _GAP_BY_HAN.sub("", _GAP.sub(" ", folded)).strip()


@lru_cache(2**16)
def _folded(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character).lower()
    if unicodedata.category(character)[0] not in "LN":
        # ⓐ and ⒜ are letters, and ⼈ is 人; ™ and ㊣ are ornaments.
        letters = plain.strip("()")
        is_letter = letters.isascii() or unicodedata.name(character, "").startswith(("KANGXI", "CJK RAD"))
        return letters if len(letters) == 1 and is_letter else character
    if _ACCENTED.match(plain):
        plain = _UNSEEN.sub("", unicodedata.normalize("NFD", plain))
    if unicodedata.name(character, "").startswith(("LATIN", "DINGBAT", "NEGATIVE")):
        plain = spelt.lower() if len(spelt := anyascii(plain)) == 1 else plain
    for converter in _converters():
        plain = converter.convert(plain)
    return plain


@cache
def _converters() -> tuple[OpenCC, ...]:
    """Taiwan's and Hong Kong's variants are mostly traditional forms, and end as simplified ones."""
    return OpenCC("t2s"), OpenCC("hk2s")
