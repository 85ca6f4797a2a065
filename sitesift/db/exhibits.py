"""Finds the visit that an evidence file shows."""

from sqlalchemy import Connection, select

from sitesift.db.clauses import AnyRow
from sitesift.db.tables import captures, verdicts
from sitesift.records import State


def exhibit(connection: Connection, site_id: int) -> AnyRow | None:
    """The current one, unless the site has failed since a good visit whose content is still kept."""
    kept = (verdicts.c.state == State.OK) & ~captures.c.purged
    current_and_good = verdicts.c.is_current & (verdicts.c.state == State.OK)
    return connection.execute(
        select(verdicts.c.id, *verdicts.c["judged_at", "is_current", "ocr"])
        .add_columns(*captures.c["html", "screenshot", "purged", "profile", "visit_group"])
        .select_from(verdicts.join(captures))
        .where(captures.c.site_id == site_id)
        .order_by(current_and_good.desc(), kept.desc(), verdicts.c.is_current.desc(), verdicts.c.id.desc())
        .limit(1)
    ).first()
