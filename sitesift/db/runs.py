"""What one scan asks of the database: how much of its work is left, and its rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Boolean, Connection, column, func, select, table, update

from sitesift.db.tables import Json, Time, jobs
from sitesift.db.tallies import Stage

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
history = table(
    "verdict_history",
    *(column(name) for name in ("verdict_id", "site_id")),
    *(column(name, kind) for name, kind in ROW_FIELDS.items()),
)

Page = tuple[int, str]
"""A site's id, and the key of the archive that it is read from."""


def jobs_left(connection: Connection, run: str) -> dict[Stage, int]:
    counts = connection.execute(
        select(jobs.c.stage, func.count()).where(jobs.c.run == run).group_by(jobs.c.stage)
    )
    return {Stage(stage): number for stage, number in counts}


def take_back(connection: Connection, pages: Sequence[Page], run: str) -> dict[Stage, int]:
    """Another scan of the same URLs may have adopted their jobs. Returns how many are at each stage."""
    wanted = set(pages)
    waiting = select(*jobs.c["id", "site_id", "archive", "stage"]).where(
        jobs.c.site_id.in_([page[0] for page in pages])
    )
    rows = [row for row in connection.execute(waiting) if (row.site_id, row.archive) in wanted]
    if rows:
        connection.execute(update(jobs).where(jobs.c.id.in_([row.id for row in rows])).values(run=run))
    return Counter(Stage(row.stage) for row in rows)


def rows_of(connection: Connection, pages: Sequence[Page]) -> list[dict[str, Any]]:
    """The latest result of each page, in the order given."""
    found = connection.execute(
        select(history)
        .where(history.c.site_id.in_([page[0] for page in pages]))
        .order_by(history.c.verdict_id)
    )
    latest = {(row.site_id, row.archive): row._mapping for row in found}
    return [{name: latest[page][name] for name in ROW_FIELDS} for page in pages]
