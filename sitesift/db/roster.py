"""Which workers are alive."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, select

from sitesift.db.engine import clock, upsert
from sitesift.db.leases import release_worker
from sitesift.db.tables import workers

FORGET_AFTER_SECONDS = 3600


def check_in(connection: Connection, **worker: Any) -> None:
    now = clock(connection)
    insert = upsert(connection, workers).values(seen_at=now, **worker)
    connection.execute(
        insert.on_conflict_do_update(index_elements=[workers.c.id], set_=dict(insert.excluded))
    )
    connection.execute(delete(workers).where(workers.c.seen_at < now - FORGET_AFTER_SECONDS))


def check_out(connection: Connection, worker: str, *, blame: bool) -> None:
    """With `blame`, the jobs that it held count as having been in a crash."""
    release_worker(connection, worker, blame=blame)
    connection.execute(delete(workers).where(workers.c.id == worker))


def workers_on(connection: Connection, node: str) -> Sequence[Row[Any]]:
    return connection.execute(select(workers).where(workers.c.node == node)).all()
