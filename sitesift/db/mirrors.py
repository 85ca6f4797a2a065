"""Mirror groups. A group has the id of the capture that founded it, which is found again by its marks."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select, update

from sitesift.db.clauses import CURRENT_VERDICT, JUDGED_SITES, AnyRow
from sitesift.db.tables import captures, mirror_marks, sites, verdicts
from sitesift.db.transactions import upsert

NO_GROUP = 0
MAX_FOUNDERS = 8


def uncompared(connection: Connection, limit: int) -> Sequence[AnyRow]:
    """The newest first, so that a long backlog does not keep today's sites waiting."""
    waiting = select(*verdicts.c["id", "capture_id", "state"]).where(
        CURRENT_VERDICT, verdicts.c.mirror_group.is_(None)
    )
    return connection.execute(waiting.order_by(verdicts.c.capture_id.desc()).limit(limit)).all()


def earlier_group(connection: Connection, capture_id: int) -> int | None:
    """A page that a new model has judged again looks as it did."""
    group: int | None = connection.scalar(
        select(func.max(verdicts.c.mirror_group)).where(verdicts.c.capture_id == capture_id)
    )
    return group


def has_content(connection: Connection, capture_id: int) -> bool:
    """A purge takes it away."""
    found = connection.execute(select(*captures.c["document", "screenshot"]).filter_by(id=capture_id)).first()
    return found is not None and all(found)


def founders(connection: Connection, marks: Sequence[int]) -> Sequence[int]:
    """The captures that have most of these marks."""
    founder = mirror_marks.c.capture_id
    alike = select(founder).where(mirror_marks.c.mark.in_(marks)).group_by(founder)
    return connection.scalars(alike.order_by(func.count().desc(), founder.desc()).limit(MAX_FOUNDERS)).all()


def found_group(connection: Connection, capture_id: int, marks: Sequence[int]) -> None:
    rows = [{"mark": mark, "capture_id": capture_id} for mark in marks]
    connection.execute(upsert(connection, mirror_marks).on_conflict_do_nothing(), rows)


def place(connection: Connection, verdict_id: int, group: int) -> None:
    connection.execute(update(verdicts).where(verdicts.c.id == verdict_id).values(mirror_group=group))


def members(connection: Connection, group: int, before: int, limit: int) -> Sequence[AnyRow]:
    """Newest first."""
    return connection.execute(
        select(*verdicts.c["site_id", "capture_id", "label", "origin"], *sites.c["url", "host"])
        .add_columns(captures.c.final_url)
        .select_from(JUDGED_SITES)
        .where(CURRENT_VERDICT, verdicts.c.mirror_group == group, verdicts.c.capture_id < before)
        .order_by(verdicts.c.capture_id.desc())
        .limit(limit)
    ).all()
