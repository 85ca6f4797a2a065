"""Reads the rows of `labelled_sites` in batches, and tells cheaply whether any may have changed."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Boolean, Connection, column, func, select, table

from sitesift.db.clauses import AnyRow
from sitesift.db.runs import Page
from sitesift.db.tables import Json, Time, allowed, captures, chores, labels, sites, tallies, verdicts

BATCH = 2000
ROW_FIELDS = {
    "url": None,
    "final_url": None,
    "state": None,
    "label": None,
    "confidence": None,
    "needs_review": Boolean,
    "tampered": Boolean,
    "cloaked": Boolean,
    "scanned_at": Time,
    "ip": None,
    "list": None,
    "title": None,
    "scores": Json,
    "reasons": Json,
    "findings": Json,
    "model": None,
    "http_status": None,
    "chain": Json,
    "certificate_error": None,
    "host": None,
    "archive": None,
}
"""Those that `scan` prints. An export has two more."""
FIELDS = ROW_FIELDS | {"label_origin": None, "model_label": None}
history = table(
    "verdict_history",
    column("verdict_id"),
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


def rows_of(connection: Connection, pages: Sequence[Page]) -> list[dict[str, Any]]:
    """The latest result of each page, in the order given."""
    found = connection.execute(
        select(*history.c["site_id", "archive", *ROW_FIELDS])
        .where(history.c.site_id.in_([page[0] for page in pages]))
        .order_by(history.c.verdict_id)
    )
    latest = {row[:2]: row[2:] for row in found}
    return [dict(zip(ROW_FIELDS, latest[page], strict=True)) for page in pages]


def result_of(connection: Connection, verdict_id: int) -> dict[str, Any]:
    row = connection.execute(select(*history.c[*FIELDS]).where(history.c.verdict_id == verdict_id)).one()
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
