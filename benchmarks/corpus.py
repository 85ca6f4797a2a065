"""Reads the corpus folder as training examples."""

import argparse
import csv
import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from platformdirs import user_cache_path
from sqlalchemy import select

from benchmarks.running import require_offline, run_sitesift
from sitesift.crawler.urls import parse_address
from sitesift.db.captures import read_capture
from sitesift.db.engine import open_database
from sitesift.db.tables import captures, sites
from sitesift.models.training.examples import Example, Origin, PictureExample
from sitesift.models.training.notice_examples import SITE, NoticeExample
from sitesift.records import Capture, Document, Label
from sitesift.settings import Settings

Row = dict[str, str]
LABELS = set(Label)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the corpus folder")
    cache = user_cache_path("sitesift") / "corpus"
    parser.add_argument(
        "--cache", type=Path, default=cache, help="keeps the rendered pages; delete it to render anew"
    )
    return parser


@dataclass(frozen=True)
class Corpus:
    folder: Path
    pages: list[Row]
    documents: dict[str, Document]
    """By URL."""
    texts: list[Row]
    headlines: list[Row]
    pictures: list[Row]

    @property
    def warcs(self) -> list[Path]:
        return sorted(self.folder.glob("pages/*.warc.gz"))

    def examples(self, keep: Callable[[Row], bool]) -> list[Example]:
        def example(row: Row, document: Document, origin: Origin) -> Example:
            return Example(
                document, Label(row["label"]), row["group"], row["lang"], origin, row.get("tampered") == "yes"
            )

        pages = [
            example(row, self.documents[row["url"]], Origin.PAGE)
            for row in self.pages
            if keep(row) and row["url"] in self.documents
        ]
        return pages + [
            example(row, Document(visible_text=row["text"]), origin)
            for rows, origin in ((self.texts, Origin.TEXT), (self.headlines, Origin.SNIPPET))
            for row in rows
            if row["label"] in LABELS and keep(row)
        ]

    def notice_examples(self, keep: Callable[[Row], bool]) -> list[NoticeExample]:
        """The pages and the texts, each as a site or as its kind of notice."""
        examples = (one for one in self.examples(keep) if one.origin is not Origin.SNIPPET)
        notices = (row for row in self.texts if row["label"] == "nocontent" and keep(row))
        return [NoticeExample(e.document, SITE, e.group, e.language, e.origin) for e in examples] + [
            NoticeExample(Document(visible_text=r["text"]), r["note"], r["group"], r["lang"], Origin.TEXT)
            for r in notices
        ]

    def picture_examples(self, keep: Callable[[Row], bool]) -> list[PictureExample]:
        return [
            PictureExample(
                Image.open(row["path"]).convert("RGB"), row["label"] == "gambling", row["group"], row["lang"]
            )
            for row in self.pictures
            if keep(row)
        ]


def load_corpus(folder: Path, cache: Path) -> Corpus:
    require_offline()
    if not (folder / "pages").is_dir():
        raise SystemExit(f"{folder} is not the corpus: it has no pages folder")
    pages = [row | {"url": parse_address(row["url"]).url} for row in read_rows(folder, "pages")]
    # Spam other than gambling is neither a casino's banner nor an ordinary picture.
    pictures = [
        row | {"path": str(folder / name / row["file"]), "lang": language}
        for name, language in (("banners", "id"), ("screenshots", "en"), ("spam", "en"))
        for row in read_rows(folder, name)
        if row["label"] != "spam"
    ]
    return Corpus(
        folder,
        pages,
        {url: capture.document for url, capture in render(folder / "pages", cache).items()},
        read_rows(folder, "texts"),
        read_rows(folder, "headlines"),
        pictures,
    )


def read_rows(folder: Path, name: str) -> list[Row]:
    rows: list[Row] = []
    for path in sorted(folder.glob(f"{name}/*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            rows += csv.DictReader(file)
    return rows


@functools.cache
def render(folder: Path, cache: Path) -> dict[str, Capture]:
    """By URL. `queue` captures archives, needs no model, and does not repeat what it has done."""
    run_sitesift("queue", folder, home=cache)
    with open_database(Settings(home=cache)).connect() as connection:
        stored = select(sites.c.url, captures.c.id).join(captures).where(captures.c.document.is_not(None))
        return {row.url: read_capture(connection, row.id) for row in connection.execute(stored).all()}
