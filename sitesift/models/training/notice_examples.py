"""What the notice head learns from: notices and sites, and each of them dressed up as the other."""

import random
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import regex

from sitesift.models.passages import size_of
from sitesift.models.states import WORDS
from sitesift.models.training.examples import Origin, read_table, written_rows
from sitesift.models.training.fitting import fold_of
from sitesift.models.vocabulary import FOLDER
from sitesift.records import Document

WRITTEN_NOTICES = WORDS / "examples.tsv"
SITE = "site"
LOOK_ALIKE_WEIGHT = 3
# A site of this many words has a subject of its own, whatever sentence it quotes.
MIN_QUOTING_SIZE, MAX_QUOTED_SHARE = 25, 0.35
QUOTING_SHARE, SHORTENED_SHARE = 0.3, 0.2
NAME_PARTS = ("bet", "casino", "poker", "slot", "lucky", "xxx", "win", "shop", "north", "blue", "88", "hub")
FOOTERS = (
    "Copyright 2025. All rights reserved. Privacy Policy",
    "Home About Contact Terms Help",
    "ID: 8c1f27be90a4 IP: 203.0.113.54 2025-03-14 09:26:53 UTC",
    "English Español Deutsch Français 中文",
    "support@mail.example +1 555 0100",
)
OPERATORS_TITLES = (
    "Online Casino and Slots",
    "Sports Betting, Live Odds, Poker",
    "Play with a Welcome Bonus",
)
OPERATORS_FOOTER = (
    "Licensed and regulated by the Gaming Authority. 18+. Gambling can be addictive, play responsibly."
)

_sentences = regex.compile(r"(?<=[.!?])\s+|(?<=[。！？])").split


@dataclass(frozen=True)
class NoticeExample:
    document: Document
    kind: str
    """One of states.KINDS, or SITE."""
    group: str
    language: str
    origin: Origin = Origin.WRITTEN
    weight: float = 1

    def saying(self, title: str, *body: str) -> NoticeExample:
        document = Document(title, visible_text=" ".join(filter(None, body)))
        return replace(self, document=document, origin=Origin.COMPOSED, weight=self.weight / 2)


def read_notices(path: Path) -> list[NoticeExample]:
    return [_written(row["language"], row["kind"], row) for row in read_table(path)]


def with_written(real: Sequence[NoticeExample]) -> list[NoticeExample]:
    """The real examples first."""
    ordinary: list[NoticeExample] = []
    hard = read_notices(WRITTEN_NOTICES)
    for language, row in written_rows():
        one = _written(language, row["kind"] if row["label"] == "nocontent" else SITE, row)
        (hard if one.kind != SITE or row["kind"] == "plain" else ordinary).append(one)
    hard = [replace(one, weight=LOOK_ALIKE_WEIGHT) if one.kind == SITE else one for one in hard]
    # The parts of a page come from one fold, so that no row leaks across folds.
    shelves = defaultdict(list)
    for one in hard:
        shelves[one.language, fold_of(one.group)].append(one)
    examples = [*real, *ordinary, *hard]
    for one in hard:
        dice, fold = random.Random(one.document.visible_text), fold_of(one.group)
        examples += _dressed(one, dice)
        examples += _lengthened(one, shelves[dice.choice(("en", one.language, one.language)), fold], dice)
    for one in (*real, *ordinary):
        notices = [other for other in shelves[one.language, fold_of(one.group)] if other.kind != SITE]
        if one.kind == SITE and notices:
            dice = random.Random(one.document.visible_text)
            examples += _like_a_notice(one, dice.choice(notices), dice)
    return examples


def _written(language: str, kind: str, row: dict[str, str]) -> NoticeExample:
    document = Document(row["title"], visible_text=row["body"])
    return NoticeExample(document, kind, row["title"] + row["body"], language)


def _dressed(one: NoticeExample, dice: random.Random) -> Iterator[NoticeExample]:
    """With what real pages have around their message."""
    title, body = one.document.title, one.document.visible_text
    name = "".join(dice.sample(NAME_PARTS, 2)) + dice.choice((".com", ".net", ".org", ""))
    yield one.saying("", title, body)
    yield one.saying(dice.choice((name, title)), title, body, dice.choice((name, "")), dice.choice(FOOTERS))
    if one.kind in ("parked", "blocked"):  # Advertisements, or the categories that are forbidden.
        terms = _subject_terms(one.language)
        listed = " ".join(dice.sample(terms, dice.randint(2, 10 if one.kind == "parked" else 4)))
        yield one.saying(name, *dice.sample((listed, f"{title} {body}"), 2))
    if one.kind in ("blocked", "challenge") and dice.random() < 0.3:  # An operator's own notice.
        yield one.saying(f"{name} {dice.choice(OPERATORS_TITLES)}", title, body, OPERATORS_FOOTER)


def _lengthened(
    one: NoticeExample, shelf: Sequence[NoticeExample], dice: random.Random
) -> Iterator[NoticeExample]:
    """A notice may go on at length, or say it all again in English."""
    others = [other.document.visible_text for other in shelf if other.kind == one.kind and other is not one]
    if others and dice.random() < 0.6:
        more = dice.sample(others, min(dice.randint(1, 5), len(others)))
        yield one.saying(one.document.title, one.document.visible_text, *more)


def _like_a_notice(
    site: NoticeExample, notice: NoticeExample, dice: random.Random
) -> Iterator[NoticeExample]:
    """With a notice's sentence in it, as in a form's small print; or as short as a notice."""
    title, body = site.document.title, site.document.visible_text
    quoted, size = dice.choice(_sentences(notice.document.visible_text)), size_of(f"{title} {body}")
    if size >= max(MIN_QUOTING_SIZE, size_of(quoted) / MAX_QUOTED_SHARE) and dice.random() < QUOTING_SHARE:
        cut = dice.choice(
            (0 if title else len(body), len(body), body.find(" ", dice.randrange(len(body) + 1)) + 1)
        )
        yield site.saying(title, body[:cut], quoted, body[cut:])
    if site.origin is not Origin.WRITTEN and size > 2 * MIN_QUOTING_SIZE and dice.random() < SHORTENED_SHARE:
        yield site.saying(title, body[: dice.randint(60, 200)])


@cache
def _subject_terms(language: str) -> list[str]:
    path = FOLDER / f"{language}.toml"
    terms = tomllib.loads((path if path.exists() else FOLDER / "en.toml").read_text(encoding="utf-8"))
    return [term.rstrip("*") for term in (*terms["gambling"][:40], *terms["general"])]
