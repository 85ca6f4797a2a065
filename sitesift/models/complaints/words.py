"""A complaint's words, each with its place, so that they can be shown as they were written."""

import regex

from sitesift.models.wording import normalise, unaccented

_WORD = regex.compile(r"\p{L}(?:[\p{L}\p{M}\p{Cf}]|[03](?=\p{L}))*+|\d++|₹")
_DISGUISED = regex.compile(r"(?<=\p{L})[03]")
_NUKTA = "\u093c"


def words_in(text: str) -> list[regex.Match[str]]:
    return list(_WORD.finditer(text))


def folded(word: str) -> str:
    """All numbers are alike, so no model learns a telephone or account number."""
    if word.isdigit():
        return "0"
    word = _DISGUISED.sub(lambda digit: "o" if digit[0] == "0" else "e", word.replace("₹", "rs"))
    return unaccented(normalise(word.casefold())).replace(_NUKTA, "").replace(" ", "")
