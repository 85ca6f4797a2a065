"""Claims jobs for a worker, and takes them back when it fails or falls silent."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, select, update

from sitesift.db.engine import clock, lock
from sitesift.db.pacing import Pacer
from sitesift.db.tables import hosts, jobs, sites
from sitesift.db.tallies import Stage
from sitesift.records import Job

LEASE_SECONDS = 45
# How many waiting jobs one claim looks at, in each of its tries.
WINDOWS = (32, 256, 2048)
UNLEASED = {"worker": None, "token": None, "lease_until": None}


@dataclass(frozen=True)
class Claim:
    worker: str
    stage: Stage
    count: int
    run: str | None = None
    """Take only the jobs of this scan."""
    host_delay: float = 0
    take_suspect: bool = True
    """A worker holds at most one job that was in a crash before, so that the guilty one stands out."""


def claim(connection: Connection, wanted: Claim) -> list[Job]:
    """The most urgent jobs that are due, oldest first."""
    if wanted.stage is Stage.CAPTURE or connection.dialect.name == "sqlite":
        lock(connection, "pacing")
    now, token = clock(connection), secrets.token_hex(8)
    scope = [jobs.c.stage == wanted.stage, *([jobs.c.run == wanted.run] if wanted.run else [])]
    taken: list[Row[Any]] = []
    for priority in _priorities(connection, scope):
        due = (
            select(jobs.c["id", "bare", "archive", "failures", "crashes"], sites.c["url", "host"])
            .select_from(jobs.join(sites))
            .where(*scope, jobs.c.priority == priority, jobs.c.due_at <= now, jobs.c.token.is_(None))
            .order_by(jobs.c.due_at, jobs.c.id)
            .with_for_update(of=jobs, skip_locked=True)
        )
        for window in (wanted.count, *(wanted.count + size for size in WINDOWS)):
            rows = connection.execute(due.limit(window)).all()
            if chosen := _choose(connection, rows, taken, wanted, f"{priority} {wanted.run}", now):
                lease = {"worker": wanted.worker, "token": token, "lease_until": now + LEASE_SECONDS}
                connection.execute(
                    update(jobs).where(jobs.c.id.in_([row.id for row in chosen])).values(lease)
                )
                taken += chosen
            if len(taken) == wanted.count or len(rows) < window:
                break
        if len(taken) == wanted.count:
            break
    return [Job(r.id, token, r.url, r.bare, r.archive, r.failures, r.crashes) for r in taken]


def _priorities(connection: Connection, scope: list[ColumnElement[bool]]) -> Iterator[int]:
    """Highest first, one index look-up each."""
    highest = select(func.max(jobs.c.priority)).where(*scope)
    priority = connection.scalar(highest)
    while priority is not None:
        yield priority
        priority = connection.scalar(highest.where(jobs.c.priority < priority))


def _choose(
    connection: Connection,
    rows: Sequence[Row[Any]],
    taken: list[Row[Any]],
    wanted: Claim,
    lane: str,
    now: float,
) -> list[Row[Any]]:
    paced = bool(rows) and wanted.stage is Stage.CAPTURE
    pacer = Pacer(connection, {row.host for row in rows}, lane, wanted.host_delay, now) if paced else None
    take_suspect = wanted.take_suspect and not any(row.crashes for row in taken)
    chosen: list[Row[Any]] = []
    for row in rows:
        if len(taken) + len(chosen) == wanted.count:
            break
        if (take_suspect or not row.crashes) and (pacer is None or pacer.admit(row.id, row.host)):
            chosen.append(row)
            take_suspect = take_suspect and not row.crashes
    if pacer:
        pacer.save()
    return chosen


def held(job: Job) -> ColumnElement[bool]:
    """Matches the job's row only while nobody else has claimed it since."""
    return (jobs.c.id == job.id) & (jobs.c.token == job.token)


def renew(connection: Connection, holding: Collection[Job]) -> None:
    until = clock(connection) + LEASE_SECONDS
    for job in sorted(holding, key=lambda job: job.id):
        connection.execute(update(jobs).where(held(job)).values(lease_until=until))


def give_back(
    connection: Connection, job: Job, delay: float, *, failed: bool = False, crashed: bool = False
) -> None:
    counts = {"failures": job.failures + failed, "crashes": job.crashes + crashed}
    connection.execute(
        update(jobs).where(held(job)).values(due_at=clock(connection) + delay, **UNLEASED, **counts)
    )


def release_worker(connection: Connection, worker: str, *, blame: bool) -> None:
    _release(connection, (jobs.c.lease_until > 0) & (jobs.c.worker == worker), blame)


def sweep(connection: Connection) -> None:
    """Frees the jobs whose leases ran out, and forgets the pace of idle hosts."""
    lock(connection, "pacing")
    now = clock(connection)
    _release(connection, jobs.c.lease_until < now, blame=True)
    connection.execute(delete(hosts).where(hosts.c.next_at < now, hosts.c.booked_until < now))


def _release(connection: Connection, which: ColumnElement[bool], blame: bool) -> None:
    chosen = select(jobs.c.id).where(which).with_for_update(skip_locked=True)
    connection.execute(
        update(jobs).where(jobs.c.id.in_(chosen)).values(crashes=jobs.c.crashes + int(blame), **UNLEASED)
    )
