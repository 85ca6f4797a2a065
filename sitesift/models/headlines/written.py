"""The model-written headlines and texts, as `plain` text; see docs/starter-texts.md."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sitesift.models.headlines.features import TERMS
from sitesift.models.headlines.letters import MAX_RAW_CHARACTERS, plain
from sitesift.models.training.examples import written_rows
from sitesift.models.vocabulary import FOLDER
from sitesift.records import Subject

TITLE_WEIGHT = 0.3
"""A page's title says less of its subject than a link's text does."""


class Taught(NamedTuple):
    text: str
    label: Subject
    weight: float = 1


def written_headlines() -> list[Taught]:
    return [Taught(text, Subject(label)) for label, text in _entries(TERMS.parent)]


def written_titles() -> list[Taught]:
    rows = (row for _, row in written_rows() if row["label"] in Subject)
    return [Taught(plain(row["title"]), Subject(row["label"]), TITLE_WEIGHT) for row in rows]


@cache
def written_prose() -> tuple[str, ...]:
    """To learn spelling from. Each term stands twice, so that it counts as more than chance."""
    terms = (f"{term} {term}" for folder in (FOLDER, TERMS) for _, term in _entries(folder))
    return tuple(
        plain(text, MAX_RAW_CHARACTERS) for text in (*terms, *(r["body"] for _, r in written_rows()))
    )


def _entries(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.glob("*.toml")):
        for key, texts in tomllib.loads(path.read_text(encoding="utf-8")).items():
            yield from ((key, plain(text)) for text in texts)
