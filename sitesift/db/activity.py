"""What the dashboard shows beside the overview: throughput, and the active model."""

from datetime import timedelta
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, Row, func, select

from sitesift.db.shelf import history
from sitesift.db.tables import verdicts
from sitesift.db.transactions import moment

MINUTES = 60


def verdicts_by_minute(connection: Connection) -> list[int]:
    """The last hour, up to the minute that has begun. Ids rise with time, so no rows are counted."""
    begun = moment(connection).replace(second=0, microsecond=0)
    in_order = select(verdicts.c.id).order_by(verdicts.c.judged_at, verdicts.c.id).limit(1)
    firsts = (
        in_order.where(verdicts.c.judged_at >= begun - timedelta(minutes=ago)).scalar_subquery()
        for ago in reversed(range(MINUTES))
    )
    newest, *ids = connection.execute(
        select(select(func.max(verdicts.c.id)).scalar_subquery(), *firsts)
    ).one()
    edges = [first or (newest or 0) + 1 for first in (*ids, None)]
    return [max(later - earlier, 0) for earlier, later in pairwise(edges)]


def active_model(connection: Connection) -> Row[*tuple[Any, ...]] | None:
    return connection.execute(select(history).where(history.c.is_active)).first()
