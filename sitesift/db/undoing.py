"""Undoes an act of labelling: the labels that were stored together."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from sitesift.db.labels import Given, LabelRow, lock_sites, store_labels
from sitesift.db.tables import labels
from sitesift.db.transactions import lock
from sitesift.records import Origin

ACT = r"\d{1,18}-\d{1,18}-\d{20}"
"""The ids of its first and last label, and its time, since SQLite uses the id of a deleted row again."""
MAX_LABELS = 1000


def last_act(connection: Connection, site_ids: Sequence[int]) -> str | None:
    """The act that has just labelled these sites."""
    rows = sorted(_latest(connection, labels.c.site_id.in_(site_ids)).values(), key=lambda row: row.id)
    return f"{rows[0].id}-{rows[-1].id}-{_time_of(rows[0])}" if rows else None


def labels_of(connection: Connection, act: str) -> list[LabelRow]:
    first, last, time = act.split("-")
    between = select(labels).where(
        labels.c.id.between(int(first), int(last)), labels.c.origin == Origin.PERSON
    )
    rows = connection.execute(between.order_by(labels.c.id).limit(2 * MAX_LABELS))
    return [row for row in rows if _time_of(row) == time]


def undo(connection: Connection, act: str) -> int:
    """Returns how many sites keep a label that they were given since."""
    lock(connection, "enqueue")
    stored = labels_of(connection, act)
    lock_sites(connection, [row.site_id for row in stored])
    latest = _latest(connection, labels.c.site_id.in_([row.site_id for row in stored]))
    undone = [row for row in stored if latest[row.site_id].id == row.id]
    if not undone:
        return len(stored)
    theirs = labels.c.site_id.in_([row.site_id for row in undone])
    before = _latest(connection, theirs & (labels.c.id < undone[0].id))
    by_origin = defaultdict[str, list[Given]](list)
    for row in undone:
        earlier = before.get(row.site_id)
        by_origin[(earlier or row).origin].append(Given(row.site_id, earlier.label if earlier else None))
    # Giving the earlier labels again mends the verdicts and counts. Then their own rows take their place.
    for origin, batch in by_origin.items():
        store_labels(connection, batch, Origin(origin), "undo")
    connection.execute(delete(labels).where(theirs, labels.c.id >= undone[0].id))
    standing = [row.id for row in before.values() if row.label]
    connection.execute(update(labels).where(labels.c.id.in_(standing)).values(is_current=True))
    return len(stored) - len(undone)


def _latest(connection: Connection, among: ColumnElement[bool]) -> dict[int, LabelRow]:
    ids = select(func.max(labels.c.id)).where(among).group_by(labels.c.site_id)
    return {row.site_id: row for row in connection.execute(select(labels).where(labels.c.id.in_(ids)))}


def _time_of(row: LabelRow) -> str:
    return f"{row.labelled_at:%Y%m%d%H%M%S%f}"
