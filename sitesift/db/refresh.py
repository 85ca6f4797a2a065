"""Queues stored pages to be judged again after the active model has changed."""

from collections import Counter

from sqlalchemy import Connection, Engine, select, update

from sitesift.db.shelf import promoted
from sitesift.db.tables import captures, jobs, promotions, verdicts
from sitesift.db.tallies import Stage, count
from sitesift.db.transactions import clock, lock, transact, upsert
from sitesift.records import LOWEST_PRIORITY

PRIORITY = LOWEST_PRIORITY - 1
RUN = "refresh"
BATCH = 5000


def refresh_is_due(connection: Connection) -> bool:
    """Whether a process died between a promotion and the queueing that follows it."""
    return connection.scalar(select(promotions.c.id).where(promotions.c.refresh_due).limit(1)) is not None


def queue_refresh(engine: Engine, starter: str) -> None:
    """A batch to a transaction, so that workers are not kept waiting."""
    due = transact(engine, lambda c: c.scalars(select(promotions.c.id).where(promotions.c.refresh_due)).all())
    after = 0
    while after := transact(engine, lambda connection: _queue_batch(connection, starter, after)):
        pass
    transact(
        engine,
        lambda c: c.execute(update(promotions).where(promotions.c.id.in_(due)).values(refresh_due=False)),
    )


def _queue_batch(connection: Connection, starter: str, after: int) -> int:
    """Returns the last verdict that it looked at, or 0 if there was none."""
    lock(connection, "enqueue")
    active = promoted(connection) or starter
    rows = connection.execute(
        select(*verdicts.c["id", "site_id", "capture_id", "is_current", "model"])
        .add_columns(*captures.c["archive", "list", "purged"])
        .select_from(verdicts.join(captures))
        .where(verdicts.c.id > after)
        .order_by(verdicts.c.id)
        .limit(BATCH)
    ).all()
    stale = [
        {"site_id": row.site_id, "capture_id": row.capture_id, "archive": row.archive, "list": row.list}
        for row in rows
        if row.is_current and not row.purged and row.model not in (None, active)
    ]
    if stale:
        shared = {"stage": Stage.ANALYSE, "priority": PRIORITY, "run": RUN, "due_at": clock(connection)}
        # A site that has a job already gets its new verdict from that.
        adding = upsert(connection, jobs).values(refresh=True, bare=False, booked=False, **shared)
        lists = connection.scalars(adding.on_conflict_do_nothing().returning(jobs.c.list), stale)
        count(connection, Counter((name, Stage.ANALYSE, "") for name in lists))
    return rows[-1].id if rows else 0
