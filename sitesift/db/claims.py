"""Chooses the jobs that a worker is to do next."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, select, update

from sitesift.db.clauses import AnyRow
from sitesift.db.leases import LEASE_SECONDS, MAX_CRASHES
from sitesift.db.pacing import Pacer
from sitesift.db.tables import jobs, sites
from sitesift.db.tallies import Stage
from sitesift.db.transactions import clock, lock
from sitesift.records import Job, Profile

# How many jobs beyond those it needs a claim looks at, in each of its tries.
WINDOWS = (0, 32, 256, 2048)
SUSPECT, LAST_CHANCE = MAX_CRASHES - 2, MAX_CRASHES - 1


@dataclass(frozen=True)
class Claim:
    worker: str
    stage: Stage
    count: int
    run: str | None = None
    """Take only the jobs of this scan."""
    host_delay: float = 0
    holding: Sequence[Job] = ()


class _Hand:
    """The jobs that a claim has picked so far.

    One crash is seldom a page's fault, so those jobs are all taken up at once. So that further crashes point
    to their cause, a worker holds at most one suspect, and a job on its last chance is held alone.
    """

    def __init__(self, wanted: Claim, token: str) -> None:
        self.picked: list[Job] = []
        self._wanted, self._token = wanted, token
        self._crashes = [job.crashes for job in wanted.holding]
        self._emptying = False

    @property
    def full(self) -> bool:
        return self._emptying or LAST_CHANCE in self._crashes or len(self.picked) >= self._wanted.count

    def pick(self, rows: Sequence[AnyRow], pacer: Pacer | None) -> list[int]:
        before = len(self.picked)
        for row in rows:
            self._emptying |= row.crashes == LAST_CHANCE and bool(self._crashes)
            if self.full:
                break
            kept_apart = min(row.crashes, max(self._crashes, default=0)) >= SUSPECT
            if not kept_apart and (pacer is None or pacer.admit(row.id, row.host)):
                self._crashes.append(row.crashes)
                tries = (row.failures, row.crashes, Profile(row.profile))
                self.picked.append(Job(row.id, self._token, row.url, row.bare, row.archive, *tries))
        return [job.id for job in self.picked[before:]]


def claim(connection: Connection, wanted: Claim) -> list[Job]:
    """The most urgent jobs that are due, oldest first."""
    paced = wanted.stage is Stage.CAPTURE
    if connection.dialect.name == "sqlite":
        lock(connection, "claims")
    now, token = clock(connection), secrets.token_hex(8)
    lease = update(jobs).values(
        worker=wanted.worker, token=token, lease_until=now + LEASE_SECONDS, booked=False
    )
    hand = _Hand(wanted, token)
    for lane, due in _lines(connection, wanted, now):
        for window in (wanted.count + extra for extra in WINDOWS):
            rows = connection.execute(due.limit(window)).all()
            names = {row.host for row in rows} if paced else None
            pacer = Pacer(connection, names, lane, wanted.host_delay, now) if names else None
            if ids := hand.pick(rows, pacer):
                connection.execute(lease.where(jobs.c.id.in_(ids)))
            if pacer:
                pacer.save()
            if hand.full:
                return hand.picked
            if len(rows) < window:
                break
    return hand.picked


def _lines(
    connection: Connection, wanted: Claim, now: float
) -> Iterator[tuple[str, Select[*tuple[Any, ...]]]]:
    """Each lane, with a query for a stretch of its index: by priority, and booked turns first."""
    scope = [jobs.c.stage == wanted.stage, *([jobs.c.run == wanted.run] if wanted.run else [])]
    due = (
        select(*jobs.c["id", "bare", "archive", "failures", "crashes", "profile"], *sites.c["url", "host"])
        .select_from(jobs.join(sites))
        .where(*scope, jobs.c.due_at <= now, jobs.c.token.is_(None))
        .order_by(jobs.c.due_at, jobs.c.id)
        .with_for_update(of=jobs, skip_locked=True)
    )
    highest = select(jobs.c.priority).where(*scope).order_by(jobs.c.priority.desc()).limit(1)
    priority = connection.scalar(highest)
    while priority is not None:
        for booked in (True, False) if wanted.stage is Stage.CAPTURE else (False,):
            yield f"{priority} {wanted.run}", due.where(jobs.c.priority == priority, jobs.c.booked == booked)
        priority = connection.scalar(highest.where(jobs.c.priority < priority))
