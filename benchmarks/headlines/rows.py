"""Reads the corpus for the headline model: the labelled headlines, and the pages' other links and text."""

import argparse
import csv
from dataclasses import dataclass
from pathlib import Path

from lxml import etree, html
from warcio import ArchiveIterator

from sitesift.models.headlines.letters import MAX_RAW_CHARACTERS, plain

Row = dict[str, str]


@dataclass(frozen=True)
class Page:
    group: str
    clean: bool
    """Normal, and not tampered with."""
    links: list[str]
    lines: list[str]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the corpus folder")
    return parser


def rows_of(data: Path, name: str) -> list[Row]:
    rows: list[Row] = []
    for path in sorted(data.glob(f"{name}/*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            rows += csv.DictReader(file)
    if not rows:
        raise SystemExit(f"{data} is not the corpus: it has no {name}")
    return rows


def pages_of(data: Path) -> list[Page]:
    """As `plain` text, from the saved HTML with no browser."""
    rows = {row["url"]: row for row in rows_of(data, "pages")}
    pages = [
        Page(r["group"], False, [], [plain(r["text"], MAX_RAW_CHARACTERS)]) for r in rows_of(data, "texts")
    ]
    for path in sorted(data.glob("pages/*.warc.gz")):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                row = rows[record.rec_headers["WARC-Target-URI"]]
                charset = record.http_headers["Content-Type"].partition("charset=")[2] or "utf-8"
                content = record.content_stream().read().decode(charset, "replace").encode()
                tree = html.fromstring(content, parser=html.HTMLParser(encoding="utf-8"))
                etree.strip_elements(tree, "script", "style", with_tail=False)
                links = [plain(link.text_content()) for link in tree.iter("a")]
                clean = (row["label"], row["tampered"]) == ("normal", "no")
                lines = [plain(line, MAX_RAW_CHARACTERS) for line in set(tree.itertext())]
                pages.append(Page(row["group"], clean, links, lines))
    return pages
