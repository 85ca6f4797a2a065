"""The pages that a model learns from or is tested on. Only those in use are held in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from typing import TYPE_CHECKING

from sqlalchemy import Engine

from sitesift.crawler.archives.saved import HOST as SAVED_PAGES
from sitesift.crawler.urls import host_of, site_of
from sitesift.db import lessons
from sitesift.db.captures import read_capture
from sitesift.db.transactions import transact
from sitesift.db.verdicts import store_screen_lines
from sitesift.exports.names import is_same_site
from sitesift.models.families import Member, fingerprint
from sitesift.models.holdout import Page
from sitesift.models.origin import survey
from sitesift.models.pictures import Screenshot
from sitesift.models.recipes.base import Progress
from sitesift.records import Capture, Label, OcrLine, Sample, Verdict

if TYPE_CHECKING:
    from sitesift.models.analyser import Analyser
    from sitesift.models.pretrained import Pretrained

BATCH = 16


def counted[T](doing: str, items: Sequence[T], progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(doing, done, len(items))
        yield item


def domain_of(url: str) -> str:
    """Saved pages have none, so each is its own."""
    host = host_of(url)
    return url if host in ("", SAVED_PAGES) else site_of(host)


def _speaks_of_another_site(page: lessons.StoredPage) -> bool:
    """A hijacked site is normal, but the casino that it redirects to, which is what was captured, is not."""
    return page.label is Label.NORMAL and not is_same_site(host_of(page.url), host_of(page.final_url))


class Material(ABC):
    pages: list[Page]
    notes: list[str]
    """What was left out, and why."""

    @abstractmethod
    def capture(self, page: Page) -> Capture: ...

    @abstractmethod
    def keep_screen_lines(self, page: Page, lines: Sequence[OcrLine]) -> None: ...

    def needs_screen_lines(self, page: Page) -> bool:
        """Whatever the recipe."""
        return False

    def sample(self, page: Page, pretrained: Pretrained, *, whole_screen: bool) -> Sample:
        capture = self.capture(page)
        if capture.screen_lines is None and (whole_screen or self.needs_screen_lines(page)):
            lines = (
                pretrained.ocr.read(Screenshot(capture).whole(), every_line=True)
                if capture.screenshot
                else []
            )
            self.keep_screen_lines(page, lines)
            capture = self.capture(page)
        return Sample(page.id, capture, page.family, page.label)

    def judge(
        self, pages: Sequence[Page], analyser: Analyser, pretrained: Pretrained, progress: Progress
    ) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for start in range(0, len(pages), BATCH):
            progress(f"Testing {analyser.version}", start, len(pages))
            captures = [
                self.sample(page, pretrained, whole_screen=analyser.reads_whole_screen).capture
                for page in pages[start : start + BATCH]
            ]
            verdicts += (replace(verdict, ocr=(), screen_lines=None) for verdict in analyser.judge(captures))
        return verdicts


class Crawl(Material):
    """Every labelled site, and a sample of `pool` unlabelled ones. A page's id is that of its site."""

    def __init__(self, engine: Engine, progress: Progress, pool: int = 0, seed: int = 0) -> None:
        self._engine = engine
        stored, unusable = transact(engine, lessons.labelled_pages)
        waiting = f"{unusable:,} label{'s have' if unusable > 1 else ' has'} no usable page yet"
        self.notes = [f"{waiting}: not scanned, never ok, cloaked, or purged"] if unusable else []
        if elsewhere := sum(map(_speaks_of_another_site, stored)):
            self.notes.append(f"Left out, as labelled normal but leading to another site: {elsewhere:,}")
            stored = list(filterfalse(_speaks_of_another_site, stored))
        if pool:
            stored += transact(engine, partial(lessons.sample_pool, size=pool, seed=seed))
        self._captures = {page.site_id: page.capture_id for page in stored}
        found = survey([self._member(page) for page in counted("Finding families", stored, progress)])
        self.pages = [
            Page(page.site_id, family, marks, page.label, page.frozen)
            for page, (family, marks) in zip(stored, found, strict=True)
        ]

    def capture(self, page: Page) -> Capture:
        return transact(self._engine, partial(read_capture, capture_id=self._captures[page.id]))

    def keep_screen_lines(self, page: Page, lines: Sequence[OcrLine]) -> None:
        transact(self._engine, partial(store_screen_lines, capture_id=self._captures[page.id], lines=lines))

    def _member(self, page: lessons.StoredPage) -> Member:
        capture = transact(self._engine, partial(read_capture, capture_id=page.capture_id, screenshot=False))
        return Member(domain_of(capture.final_url), page.group, fingerprint(capture))
