"""A table of screenshot, HTML, label and split, as material to learn from. Nothing is fetched."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from sitesift.crawler.archives.saved import PAGE_SUFFIXES
from sitesift.crawler.capture.reading import MAX_HEIGHT, WIDTH
from sitesift.crawler.lists.named import Layout, Record, passed_over, read_named
from sitesift.db.captures import LINES, latest_capture, read_capture
from sitesift.db.engine import open_database
from sitesift.db.enqueue import Order
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.models.families import Member, fingerprint
from sitesift.models.holdout import Page
from sitesift.models.images.files import MAX_PIXELS
from sitesift.models.origin import survey
from sitesift.models.recipes.base import Progress
from sitesift.records import Box, Capture, Label, OcrLine, Picture, State
from sitesift.settings import Settings
from sitesift.textfiles import name_of, open_input, path_in
from sitesift.workers.intake import Intake
from sitesift.workers.label_files import COLUMN_NAMES, label_named
from sitesift.workers.labelling import wish_for
from sitesift.workers.material import Material, counted, domain_of
from sitesift.workers.scan import capture_archives

MAX_ROWS = 100_000
FILES = {"screenshot": ("screenshot", "screenshot path", "image"), "html": ("html", "html path", "html file")}
LAYOUT = Layout(COLUMN_NAMES | FILES | {"split": ("split",)}, ("label", "split"))
UNLABELLED = ("unlabelled", "unlabeled", "pool")
# A recipe makes its own validation split, by family.
TRAIN, TEST = ("train", "validation", "valid", "val", "dev"), "test"
SPLITS = (*TRAIN, TEST, *UNLABELLED)


class _Row(NamedTuple):
    id: int
    where: str
    screenshot: Path | None
    html: Path | None
    label: Label | None
    is_test: bool
    url: str
    group: str | None


class Table(Material):
    """Rendered pages and OCR are kept in the home, for the next run. A page's id is its place in the file."""

    def __init__(self, file: str, settings: Settings, progress: Progress) -> None:
        listed, self.notes = _read_rows(file)
        self._rows = {row.id: row for row in listed}
        self._cache = settings.home / "tables"
        settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        local = settings.model_copy(update={"home": self._cache, "database_url": None, "broker_url": None})
        self._engine = open_database(local)
        self._captures = self._render(local, progress)
        rows = [row for row in self._rows.values() if row.screenshot or row.html in self._captures]
        found = survey([self._member(row) for row in counted("Finding families", rows, progress)])
        tested = {family for row, (family, _) in zip(rows, found, strict=True) if row.is_test}
        self.pages = [
            Page(row.id, family, marks, row.label, row.is_test)
            for row, (family, marks) in zip(rows, found, strict=True)
            if row.is_test or family not in tested
        ]
        if blank := [row.where for row in listed if row.html and row.html not in self._captures]:
            self.notes.append(f"the HTML of {len(blank):,} rows gave no page, first on {blank[0]}")
        if mirrors := len(rows) - len(self.pages):
            self.notes.append(f"{mirrors:,} rows are left out of training: a test row is of their family")

    def capture(self, page: Page) -> Capture:
        row = self._rows[page.id]
        capture = self._rendered(row)
        if row.screenshot:
            screenshot, box = _as_captured(row.screenshot)
            # Nothing says where its pictures are, so all of it is one.
            document = replace(capture.document, pictures=(Picture(box),), font_samples=())
            capture = replace(capture, document=document, screenshot=screenshot)
        stored = self._lines_file(capture)
        lines = LINES.validate_json(stored.read_bytes()) if stored.exists() else None
        return replace(capture, screen_lines=lines, picture_lines=lines if row.screenshot else None)

    def needs_screen_lines(self, page: Page) -> bool:
        return self._rows[page.id].screenshot is not None

    def keep_screen_lines(self, page: Page, lines: Sequence[OcrLine]) -> None:
        stored = self._lines_file(self.capture(page))
        stored.with_suffix(".part").write_bytes(LINES.dump_json(tuple(lines)))
        stored.with_suffix(".part").replace(stored)

    def _lines_file(self, capture: Capture) -> Path:
        return self._cache / f"{hashlib.sha256(capture.screenshot).hexdigest()}.json"

    def _rendered(self, row: _Row) -> Capture:
        url = row.url or next(path for path in (row.html, row.screenshot) if path).as_uri()
        if row.html is None or row.html not in self._captures:
            return Capture(url, State.OK)
        return replace(
            transact(self._engine, partial(read_capture, capture_id=self._captures[row.html])), final_url=url
        )

    def _member(self, row: _Row) -> Member:
        # Without an address, only copies of one file are known to be one site.
        content = next(path for path in (row.screenshot, row.html) if path).read_bytes()
        domain = domain_of(row.url) if row.url else hashlib.sha256(content).hexdigest()
        return Member(domain, row.group, fingerprint(self._rendered(row)))

    def _render(self, settings: Settings, progress: Progress) -> dict[Path, int]:
        """As `scan` does saved pages: each request is answered from the page's folder, or refused."""
        paths = list(dict.fromkeys(row.html for row in self._rows.values() if row.html))
        # A page that was rendered before still awaits analysis, so only those that failed are tried again.
        intake = Intake(self._engine, Order("table", timedelta(0)), settings, waits=False)
        receipts = list(intake.read(list(map(str, paths))))
        for left in capture_archives(self._engine, settings, intake):
            progress("Rendering", len(paths) - left, len(paths))
        found = (
            transact(self._engine, partial(latest_capture, site_id=each.site_id, archive=each.entry.archive))
            for each in receipts
        )
        return {path: capture_id for path, capture_id in zip(paths, found, strict=True) if capture_id}


