"""A worker's hold on a job: renewed while it lives, and taken back when it fails or falls silent."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select, update

from sitesift.db.tables import hosts, jobs
from sitesift.db.transactions import clock
from sitesift.records import Job

LEASE_SECONDS = 45
# A job that has been in this many crashes is set aside, after one more visit with scripts off.
MAX_CRASHES = 4
UNLEASED = {"worker": None, "token": None, "lease_until": None}


def held(job: Job) -> ColumnElement[bool]:
    """Matches the job's row only while nobody else has claimed it since."""
    return (jobs.c.id == job.id) & (jobs.c.token == job.token)


def renew(connection: Connection, holding: Collection[Job]) -> None:
    if holding:
        ours = jobs.c.id.in_([job.id for job in holding]) & jobs.c.token.in_({job.token for job in holding})
        until = clock(connection) + LEASE_SECONDS
        connection.execute(update(jobs).where(_unlocked(jobs.c.id, ours)).values(lease_until=until))


def give_back(
    connection: Connection, job: Job, delay: float, *, failed: bool = False, crashed: bool = False
) -> None:
    counts = {"failures": job.failures + failed, "crashes": job.crashes + crashed}
    connection.execute(
        update(jobs).where(held(job)).values(due_at=clock(connection) + delay, **UNLEASED, **counts)
    )


def release_worker(connection: Connection, worker: str, *, blame: bool) -> int:
    """Returns how many jobs it held, not counting those that were already to be set aside."""
    return _release(connection, (jobs.c.lease_until > 0) & (jobs.c.worker == worker), blame)


def sweep(connection: Connection) -> None:
    """Frees the jobs whose leases ran out, and forgets the pace of idle hosts."""
    now = clock(connection)
    _release(connection, _unlocked(jobs.c.id, jobs.c.lease_until < now), blame=True)
    idle = (hosts.c.next_at < now) & (hosts.c.booked_until < now)
    connection.execute(delete(hosts).where(_unlocked(hosts.c.name, idle)))


def _unlocked(key: ColumnElement[Any], which: ColumnElement[bool]) -> ColumnElement[bool]:
    """Leaves out the rows that another transaction has: a heartbeat must not wait for a frozen worker."""
    return key.in_(select(key).where(which).correlate(None).with_for_update(skip_locked=True))


def _release(connection: Connection, which: ColumnElement[bool], blame: bool) -> int:
    freed = update(jobs).where(which).values(crashes=jobs.c.crashes + int(blame), **UNLEASED)
    return sum(crashes <= MAX_CRASHES for crashes in connection.scalars(freed.returning(jobs.c.crashes)))
