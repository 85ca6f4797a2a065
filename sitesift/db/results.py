"""Reads the rows of `labelled_sites` in batches, and tells cheaply whether any may have changed."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Boolean, Connection, column, func, select, table

from sitesift.db.runs import ROW_FIELDS
from sitesift.db.tables import allowed, captures, chores, labels, sites, tallies, verdicts
from sitesift.db.verdicts import AnyRow

BATCH = 2000
FIELDS = ROW_FIELDS | {"label_origin": None, "model_label": None}
history = table(
    "verdict_history",
    column("site_id"),
    column("is_current", Boolean),
    *(column(name, kind) for name, kind in FIELDS.items()),
)


def current_results(
    connection: Connection, labels: Collection[str], after: int
) -> tuple[Sequence[AnyRow], int | None]:
    """Those of a batch of the sites after that id, and where to go on. With no labels given, all."""
    batch = select(sites.c.id).where(sites.c.id > after).order_by(sites.c.id).limit(BATCH).subquery()
    last = connection.scalar(select(func.max(batch.c.id)))
    if last is None:
        return [], None
    rows = select(*history.c[*FIELDS]).where(history.c.is_current, history.c.site_id.between(after + 1, last))
    rows = rows.where(history.c.label.in_(labels)) if labels else rows
    return connection.execute(rows.order_by(history.c.site_id)).all(), last


def result_of(connection: Connection, verdict_id: int) -> dict[str, Any]:
    row = connection.execute(select(*history.c[*FIELDS]).where(column("verdict_id") == verdict_id)).one()
    return row._asdict()


def first_scan(connection: Connection) -> str:
    """Its time tells this database from others, and survives a copy."""
    first = connection.scalar(select(captures.c.scanned_at).order_by(captures.c.id).limit(1))
    return f"{first:%Y%m%d%H%M%S%f}" if first else ""


def stamp(connection: Connection) -> str:
    """It changes whenever an export might. Ids alone would miss a transaction that commits late."""
    queries = (
        select(func.max(verdicts.c.id)),
        select(func.count(), func.max(labels.c.labelled_at)),
        select(func.count(), func.max(allowed.c.added_at)),
        select(chores).order_by(chores.c.name),
        select(tallies).order_by(*tallies.primary_key),
    )
    return repr([list(map(tuple, connection.execute(query))) for query in queries])
