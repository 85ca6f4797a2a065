"""Real labels and their history."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from sitesift.db.clauses import CURRENT_LABEL, CURRENT_VERDICT, AnyRow, is_latest_of
from sitesift.db.overruling import DISMISSAL, OVERRULED, model_said, overrule
from sitesift.db.tables import captures, jobs, labels, sides, sites, verdicts
from sitesift.db.tallies import Changes, Stage, count
from sitesift.db.transactions import moment
from sitesift.records import Label, Origin

WAITING = "waiting"

type LabelRow = AnyRow


class Given(NamedTuple):
    site_id: int
    label: Label | None
    """None takes the label back."""
    group: str | None = None


def current_labels(connection: Connection, site_ids: Sequence[int]) -> dict[int, LabelRow]:
    found = connection.execute(select(labels).where(labels.c.site_id.in_(site_ids), CURRENT_LABEL))
    return {row.site_id: row for row in found}


def lock_sites(connection: Connection, site_ids: Sequence[int]) -> None:
    """Keeps a new verdict and a new label from missing each other."""
    chosen = select(sites.c.id).where(sites.c.id.in_(site_ids)).order_by(sites.c.id)
    connection.execute(chosen.with_for_update(key_share=True))


def store_labels(connection: Connection, batch: Sequence[Given], origin: Origin, source: str) -> None:
    """The batch holds no site twice."""
    if not batch:
        return
    site_ids = [given.site_id for given in batch]
    lock_sites(connection, site_ids)
    connection.execute(
        update(labels).where(labels.c.site_id.in_(site_ids), CURRENT_LABEL).values(is_current=False)
    )
    connection.execute(
        insert(labels).values(origin=origin, source=source, labelled_at=moment(connection)),
        [
            {"site_id": site_id, "label": label, "site_group": group, "is_current": label is not None}
            for site_id, label, group in batch
        ],
    )
    _overrule_verdicts(connection, {given.site_id: given.label for given in batch}, origin, source)


def _overrule_verdicts(
    connection: Connection, given: dict[int, Label | None], origin: Origin, source: str
) -> None:
    """A site's latest from each archive and from its live visits: the rows that `scan` prints."""
    rows = connection.execute(
        select(*verdicts.c["id", "site_id", "is_current", "overruled", *OVERRULED], captures.c.list)
        .select_from(verdicts.join(captures))
        .where(is_latest_of(connection, list(given)), verdicts.c.label.is_not(None))
    )
    changes, updates = Changes(), []
    for row in rows:
        dismissed = model_said(row)["findings"] if (origin, source) == DISMISSAL else ()
        updates.append({"verdict_id": row.id} | overrule(row._mapping, given[row.site_id], origin, dismissed))
        if row.is_current:
            changes[row.list, Stage.DONE, row.label] -= 1
            changes[row.list, Stage.DONE, updates[-1]["label"]] += 1
    if updates:
        chosen = update(verdicts).where(verdicts.c.id == bindparam("verdict_id"))
        connection.execute(chosen.values(followed=False), updates)
    count(connection, changes)


def progress_of(connection: Connection, site_ids: Sequence[int]) -> dict[int, str]:
    """The state of each site that has a result, and WAITING for one that has only a job."""
    waiting = connection.scalars(select(jobs.c.site_id).where(jobs.c.site_id.in_(site_ids))).all()
    states = select(*verdicts.c["site_id", "state"]).where(verdicts.c.site_id.in_(site_ids), CURRENT_VERDICT)
    return dict.fromkeys(waiting, WAITING) | dict(connection.execute(states).all())


EXPORTED = ("url", "label", "group", "origin", "source", "labelled_at", "state", "frozen")


def exported(connection: Connection, after: int, limit: int, *, history: bool) -> Sequence[LabelRow]:
    """The next labels, oldest first, each with its id and the columns in EXPORTED."""
    now = (verdicts.c.site_id == labels.c.site_id) & CURRENT_VERDICT
    rows = connection.execute(
        select(labels.c.id, sites.c.url, *labels.c["label", "site_group", "origin", "source", "labelled_at"])
        .add_columns(verdicts.c.state, sides.c.frozen)
        .select_from(labels.join(sites).outerjoin(sides).outerjoin(verdicts, now))
        .where(labels.c.id > after, *([] if history else [labels.c.is_current]))
        .order_by(labels.c.id)
        .limit(limit)
    )
    return rows.all()