def _read_rows(file: str) -> tuple[list[_Row], list[str]]:
    """And notes on what was passed over."""
    with open_input(file) as stream:
        records = read_named(stream, name_of(file), LAYOUT, MAX_ROWS)
    rows, faults = [], []
    for place, record in enumerate(records, 1):
        try:
            if not record.skipped:
                rows.append(_row_of(place, record, file))
        except (SitesiftError, OSError, ValueError, Image.DecompressionBombError) as error:
            faults.append(f"{record.where}: {error}")
    refuse_faults(name_of(file), faults)
    return rows, passed_over(records)


def refuse_faults(name: str, faults: Sequence[str]) -> None:
    """A result on part of a data set would mislead."""
    if faults:
        more = f"; and {len(faults) - 3:,} more" if len(faults) > 3 else ""
        raise SitesiftError(f"{name}, {'; '.join(faults[:3])}{more}")


def _row_of(place: int, record: Record, file: str) -> _Row:
    cells = record.cells
    split, label = cells["split"].lower(), label_named(cells["label"])
    if split not in SPLITS:
        raise SitesiftError(f"the split must be train, validation, test or unlabelled, not {split[:40]!r}")
    if split not in UNLABELLED and not label:
        raise SitesiftError(f"{cells['label'][:40]!r} is not one of the labels {', '.join(Label)}")
    screenshot, html = (path_in(file, cells[name]) if cells[name] else None for name in FILES)
    if not (screenshot or html):
        raise SitesiftError("it names neither a screenshot nor an HTML file")
    if html and not (html.name.lower().endswith(PAGE_SUFFIXES) and html.is_file()):
        raise SitesiftError(f"there is no HTML file {cells['html'][:200]!r}")
    if screenshot:
        with Image.open(screenshot) as image:
            if image.width * image.height > MAX_PIXELS:
                raise SitesiftError(f"the screenshot is over {MAX_PIXELS // 10**6} megapixels")
    url = wish_for(cells["url"], None).url
    label = None if split in UNLABELLED else label
    return _Row(
        place,
        record.where,
        screenshot,
        html and html.parent.resolve() / html.name,
        label,
        split == TEST,
        url,
        cells["group"] or None,
    )


def _as_captured(path: Path) -> tuple[bytes, Box]:
    """No wider or taller than the crawler's, and as small."""
    try:
        with Image.open(path) as opened:
            image = opened.convert("RGB")
    except Exception as error:  # Each decoder fails in its own way.
        raise SitesiftError(f"cannot read the screenshot {path}: {error}") from None
    image.thumbnail((WIDTH, image.height))
    box = Box(0, 0, image.width, min(image.height, MAX_HEIGHT))
    image.crop(box).save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return jpeg.getvalue(), box
