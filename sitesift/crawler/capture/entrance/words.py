"""What the text of a gate is about, and which labels let a visitor in."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

MAX_LABEL = 80
AGE = re.compile(r"(?<![\d.,])(?:1[89]|2[01])(?!\d)( ?\+)?")
UNDER_AGE = re.compile(r"<\s?\d|-\d|\d-(?!\w)")
UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
# Some "gates" are a way to sign a visitor up to a charge on the phone bill.
PRICE = re.compile(
    r"[$€£₽₺₫฿₩¥₹] ?\d|\d ?(?:[$€£₽₺₫฿₩¥₹元円원]|(?:usd|eur|euros?|rub|руб|zł)\b)|"
    r"\b(?:rp|usd|eur|rm)\.? ?\d",
    re.I,
)
ACCOUNT = re.compile(
    r"log.?[io]n|sign.?(?:in|up)|regist|subscri|checkout|billing|\bpay|download|delete", re.I
)
# Turkish has four kinds of i, which capitals mix up.
ALIKE = {"\u0131": "i", "\u0307": "", "\u2019": "'"}


def topic_of(text: str) -> str | None:
    return next((key for key in ("age", "cookies") if _mentions(text, key)), None)


def says_yes(label: str, topic: str) -> bool:
    """It must be made of known words alone, so that no refusal passes, in whatever language."""
    if len(label) > MAX_LABEL or UNDER_AGE.search(label):
        return False
    words = "".join(
        " " if unicodedata.category(letter)[0] in "PS" and letter not in "#+'" else letter
        for letter in _plain(label)
    )
    words = " ".join(words.split())
    wanted = _pattern("accept", "yes") if topic == "age" else _pattern("accept")
    return bool(wanted.search(words)) and not _pattern("accept", "yes", "filler").sub("", words).strip("#+ ")


def states_an_age(label: str) -> bool:
    """As "I am over 18" does, and a menu's "18+" does not."""
    return bool(AGE.search(label)) and any(map(str.isalpha, label))


def invites_to_join(label: str) -> bool:
    return _mentions(label, "joining")


def offers_a_deal(text: str) -> bool:
    return bool(PRICE.search(text)) or _mentions(text, "deals")


def _mentions(text: str, key: str) -> bool:
    plain = _plain(text)
    return any(term in plain for term in _terms(key))


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    for letter, usual in ALIKE.items():
        folded = folded.replace(letter, usual)
    return " ".join(AGE.sub(lambda age: " # + " if age[1] else " # ", folded).split())


@cache
def _languages() -> list[dict[str, str]]:
    return list(tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8")).values())


@cache
def _terms(key: str) -> tuple[str, ...]:
    terms = (term for each in _languages() for term in each.get(key, "").split("|") if term)
    return tuple({_plain(term.replace("#", "18")) for term in terms})


@cache
def _pattern(*keys: str) -> re.Pattern[str]:
    terms = sorted((term for key in keys for term in _terms(key)), key=len, reverse=True)
    return re.compile(
        "|".join(
            re.escape(term) if UNSPACED.search(term) else rf"(?<!\S){re.escape(term)}(?!\S)" for term in terms
        )
    )
