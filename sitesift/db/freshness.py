"""Which pages need no new job: those that have one, and those whose result is fresh."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from sitesift.db.bulk import among
from sitesift.db.clauses import AnyRow, is_latest_of
from sitesift.db.tables import captures, jobs, verdicts
from sitesift.records import State

if TYPE_CHECKING:
    from sitesift.db.enqueue import Order

# The fault may have been our own network's, so a failure that often clears is not kept for long.
PASSING_MAX_AGE = timedelta(hours=1)

Key = tuple[int | None, str]


def jobs_and_results(
    connection: Connection, site_ids: list[int], order: Order, now: float
) -> tuple[dict[Key, int], dict[Key, int], dict[Key, datetime]]:
    """The jobs that these sites have: visits, then refreshes. Then the times of their fresh results."""
    if not site_ids:
        return {}, {}, {}
    # Jobs are read first: one that finishes meanwhile is then seen twice rather than never.
    queued = connection.execute(
        select(*jobs.c["site_id", "archive", "id", "refresh"]).where(
            among(connection, jobs.c.site_id, site_ids)
        )
    )
    waiting: dict[Key, int] = {}
    refreshing: dict[Key, int] = {}
    for site_id, archive, job_id, refresh in queued:
        (refreshing if refresh else waiting)[site_id, archive] = job_id
    results = connection.execute(
        select(*captures.c["site_id", "archive", "scanned_at", "route", "dead_end", "passing"])
        .add_columns(captures.c.visit_group, verdicts.c.state)
        .select_from(verdicts.join(captures))
        .where(is_latest_of(connection, site_ids))
    )
    moment = datetime.fromtimestamp(now, UTC)
    fresh: dict[Key, datetime] = {
        (r.site_id, r.archive): r.scanned_at for r in results if _is_fresh(r, order, moment)
    }
    return waiting, refreshing, fresh


def _is_fresh(result: AnyRow, order: Order, now: datetime) -> bool:
    # A crash, or a timeout with no network involved, may only mean that this machine was busy.
    perhaps_ours = result.state == State.CRASHED or (result.archive and result.state == State.TIMEOUT)
    if result.archive and not perhaps_ours:
        return order.max_age > timedelta(0)
    if order.all_profiles and not (result.archive or result.visit_group):
        return False
    failed = result.state != State.OK or result.dead_end is not None
    if failed and order.route not in (None, result.route):
        return False
    passing = failed and (result.passing or perhaps_ours)
    max_age = min(order.max_age, PASSING_MAX_AGE) if passing else order.max_age
    return bool(now - result.scanned_at.replace(tzinfo=UTC) < max_age)
