"""A worker's time on duty: it checks in, holds jobs and renews their leases."""

import logging
import os
import secrets
import threading
import time
from collections.abc import Callable
from typing import Self

from sqlalchemy import Connection, Engine

from sitesift.db import leases, roster
from sitesift.db.claims import Claim, claim
from sitesift.db.space import DISK_IS_FULL, is_waiting, patient
from sitesift.db.status import PAUSED
from sitesift.db.tallies import Stage
from sitesift.db.transactions import transact
from sitesift.logs import log_event
from sitesift.records import Job
from sitesift.workers.processes import identity

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
MAX_HOLD_SECONDS = 900


class Shift:
    def __init__(
        self, engine: Engine, role: str, run: str | None, max_hold: float = MAX_HOLD_SECONDS
    ) -> None:
        """A worker that holds a job for `max_hold` seconds is stuck, and ends its own process."""
        self.engine = patient(engine)
        self.note = ""
        """Shown by `status`: the device in use, or why the worker is waiting."""
        self._id = secrets.token_hex(8)
        self._role, self._run, self._max_hold = role, run, max_hold
        self._identity = identity()
        self._done = 0
        self._held: dict[Job, float] = {}
        self._waited_at = 0.0
        self._over = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)
        self._failure: Exception | None = None

    def __enter__(self) -> Self:
        transact(self.engine, self._beat)
        self._heart.start()
        log_event("started", role=self._role)
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._heart.join()
        # Jobs that are still held stay so, for whoever watches this process to judge.
        if not self._held:
            transact(self.engine, lambda connection: roster.check_out(connection, self._id, blame=False))

    @property
    def is_idle(self) -> bool:
        return not self._held

    def claim(self, stage: Stage, count: int, host_delay: float = 0) -> list[Job]:
        if self._failure:
            raise self._failure
        wanted = Claim(self._id, stage, count, self._run, host_delay, list(self._held))
        jobs = transact(self.engine, lambda connection: claim(connection, wanted))
        self._held.update(dict.fromkeys(jobs, time.monotonic()))
        return jobs

    def settle(self, jobs: list[Job], work: Callable[[Connection], object], done: bool = True) -> None:
        """Runs the transaction that ends this worker's hold on the jobs."""
        transact(self.engine, work)
        for job in jobs:
            del self._held[job]
        self._done += len(jobs) if done else 0

    def _keep_beating(self) -> None:
        beat_at = steady_since = time.monotonic()
        try:
            while not self._over.wait(HEARTBEAT_SECONDS):
                self._end_if_stuck()
                transact(self.engine, self._beat)
                before, beat_at = beat_at, time.monotonic()
                # If the database was away, the others could not renew their leases either. They get time to.
                if beat_at - before > 3 * HEARTBEAT_SECONDS:
                    steady_since = beat_at
                elif beat_at - steady_since >= 2 * HEARTBEAT_SECONDS:
                    transact(self.engine, leases.sweep)
        except Exception as error:
            self._failure = error

    def _end_if_stuck(self) -> None:
        if is_waiting():
            self._waited_at = time.monotonic()
        for job, taken_at in self._held.copy().items():
            if time.monotonic() - max(taken_at, self._waited_at) > self._max_hold:
                logger.error("the %s worker is stuck on %s", self._role, job.url[:200])
                os._exit(os.EX_SOFTWARE)

    def _beat(self, connection: Connection) -> None:
        note = PAUSED + DISK_IS_FULL if is_waiting() else self.note
        roster.check_in(
            connection, id=self._id, role=self._role, done=self._done, note=note, **self._identity
        )
        leases.renew(connection, list(self._held))
