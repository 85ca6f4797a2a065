"""Labelled examples, real and model-written."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from PIL import Image

from sitesift.records import Document, Label

WRITTEN_TEXTS = Path(__file__).parents[1] / "starter" / "texts"


class Origin(Enum):
    PAGE = auto()
    TEXT = auto()
    """The text of a real page, without its structure."""
    SNIPPET = auto()
    """A real link text, or the words on a real picture."""
    WRITTEN = auto()
    COMPOSED = auto()


@dataclass(frozen=True)
class Example:
    document: Document
    label: Label
    group: str
    """Its site family. A family is never on both sides of a split."""
    language: str
    origin: Origin
    tampered: bool = False


@dataclass(frozen=True, eq=False)
class PictureExample:
    image: Image.Image
    gambling: bool
    group: str
    language: str


def written_rows() -> Iterator[tuple[str, dict[str, str]]]:
    """The language and the fields of each model-written row."""
    for path in sorted(WRITTEN_TEXTS.glob("*.tsv")):
        yield from ((path.stem, row) for row in read_table(path))


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def written_examples() -> list[Example]:
    return [
        Example(
            Document(row["title"], visible_text=row["body"]),
            Label(row["label"]),
            row["title"],
            language,
            Origin.WRITTEN,
        )
        for language, row in written_rows()
        if row["label"] != "nocontent"
    ]
