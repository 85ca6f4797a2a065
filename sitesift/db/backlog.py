"""How much waits for analysis: that decides when crawlers pause, and how many analysers are called."""

from math import ceil

from sqlalchemy import ColumnElement, Connection, func, select

from sitesift.db.roster import live_roles
from sitesift.db.tables import jobs
from sitesift.db.tallies import Stage
from sitesift.records import LOWEST_PRIORITY

# Crawlers pause when this many captures wait for each live analyser, counted as two at least.
BACKLOG_PER_ANALYSER = 100
PAGES_PER_CALL = 4


def analysis_is_behind(connection: Connection, run: str | None) -> bool:
    """Work below any priority of a user's has no one waiting for it, and holds up no crawler."""
    limit = BACKLOG_PER_ANALYSER * max(2, live_roles(connection)["analyse"])
    scope = [jobs.c.priority >= LOWEST_PRIORITY, *([jobs.c.run == run] if run else [])]
    return _waiting(connection, limit, *scope) >= limit


def analysers_wanted(connection: Connection) -> int:
    limit = PAGES_PER_CALL * max(1, live_roles(connection)["analyse"])
    return ceil(_waiting(connection, limit) / PAGES_PER_CALL)


def _waiting(connection: Connection, limit: int, *scope: ColumnElement[bool]) -> int:
    """Counts no further than `limit`. The order keeps PostgreSQL to the index."""
    waiting = (
        select(jobs.c.id)
        .where(jobs.c.stage == Stage.ANALYSE, jobs.c.token.is_(None), *scope)
        .order_by(jobs.c.priority.desc())
        .limit(limit)
    )
    return connection.execute(select(func.count()).select_from(waiting.subquery())).scalar_one()
