"""A worker's time on duty: it checks in, holds jobs, renews their leases, and outlasts database outages."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Self, TypeVar

import psutil
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import InterfaceError, OperationalError

from sitesift.db import leases, roster
from sitesift.db.engine import cause_of
from sitesift.db.leases import Claim
from sitesift.db.tallies import Stage
from sitesift.records import Job

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
# A job held longer than this is stuck: its lease is left to run out.
MAX_HOLD_SECONDS = 900
MAX_CRASHES = 3

T = TypeVar("T")


def worker_id(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}:{_started_at(pid):.0f}"


def _started_at(pid: int) -> float:
    """Seconds after boot, which no change of the clock can move."""
    return float(psutil.Process(pid).create_time() - psutil.boot_time())


def transact(engine: Engine, work: Callable[[Connection], T]) -> T:
    """Tries again for as long as the database is down, full or locked."""
    failures = 0
    while True:
        try:
            with engine.begin() as connection:
                return work(connection)
        except (OperationalError, InterfaceError) as error:
            if failures % 10 == 1:
                logger.warning("waiting for the database: %s", cause_of(error))
            time.sleep(min(0.2 * 2**failures, 3))
            failures = failures % 100 + 1


def release_dead_workers(connection: Connection, *, blame: bool) -> None:
    """Takes back at once the jobs of this machine's workers that were killed."""
    for worker in roster.workers_on(connection, socket.gethostname()):
        try:
            running = psutil.Process(worker.pid).status() != psutil.STATUS_ZOMBIE
            alive = running and abs(_started_at(worker.pid) - worker.started_at) < 2
        except psutil.NoSuchProcess:
            alive = False
        if not alive:
            roster.check_out(connection, worker.id, blame=blame)


class Shift:
    def __init__(self, engine: Engine, role: str, run: str | None = None) -> None:
        self.engine, self.run = engine, run
        self.id = worker_id(os.getpid())
        self.note = ""
        """Shown by `status`: the device in use, or why the worker is waiting."""
        self._role = role
        self._done = 0
        self._held: dict[Job, float] = {}
        self._over = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)

    def __enter__(self) -> Self:
        transact(self.engine, self._beat)
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._heart.join()
        # Jobs that are still held stay so, for whoever watches this process to judge.
        if not self._held:
            transact(self.engine, lambda connection: roster.check_out(connection, self.id, blame=False))

    def claim(self, stage: Stage, count: int, host_delay: float = 0) -> list[Job]:
        wanted = Claim(self.id, stage, count, self.run, host_delay)
        wanted = replace(wanted, take_suspect=not any(job.crashes for job in list(self._held)))
        jobs = transact(self.engine, lambda connection: leases.claim(connection, wanted))
        self._held.update(dict.fromkeys(jobs, time.monotonic()))
        return jobs

    def settle(self, jobs: list[Job], work: Callable[[Connection], T]) -> T:
        """Runs the transaction that ends this worker's hold on the jobs."""
        result = transact(self.engine, work)
        for job in jobs:
            del self._held[job]
        self._done += len(jobs)
        return result

    def _keep_beating(self) -> None:
        while not self._over.wait(HEARTBEAT_SECONDS):
            transact(self.engine, self._beat)
            transact(self.engine, leases.sweep)

    def _beat(self, connection: Connection) -> None:
        since = time.monotonic() - MAX_HOLD_SECONDS
        leases.renew(connection, [job for job, taken in list(self._held.items()) if taken > since])
        roster.check_in(
            connection,
            id=self.id,
            role=self._role,
            node=socket.gethostname(),
            pid=os.getpid(),
            started_at=_started_at(os.getpid()),
            done=self._done,
            note=self.note,
        )
