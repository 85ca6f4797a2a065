"""What the dashboard shows beside the overview: throughput, and the active model."""

from datetime import timedelta
from itertools import pairwise

from sqlalchemy import Connection, column, func, select, values

from sitesift.db.clauses import AnyRow
from sitesift.db.shelf import history
from sitesift.db.tables import Time, verdicts
from sitesift.db.transactions import moment
from sitesift.records import PAGE

MINUTES = 60


def verdicts_by_minute(connection: Connection) -> list[int]:
    """The last hour, up to the minute that has begun. Ids rise with time, so no rows are counted."""
    begun = moment(connection).replace(second=0, microsecond=0)
    starts = [(begun - timedelta(minutes=ago),) for ago in range(MINUTES)]
    minutes = values(column("start", Time), name="minutes").data(starts).cte()
    since = select(verdicts.c.id).where(verdicts.c.judged_at >= minutes.c.start)
    earliest = since.order_by(*verdicts.c["judged_at", "id"]).limit(1).scalar_subquery()
    ids = connection.scalars(select(earliest).select_from(minutes).order_by(minutes.c.start)).all()
    newest = connection.scalar(select(func.max(verdicts.c.id)))
    edges = [first or (newest or 0) + 1 for first in (*ids, None)]
    return [max(later - earlier, 0) for earlier, later in pairwise(edges)]


def active_model(connection: Connection) -> AnyRow | None:
    return connection.execute(select(history).where(history.c.is_active, history.c.task == PAGE)).first()
