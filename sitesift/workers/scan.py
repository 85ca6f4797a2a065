"""One scan: the pages that it was asked for, the workers that see them through, and their rows."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import Engine

from sitesift.db import runs
from sitesift.db.enqueue import Order
from sitesift.db.tallies import Stage
from sitesift.settings import Settings
from sitesift.workers.crawl import CrawlPlan, route_of
from sitesift.workers.crew import Crew, Post, analyse_posts, crawl_post
from sitesift.workers.intake import Intake, Receipt
from sitesift.workers.shift import transact

POLL_SECONDS = 0.1
CHUNK = 1000


class Scan:
    def __init__(self, engine: Engine, settings: Settings, order: Order) -> None:
        self.pages: list[runs.Page] = []
        self._engine, self._settings = engine, settings
        self._intake = Intake(engine, replace(order, route=route_of(settings)), settings, waits=True)
        self._run = self._intake.run

    def queue(self, arguments: Sequence[str]) -> Iterator[Receipt]:
        for receipt in self._intake.read(arguments):
            if receipt.site_id is not None:
                self.pages.append((receipt.site_id, receipt.entry.archive))
            yield receipt

    def work(self) -> Generator[int, None, None]:
        """Yields the number of pages left, until there are none."""
        while left := self._left() or self._take_back():
            yield sum(left.values())
            with Crew(self._engine, self._posts(left)) as crew:
                yield from (sum(left.values()) for left in _follow(self._engine, self._run, crew))

    def rows(self) -> Iterator[dict[str, Any]]:
        for pages in self._chunks():
            yield from transact(self._engine, partial(runs.rows_of, pages=pages))

    def _posts(self, left: dict[Stage, int]) -> list[Post]:
        # The models take longest to load, so they start first.
        posts = analyse_posts(self._settings, self._run)
        if left.keys() != {Stage.ANALYSE}:
            plan = CrawlPlan(self._run, self._intake.archives, live=Stage.CAPTURE in left)
            posts.append(crawl_post(self._settings, plan))
        return posts

    def _left(self) -> dict[Stage, int]:
        return transact(self._engine, partial(runs.jobs_left, run=self._run))

    def _take_back(self) -> dict[Stage, int]:
        while sum(
            transact(self._engine, partial(runs.take_back, pages=p, run=self._run)) for p in self._chunks()
        ):
            if left := self._left():
                return left
        return {}

    def _chunks(self) -> Iterator[list[runs.Page]]:
        return (self.pages[start : start + CHUNK] for start in range(0, len(self.pages), CHUNK))


def capture_archives(engine: Engine, settings: Settings, intake: Intake) -> Generator[int, None, None]:
    """Leaves the analysis to the workers. Yields the number of pages left."""
    plan = CrawlPlan(intake.run, intake.archives, live=False, max_backlog=None)
    with Crew(engine, [crawl_post(settings, plan)]) as crew:
        for left in _follow(engine, intake.run, crew):
            if Stage.REPLAY not in left:
                return
            yield left[Stage.REPLAY]


def _follow(engine: Engine, run: str, crew: Crew) -> Iterator[dict[Stage, int]]:
    """Yields the jobs left at each stage, and keeps the crew whole, until the run has none."""
    while left := transact(engine, partial(runs.jobs_left, run=run)):
        yield left
        crew.watch()
        # Counting takes longer in a long queue, where it also matters less.
        time.sleep(min(POLL_SECONDS + sum(left.values()) / 50_000, 5))
