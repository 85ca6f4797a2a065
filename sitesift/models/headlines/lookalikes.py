"""What a character, or a few together, may stand for, and how far-fetched each reading is."""

import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

import regex
from ahocorasick_rs import AhoCorasick
from anyascii import anyascii

TABLE = Path(__file__).parents[1] / "starter" / "headlines" / "lookalikes.tsv"

# Costs, on the scale of `spelling`.
SHAPE, SHAPE_STEP, SOUND, NEAR_SOUND, BOTH = 3.0, 0.12, 4.0, 6.0, 2.5
LATIN_SHAPE, LEET, RARE_LEET, ANY_LETTER = 1.0, 2.0, 2.5, 5.0
NO_SYMBOL, NO_SPACE, NO_CURRENCY = 1.0, 2.5, 4.0
JOINED, PINYIN, DOUBLED = 3.0, 2.0, 3.0

_LEET = {
    "a": ("4", "@", "^", "/\\"), "b": ("8", "6", "|3"), "c": ("(", "<", "[", "{"), "d": ("|)", "cl"),
    "e": ("3", "&"), "g": ("9", "6", "q"), "h": ("#", "|-|"), "i": ("1", "!", "|", "l"), "k": ("|<",),
    "l": ("1", "|", "i", "!"), "m": ("rn",), "n": ("|\\|",), "o": ("0", "()"), "s": ("5", "$", "z"),
    "t": ("7", "+"), "u": ("v",), "v": ("\\/",), "w": ("vv",), "x": ("><",), "z": ("2",), "0": ("o",),
}  # fmt: skip
_NUMERALS = "零一二三四五六七八九"
_is_han = regex.compile(r"\p{Han}").match
_has_han = regex.compile(r"\p{Han}").search
_DOUBLED = regex.compile(r"(\p{L})\1")
_FILLER = regex.compile(r"[丶丨丿乀乁亅乚丷冫氵灬彡巛卩廴亠冖冂凵〆\p{Hiragana}\p{Katakana}\p{Bopomofo}ー]")
# Many speakers do not tell zh from z, or -ng from -n.
_BLURRED = regex.compile(r"(?<=^[zcs])h|(?<=n)g$")


def readings_of(piece: str) -> dict[str, float]:
    """The piece itself is left out."""
    found: dict[str, float] = {}
    for reading, cost in _readings(piece):
        found[reading] = min(cost, found[reading], BOTH) if reading in found else cost
    found.pop(piece, None)
    return found


def _readings(piece: str) -> Iterator[tuple[str, float]]:
    yield from (
        (letter, LEET + RARE_LEET * (piece in "2689ilqvz"))
        for letter, forms in _LEET.items()
        if piece in forms
    )
    for rank, like in enumerate(_shapes().get(piece, "")):
        start = JOINED if len(piece) > 1 else SHAPE if _is_han(like) or _is_han(piece) else LATIN_SHAPE
        yield like, start + SHAPE_STEP * rank
    if len(piece) > 1:
        if piece == piece[0] * 2:
            yield piece[0], DOUBLED
        yield from ((one, PINYIN) for one in _by_sound().get(_blurred(piece), "") if _sound(one) == piece)
        return
    if (number := unicodedata.numeric(piece, -1)) in range(10):
        yield from ((_NUMERALS[int(number)], SOUND), (str(int(number)), SOUND))
    if _is_han(piece):
        yield from _homophones(_sound(piece))
    elif not piece.isascii() or piece in "*?_#":
        yield from ((letter, ANY_LETTER) for letter in string.ascii_lowercase)
        if len(spelt := _sound(piece)) == 1 and spelt.isalnum():
            yield spelt, LATIN_SHAPE + 1


def gap_readings(symbol: str) -> dict[str, float]:
    """It parts two words, or is nothing. A currency sign is more often a letter than other symbols are."""
    price = NO_CURRENCY * (unicodedata.category(symbol) == "Sc" and not symbol.isascii())
    return {" ": price, "\0": price + (NO_SPACE if symbol == " " else NO_SYMBOL)}


def is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def is_filler(character: str) -> bool:
    """A stroke or a radical that is no word, or a phonetic sign."""
    return bool(_FILLER.match(character))


def pieces_in(text: str, among: str) -> list[tuple[int, str]]:
    """Where several characters may stand for one: 贝者 for 赌, rn for m and, among Chinese, du for 赌."""
    matches = _pieces(bool(_has_han(among))).find_matches_as_indexes(text, overlapping=True)
    doubled = ((match.start(), match[0]) for match in _DOUBLED.finditer(text))
    return [*((start, text[start:end]) for _, start, end in matches), *doubled]


@cache
def _pieces(chinese: bool) -> AhoCorasick:
    pieces = [form for forms in _LEET.values() for form in forms]
    if chinese:
        pieces += [*_shapes(), *{_sound(one) for group in _by_sound().values() for one in group}]
    return AhoCorasick([piece for piece in pieces if len(piece) > 1])


@cache
def _shapes() -> dict[str, str]:
    lines = TABLE.read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines if "\t" in line)


def everyday_characters() -> str:
    """The 6,763 Chinese characters of GB 2312."""
    pairs = (bytes((row, cell)) for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF))
    return "".join(filter(_is_han, (pair.decode("gb2312", "ignore")[:1] for pair in pairs)))


@cache
def _homophones(sound: str) -> list[tuple[str, float]]:
    near = _by_sound().get(_blurred(sound), "")
    return [(one, SOUND if _sound(one) == sound else NEAR_SOUND) for one in near]


@cache
def _by_sound() -> dict[str, str]:
    groups: dict[str, str] = defaultdict(str)
    for character in everyday_characters():
        groups[_blurred(_sound(character))] += character
    return dict(groups)


@lru_cache(2**15)
def _sound(character: str) -> str:
    return anyascii(character).lower()


def _blurred(syllable: str) -> str:
    return str(_BLURRED.sub("", syllable))
