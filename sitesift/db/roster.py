"""Which workers are alive."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select

from sitesift.db.clauses import AnyRow
from sitesift.db.leases import LEASE_SECONDS, release_worker
from sitesift.db.tables import workers
from sitesift.db.transactions import clock, replacing

FORGET_AFTER_SECONDS = 3600


def check_in(connection: Connection, **worker: Any) -> None:
    now = clock(connection)
    connection.execute(replacing(connection, workers).values(seen_at=now, **worker))
    connection.execute(delete(workers).where(workers.c.seen_at < now - FORGET_AFTER_SECONDS))


def check_out(connection: Connection, worker: str, *, blame: bool) -> int:
    """Returns how many jobs it held. With `blame`, they count as having been in a crash."""
    connection.execute(delete(workers).where(workers.c.id == worker))
    return release_worker(connection, worker, blame=blame)


def is_live(connection: Connection) -> ColumnElement[bool]:
    return workers.c.seen_at > clock(connection) - LEASE_SECONDS


def live_roles(connection: Connection, pid_space: str | None = None) -> Counter[str]:
    """How many workers of each role have a heartbeat, on one machine or on all."""
    live = select(workers.c.role).where(is_live(connection))
    return Counter(connection.scalars(live.where(workers.c.pid_space == pid_space) if pid_space else live))


def workers_in(connection: Connection, pid_space: str) -> Sequence[AnyRow]:
    return connection.execute(select(workers).where(workers.c.pid_space == pid_space)).all()
