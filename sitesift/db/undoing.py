"""Undoes an act of labelling, by giving its sites the labels that they had. The history keeps both."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, func, select

from sitesift.db.labels import Given, LabelRow, store_labels
from sitesift.db.tables import labels, sites
from sitesift.db.transactions import lock
from sitesift.records import Origin

ACT = r"\d{1,18}-\d{1,18}"
"""The ids of the first and last of the labels that were stored together."""
MAX_LABELS = 1000


def last_act(connection: Connection, site_ids: Sequence[int]) -> str | None:
    """The act that has just labelled these sites."""
    ids = [row.id for row in _latest(connection, labels.c.site_id.in_(site_ids)).values()]
    return f"{min(ids)}-{max(ids)}" if ids else None


def labels_of(connection: Connection, act: str) -> list[LabelRow]:
    first, last = map(int, act.split("-"))
    between = (
        select(labels, sites.c.url)
        .join(sites)
        .where(labels.c.id.between(first, last), labels.c.origin == Origin.PERSON)
    )
    rows = connection.execute(between.order_by(labels.c.id).limit(MAX_LABELS)).all()
    return [row for row in rows if row.labelled_at == rows[0].labelled_at]


def undo(connection: Connection, act: str) -> int:
    """Returns how many sites it leaves alone, because their label has changed since."""
    lock(connection, "enqueue")  # As everything does that stores labels.
    stored = labels_of(connection, act)
    if not stored:
        return 0
    theirs = labels.c.site_id.in_([row.site_id for row in stored])
    now, before = _latest(connection, theirs), _latest(connection, theirs & (labels.c.id < stored[0].id))
    standing = [row for row in stored if _says_the_same(row, now[row.site_id])]
    by_origin = defaultdict[str, list[Given]](list)
    for row in standing:
        if earlier := before.get(row.site_id):
            by_origin[earlier.origin].append(Given(row.site_id, earlier.label, earlier.site_group))
        else:
            by_origin[row.origin].append(Given(row.site_id, None))
    for origin, batch in by_origin.items():
        store_labels(connection, batch, Origin(origin), "undo")
    return len(stored) - len(standing)


def _says_the_same(row: LabelRow, other: LabelRow) -> bool:
    return (row.label, row.origin) == (other.label, other.origin)


def _latest(connection: Connection, among: ColumnElement[bool]) -> dict[int, LabelRow]:
    ids = select(func.max(labels.c.id)).where(among).group_by(labels.c.site_id)
    return {row.site_id: row for row in connection.execute(select(labels).where(labels.c.id.in_(ids)))}
