"""One spelling for text before it is matched or hashed, whatever the script."""

import unicodedata

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}"
"""Scripts in which a word can be found only as a substring."""

_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]|(?<=i)\u0307")
# Spam sets marks between the characters of a word to get past filters.
_INTERLEAVED = regex.compile(r"(?<=\p{Han})[-_*.·~=+](?=\p{Han})")
# Menus lose their spaces when a page is turned into text: "SportsLiveCasino".
_RUN_TOGETHER = regex.compile(r"(?<=\p{Ll}{3})(?=\p{Lu}\p{Ll}{2})")
# Two such words may also be a brand, "OnlyFans", so they are added whole at the end.
_TWO_TOGETHER = regex.compile(r"\b\p{Lu}\p{Ll}{3,}+\p{Lu}\p{Ll}{2,}+\b")
_WORD = regex.compile(rf"[{UNSPACED}]+|\d+|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_STROKED = str.maketrans("đıł", "dil")


def normalise(text: str) -> str:
    """Lower-case words and numbers, with one space between them."""
    text = unicodedata.normalize("NFKC", text)
    brands = dict.fromkeys(_TWO_TOGETHER.findall(text))
    text = " ".join((_RUN_TOGETHER.sub(" ", text), *brands))
    text = _INVISIBLE.sub("", text.casefold())
    return " ".join(_WORD.findall(_INTERLEAVED.sub("", text)))


def unaccented(text: str) -> str:
    """OCR, and people in a hurry, leave the accents off Latin letters."""
    bare = _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)
