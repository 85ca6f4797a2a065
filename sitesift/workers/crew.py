"""Runs the workers of one machine as child processes, and replaces any that dies."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from math import inf
from typing import Self

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from sitesift.crawler.capture.scratch import sweep_scratch_folders
from sitesift.db.space import patient
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.models.device import has_driver
from sitesift.settings import CORES_PER_CRAWLER, Settings, cores, memory
from sitesift.workers.analyse import BATCH, run_analyser
from sitesift.workers.child import Child, Post
from sitesift.workers.crawl import CrawlPlan, run_crawler
from sitesift.workers.learn import run_learner
from sitesift.workers.processes import Pulses, release_child, release_orphans

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 10
# A worker that dies this often within five minutes, with no page in hand to blame, is broken.
MAX_IDLE_DEATHS = 4
# Of the machine's memory, for each worker: its own, and that of the workers that it keeps busy.
ANALYSER_BYTES, CRAWLER_BYTES = 3 * 2**30, 8 * 2**30
MAX_ON_GPU = 4


def crawl_posts(settings: Settings, plan: CrawlPlan, pages: float = inf) -> list[Post]:
    """No more than the machine can hold, or the pages keep busy. A user who sets `tabs` gets that many."""
    count = min(cores() / CORES_PER_CRAWLER, memory() / CRAWLER_BYTES, pages / settings.busy_tabs)
    return [Post("crawl", run_crawler, (settings, plan))] * (1 if settings.tabs else max(1, round(count)))


def learn_post(settings: Settings) -> Post:
    return Post("learn", run_learner, (settings,))


def analyse_posts(settings: Settings, run: str | None, pages: float = inf) -> list[Post]:
    """A thread for each core, two to a process, since analysis may cost as much as capture."""
    shares_gpu = settings.device != "cpu" and has_driver()
    count = min(
        cores() / 2, memory() / ANALYSER_BYTES, pages / BATCH["cpu"], MAX_ON_GPU if shares_gpu else 64
    )
    post = Post("analyse", run_analyser, (settings, run, min(cores(), 2)))
    return [post] * (settings.analysers or max(1, int(count)))


class Crew:
    def __init__(self, engine: Engine, posts: Sequence[Post]) -> None:
        self._engine = patient(engine)
        self._children = [Child(post) for post in posts]
        self._idle_deaths: list[float] = []
        self._pulses = Pulses()

    def __enter__(self) -> Self:
        transact(self._engine, release_orphans)
        try:
            for child in self._children:
                child.start()
        except BaseException:
            self._dismiss()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self._drain(interrupted=kind is KeyboardInterrupt)
        finally:
            self._dismiss()

    def watch(self) -> None:
        """Call this often. Raises the error of a worker that cannot go on."""
        transact(self._engine, release_orphans)
        frozen = transact(self._engine, self._pulses.frozen_pids)
        for place, child in enumerate(self._children):
            if child.process.pid in frozen:
                logger.warning("the %s worker has no heartbeat; ending it", child.post.role)
                child.process.kill()
                child.process.join(DRAIN_SECONDS)
            if not child.process.is_alive():
                child.raise_its_error()
                self._bury(child)
                self._children[place] = Child(child.post)
                self._children[place].start()

    def _bury(self, child: Child) -> None:
        role, code, now = child.post.role, child.process.exitcode, time.monotonic()
        if not transact(self._engine, partial(release_child, pid=child.process.pid, blame=True)):
            self._idle_deaths = [at for at in self._idle_deaths if at > now - 300] + [now]
        if len(self._idle_deaths) >= MAX_IDLE_DEATHS:
            raise SitesiftError(f"the {role} worker keeps dying (exit code {code})")
        logger.warning("the %s worker died (exit code %s); starting another", role, code)

    def _drain(self, interrupted: bool) -> None:
        """Lets open visits end, so that no site is visited twice. Analysis can be done again for free."""
        crawlers = [c.process for c in self._children if c.post.role == "crawl" and c.process.is_alive()]
        for process in crawlers:
            process.terminate()
        if interrupted and crawlers:
            logger.warning("finishing the open pages; Ctrl-C again stops at once")
        for process in crawlers:
            process.join(DRAIN_SECONDS)

    def _dismiss(self) -> None:
        started = [child.process for child in self._children if child.process.pid]
        for process in started:
            process.kill()
        for process in started:
            process.join()
        sweep_scratch_folders()
        # One try only: if the database is away, the next command finds these workers dead.
        with suppress(DBAPIError), self._engine.begin() as connection:
            for process in started:
                release_child(connection, process.pid, blame=False)
