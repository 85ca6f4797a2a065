"""One scan: the pages that it was asked for, the workers that see them through, and their rows."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from sqlalchemy import Engine

from sitesift.db import runs
from sitesift.db.enqueue import Order
from sitesift.db.results import rows_of
from sitesift.db.roster import live_roles
from sitesift.db.status import PAUSED, causes_of_pauses
from sitesift.db.tallies import Stage
from sitesift.db.transactions import transact
from sitesift.settings import Settings
from sitesift.workers.child import Post
from sitesift.workers.crawl import CrawlPlan, route_of
from sitesift.workers.crew import Crew, analyse_posts, crawl_posts
from sitesift.workers.discovery import Found, discover
from sitesift.workers.duty import in_cluster
from sitesift.workers.intake import Intake, Receipt

logger = logging.getLogger(__name__)

ROLE_FOR = {Stage.CAPTURE: "crawl", Stage.ANALYSE: "analyse"}
POLL_SECONDS = 0.1
CHUNK = 1000


class Scan:
    def __init__(self, engine: Engine, settings: Settings, order: Order) -> None:
        self.pages: list[runs.Page] = []
        """Those that were listed, then those that were discovered."""
        self.links: Counter[str] = Counter()
        """What became of the links that discovery met."""
        self._engine, self._settings, self._discovers = engine, settings, bool(order.discover)
        self._clustered = in_cluster(settings)
        route = None if self._clustered else route_of(settings)
        self._intake = Intake(engine, replace(order, route=route), settings, waits=True)
        self._said_missing: set[str] = set()
        self._pauses: list[str] = []
        self._run = self._intake.run
        self._finished = 0
        """The pages before this place are known to have their results."""

    def queue(self, arguments: Sequence[str]) -> Iterator[Receipt]:
        for receipt in self._intake.read(arguments):
            if receipt.site_id is not None:
                self.pages.append((receipt.site_id, receipt.entry.archive))
            yield receipt

    def work(self) -> Generator[int]:
        """Yields the number of pages left, until there are none."""
        while left := self._left():
            yield sum(left.values())
            stages = {Stage.ANALYSE, *left, *([Stage.CAPTURE] if self._discovers else [])}
            with Crew(self._engine, self._posts(stages)) as crew:
                for left in _follow(crew, self._left):
                    if not stages.issuperset(left):
                        break  # Jobs taken back from another scan need a worker that this crew lacks.
                    if self._clustered:
                        self._say_who_is_missing(left)
                        self._say_who_has_paused()
                    yield sum(left.values())

    def rows(self) -> Iterator[dict[str, Any]]:
        for start in range(0, len(self.pages), CHUNK):
            yield from transact(self._engine, partial(rows_of, pages=self.pages[start : start + CHUNK]))

    def _posts(self, stages: set[Stage]) -> list[Post]:
        pages = inf if self._discovers else len(self.pages)
        if self._clustered:
            plan = CrawlPlan(self._run, self._intake.archives, live=False)
            return crawl_posts(self._settings, plan, pages) if Stage.REPLAY in stages else []
        # The models take longest to load, so they start first.
        posts = analyse_posts(self._settings, self._run, pages)
        if stages != {Stage.ANALYSE}:
            plan = CrawlPlan(self._run, self._intake.archives, live=Stage.CAPTURE in stages)
            posts += crawl_posts(self._settings, plan, pages)
        return posts

    def _say_who_is_missing(self, left: dict[Stage, int]) -> None:
        live = transact(self._engine, live_roles)
        missing = {role for stage, role in ROLE_FOR.items() if stage in left and not live[role]}
        for role in sorted(missing - self._said_missing):
            logger.warning("waiting: the cluster has no live %s worker; `sitesift worker` starts one", role)
        self._said_missing |= missing

    def _say_who_has_paused(self) -> None:
        before, self._pauses = self._pauses, transact(self._engine, causes_of_pauses)
        if self._pauses and not before:
            logger.warning("a worker of the cluster has %s%s", PAUSED, self._pauses[0])

    def _left(self) -> dict[Stage, int]:
        while True:
            left = self._jobs_left()
            # After the count, so that no page can end unseen between the two.
            found = discover(self._engine, self._run) if self._discovers else Found()
            self.pages += found.pages
            self.links += found.links
            if left or not found.pages:
                return left

    def _jobs_left(self) -> dict[Stage, int]:
        """Scans that want the same pages pass the jobs to and fro, and the workers of both do them."""
        left = transact(self._engine, partial(runs.jobs_left, run=self._run))
        while not left and (pages := self.pages[self._finished : self._finished + CHUNK]):
            left = transact(self._engine, partial(runs.take_back, pages=pages, run=self._run))
            if not left:
                self._finished += len(pages)
        return left


def capture_archives(engine: Engine, settings: Settings, intake: Intake) -> Generator[int]:
    """Leaves the analysis to the workers. Yields the number of pages left."""
    plan = CrawlPlan(intake.run, intake.archives, live=False, keeps_pace=False)

    def to_replay() -> dict[Stage, int]:
        left = transact(engine, partial(runs.jobs_left, run=intake.run))
        return left if Stage.REPLAY in left else {}

    if waiting := to_replay():
        with Crew(engine, crawl_posts(settings, plan, waiting[Stage.REPLAY])) as crew:
            yield from (left[Stage.REPLAY] for left in _follow(crew, to_replay))


def analyse_run(engine: Engine, settings: Settings, run: str) -> Generator[int]:
    """For jobs that need no crawler. Yields the number of pages left."""
    with Crew(engine, analyse_posts(settings, run)) as crew:
        for left in _follow(crew, lambda: transact(engine, partial(runs.jobs_left, run=run))):
            yield sum(left.values())


def _follow(crew: Crew, count_jobs: Callable[[], dict[Stage, int]]) -> Iterator[dict[Stage, int]]:
    """Yields the jobs left at each stage, and keeps the crew whole, until there are none."""
    while left := count_jobs():
        yield left
        crew.watch()
        # Only the end must be noticed at once, and counting takes longer in a long queue.
        pages = sum(left.values())
        time.sleep(min(POLL_SECONDS * pages, 1 + pages / 50_000, 5))
