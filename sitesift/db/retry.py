"""Queues again the URLs whose current result is a failure, or is old."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection, Engine, exists, select

from sitesift.db.clauses import CURRENT_VERDICT
from sitesift.db.enqueue import NewJob, Order, add_jobs, drop_refreshes
from sitesift.db.tables import captures, jobs, sites, verdicts
from sitesift.db.tallies import Stage
from sitesift.db.transactions import lock, transact
from sitesift.records import State

BATCH = 10_000


@dataclass(frozen=True)
class Selection:
    states: Collection[State] = ()
    """With none, any."""
    urls: Collection[str] = ()
    list: str | None = None
    priority: int = 0
    before: datetime | None = None
    """Only live visits older than this, which are then made anew."""


def retry_all(engine: Engine, wanted: Selection) -> Counter[Stage]:
    """A batch to a transaction, so that workers are not kept waiting."""
    stages: Counter[Stage] = Counter()
    after: int | None = 0
    while after is not None:
        batch, after = transact(engine, partial(retry, wanted=wanted, after=after))
        stages += batch
    return stages


def retry(connection: Connection, wanted: Selection, after: int) -> tuple[Counter[Stage], int | None]:
    """Takes a batch of the sites after that id. Returns the stages that they need, and where to go on.

    Those that need `Stage.REPLAY` are not queued: no worker can read their archives.
    """
    lock(connection, "enqueue")
    failed = (
        select(*captures.c["id", "site_id", "archive", "bare", "list", "document", "visit_group"])
        .add_columns(verdicts.c.state.label("result"))
        .select_from(verdicts.join(captures))
        .where(CURRENT_VERDICT, verdicts.c.site_id > after)
        .where(
            ~exists().where(
                jobs.c.site_id == captures.c.site_id, jobs.c.archive == captures.c.archive, ~jobs.c.refresh
            )
        )
    )
    if wanted.states:
        failed = failed.where(verdicts.c.state.in_(wanted.states))
    if wanted.urls:
        failed = failed.where(verdicts.c.site_id.in_(select(sites.c.id).where(sites.c.url.in_(wanted.urls))))
    if wanted.list is not None:
        failed = failed.where(captures.c.list == wanted.list)
    if wanted.before:
        failed = failed.where(captures.c.archive == "", captures.c.scanned_at < wanted.before)
    rows = connection.execute(failed.order_by(verdicts.c.site_id).limit(BATCH)).all()

    by_list: dict[tuple[str, bool], list[NewJob]] = defaultdict(list)
    for row in rows:
        only_analysis_failed = row.result == State.CRASHED and row.document is not None and not wanted.before
        by_list[row.list, row.visit_group is not None].append(
            NewJob(row.site_id, row.archive, row.bare, row.id if only_analysis_failed else None)
        )
    for (name, all_profiles), new in sorted(by_list.items()):
        order = Order(name, timedelta(0), wanted.priority, all_profiles=all_profiles)
        doable = [job for job in new if job.stage is not Stage.REPLAY]
        drop_refreshes(connection, doable)
        add_jobs(connection, doable, order)
    stages = Counter(job.stage for new in by_list.values() for job in new)
    return stages, rows[-1].site_id if len(rows) == BATCH else None
