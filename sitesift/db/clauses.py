"""Parts of queries that many modules share."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select, text

from sitesift.db.bulk import among
from sitesift.db.tables import captures, sites, verdicts

type AnyRow = Row[*tuple[Any, ...]]

# Written as in the indexes, since SQLite would not match `is_current = 1` to one.
CURRENT_VERDICT = text("verdicts.is_current")
CURRENT_LABEL = text("labels.is_current")
JUDGED_SITES = verdicts.join(captures).join(sites, sites.c.id == captures.c.site_id)


def is_latest_of(connection: Connection, site_ids: Sequence[int]) -> ColumnElement[bool]:
    """Matches each site's last verdict from its live visits, and its last from each archive."""
    return verdicts.c.id.in_(
        select(func.max(verdicts.c.id))
        .join(captures)
        .where(among(connection, captures.c.site_id, site_ids))
        .group_by(captures.c.site_id, captures.c.archive)
    )
