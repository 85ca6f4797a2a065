"""The capture stage: feeds the spider from the queue, and stores what it brings back."""

import hashlib
import logging
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from cachetools.func import ttl_cache

from sitesift.crawler.archives.recorded import Archive
from sitesift.crawler.capture.scratch import scratch_folder
from sitesift.crawler.shortage import shortage, take_all_descriptors
from sitesift.db.backlog import analysis_is_behind
from sitesift.db.captures import store_capture
from sitesift.db.engine import engine_for
from sitesift.db.leases import MAX_CRASHES, give_back
from sitesift.db.outages import latest_answers, pages_to_visit
from sitesift.db.pacing import hasten
from sitesift.db.status import PAUSED
from sitesift.db.tallies import Stage
from sitesift.db.transactions import transact
from sitesift.logs import log_event
from sitesift.records import Capture, Job, State
from sitesift.settings import Settings
from sitesift.workers.pause import PAUSE_SECONDS, Pause
from sitesift.workers.shift import MAX_HOLD_SECONDS, Shift

logger = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 2
MAX_REST_SECONDS = 1


@dataclass(frozen=True)
class CrawlPlan:
    run: str | None = None
    """Take only the jobs of this scan."""
    archives: Mapping[str, Archive] = field(default_factory=dict)
    live: bool = True
    keeps_pace: bool = True
    """Pause while analysis is behind."""


def route_of(settings: Settings) -> str:
    """Changes with the settings that can turn a failed visit into a good one."""
    # The digest is stored, so the proxy's password stays out of it.
    proxy = settings.proxy and settings.proxy.get_secret_value().rpartition("://")[2].rpartition("@")[2]
    parts = (
        sorted(map(str, settings.allow_address)),
        settings.resolver,
        proxy,
        settings.robots,
        settings.deadline,
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class QueueFeed:
    def __init__(
        self, shift: Shift, plan: CrawlPlan, settings: Settings, stopping: Callable[[], bool]
    ) -> None:
        self.stopping, self.is_awaited = stopping, plan.run is not None
        self._route = route_of(settings)
        self._count = ttl_cache(ttl=PAUSE_SECONDS)(
            lambda: transact(shift.engine, partial(pages_to_visit, run=plan.run))
        )
        self._shift, self._plan, self._settings = shift, plan, settings
        self._pause, self._resting_until = Pause(), 0.0
        self._busy_at = time.monotonic()

    def take(self, count: int) -> list[Job]:
        now = time.monotonic()
        if now < self._resting_until or self.is_paused():
            return []
        if jobs := self._claim(count):
            self._busy_at = now
        # Fifty idle crawlers would otherwise ask 500 times a second.
        self._resting_until = now + min((now - self._busy_at) / 10, MAX_REST_SECONDS)
        return jobs

    def is_paused(self) -> bool:
        if not self._pause.holds and (lack := shortage()):
            self._wait_for(lack)
        return self._pause.holds

    def _claim(self, count: int) -> list[Job]:
        if self._analysis_is_behind():
            self._shift.note = "waiting for analysis to catch up"
            return []
        if self._shift.is_idle:
            self._pause.end(quiet_for=PAUSE_SECONDS)  # Other crawlers have taken the work.
        self._shift.note = PAUSED + cause if (cause := self._pause.cause) else ""
        jobs = self._shift.claim(Stage.REPLAY, count) if self._plan.archives else []
        if self._plan.live and len(jobs) < count:
            jobs += self._shift.claim(Stage.CAPTURE, count - len(jobs), self._settings.host_delay)
        for job in jobs:
            if job.crashes > MAX_CRASHES:
                note = f"set aside: the crawler or its browser died {job.crashes} times on this page"
                self.captured(job, Capture(job.url, State.CRASHED, (note,)))
        # Or a site could escape its label by filling the browser's memory.
        return [replace(job, scripts=job.crashes < MAX_CRASHES) for job in jobs if job.crashes <= MAX_CRASHES]

    def captured(self, job: Job, capture: Capture) -> None:
        self._pause.end()
        # A timeout costs a whole deadline, so it gets one more try at most.
        retries = min(self._settings.retries, 1) if capture.state is State.TIMEOUT else self._settings.retries
        if capture.passing and job.failures < retries:
            delay = FIRST_RETRY_SECONDS * 3**job.failures * random.uniform(1, 1.3)
            self._shift.settle([job], lambda connection: give_back(connection, job, delay, failed=True))
            log_event("retrying", url=job.url, state=capture.state, seconds=round(delay, 1))
        else:
            self._shift.settle([job], lambda connection: store_capture(connection, job, capture, self._route))
            log_event("captured", url=job.url, state=capture.state)

    def crashed(self, job: Job, cause: str) -> None:
        blame = not self.stopping()  # A signal to the whole process group ends the browser too.
        if blame:
            logger.warning("the visit to %s was broken off: %s", job.url[:200], cause)
        self._shift.settle([job], lambda connection: give_back(connection, job, 0, crashed=blame))

    def postponed(self, job: Job, cause: str) -> None:
        """With no cause, the fault has cleared since."""
        if cause:
            self._wait_for(cause)
        delay = PAUSE_SECONDS if cause else 0
        self._shift.settle([job], lambda connection: give_back(connection, job, delay), done=False)

    def latest_answers(self) -> list[tuple[str, str]]:
        return transact(self._shift.engine, partial(latest_answers, route=self._route))

    def pages_to_visit(self) -> int:
        return self._count()

    def _wait_for(self, cause: str) -> None:
        self._pause.begin(cause)
        self._shift.note = PAUSED + cause

    def _analysis_is_behind(self) -> bool:
        return self._plan.keeps_pace and transact(
            self._shift.engine, lambda connection: analysis_is_behind(connection, self._plan.run)
        )


def run_crawler(stopping: Callable[[], bool], settings: Settings, plan: CrawlPlan) -> None:
    from sitesift.crawler.spider import VISITS_PER_TAB, crawl  # Only the crawler's process needs Scrapy.

    take_all_descriptors()
    max_hold = MAX_HOLD_SECONDS + VISITS_PER_TAB * settings.deadline
    with Shift(engine_for(settings), "crawl", plan.run, max_hold) as shift:
        if plan.live:
            transact(shift.engine, lambda connection: hasten(connection, settings.host_delay))
        feed = QueueFeed(shift, plan, settings, stopping)
        while feed.is_paused():  # Even the start needs room.
            if stopping():
                return
            time.sleep(MAX_REST_SECONDS)
        with scratch_folder():
            crawl(feed, plan.archives, settings)
