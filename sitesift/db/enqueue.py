"""Adds URLs to the queue, unless they are in it or have a fresh result."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, case, delete, select, update

from sitesift.db.bulk import among, insert_columns
from sitesift.db.freshness import jobs_and_results
from sitesift.db.sites import Wanted, find_sites, insert_sites
from sitesift.db.storable import clean
from sitesift.db.tables import jobs
from sitesift.db.tallies import Changes, Stage, count
from sitesift.db.transactions import clock, lock
from sitesift.db.visits import known_to_cloak, want_all_profiles
from sitesift.records import DISCOVERY_BUDGET, MAX_AGE_DAYS


class NewJob(NamedTuple):
    site_id: int | None
    archive: str
    bare: bool
    capture_id: int | None = None
    """Set if only the analysis is to be done."""

    @property
    def stage(self) -> Stage:
        return Stage.ANALYSE if self.capture_id else Stage.REPLAY if self.archive else Stage.CAPTURE


class Placed(NamedTuple):
    site_id: int | None
    """None for a new URL in a dry run."""
    not_queued: str | None
    """Why no job was added."""


@dataclass(frozen=True)
class Order:
    """How a list is to be queued."""

    list: str
    max_age: timedelta = timedelta(MAX_AGE_DAYS)
    priority: int = 0
    run: str | None = None
    route: str | None = None
    """If given, a failure seen under other network settings is not a fresh result."""
    dry_run: bool = False
    all_profiles: bool = False
    discover: int = 0
    """How many links deep to follow what its pages lead to."""
    budget: int = DISCOVERY_BUDGET
    """The most pages that this may add."""


def enqueue(connection: Connection, batch: Sequence[Wanted], order: Order) -> list[Placed]:
    """The batch holds no URL twice from one archive."""
    if not order.dry_run:
        lock(connection, "enqueue")
    now = clock(connection)
    site_ids = find_sites(connection, [wanted.url for wanted in batch])
    if order.all_profiles and not order.dry_run:
        # First, so that a job which ends meanwhile is seen as a result that lacks them.
        live = (wanted.url for wanted in batch if not wanted.archive)
        want_all_profiles(connection, [site_ids[url] for url in live if url in site_ids])
    met_before = list(site_ids.values())
    waiting, refreshing, fresh = jobs_and_results(connection, met_before, order, now)
    if not order.dry_run:
        site_ids |= insert_sites(connection, [wanted for wanted in batch if wanted.url not in site_ids])

    placed, new_jobs, adopted = [], [], []
    for wanted in batch:
        site_id = site_ids.get(wanted.url)
        key = (site_id, wanted.archive)
        if key in waiting:
            adopted.append(waiting[key])
            placed.append(Placed(site_id, "already in the queue"))
        elif key in fresh:
            adopted += [refreshing[key]] if order.run and key in refreshing else []
            placed.append(Placed(site_id, f"already scanned on {fresh[key]:%Y-%m-%d}"))
        else:
            new_jobs.append(NewJob(site_id, wanted.archive, wanted.bare))
            placed.append(Placed(site_id, None))
    if not order.dry_run:
        _adopt(connection, adopted, order, now)
        if refreshing:
            drop_refreshes(connection, new_jobs)
        add_jobs(connection, new_jobs, order)
        # The desktop alone would find a cloaked victim clean, or take it for the spam that it is sent to.
        if new_jobs and met_before and (cloakers := known_to_cloak(connection, met_before)):
            want_all_profiles(connection, cloakers)
    return placed


def _adopt(connection: Connection, job_ids: list[int], order: Order, now: float) -> None:
    """Waiting jobs join the scan that asks for them, and take the higher of the two priorities."""
    chosen = update(jobs).where(among(connection, jobs.c.id, job_ids))
    # A turn was booked among other jobs than those it now joins. A retry keeps its time.
    unbooked = {"due_at": case((jobs.c.booked, now), else_=jobs.c.due_at), "booked": False}
    if job_ids and order.run:
        connection.execute(chosen.values(run=order.run, **unbooked))
    if job_ids:
        connection.execute(
            chosen.where(jobs.c.priority < order.priority).values(priority=order.priority, **unbooked)
        )


def drop_refreshes(connection: Connection, new: Sequence[NewJob]) -> None:
    """A page has one job at a time, and a visit also gets it a verdict from the active model."""
    pages = {(job.site_id, job.archive) for job in new}
    refreshes = select(*jobs.c["id", "site_id", "archive"]).where(jobs.c.refresh)
    found = connection.execute(
        refreshes.where(among(connection, jobs.c.site_id, [job.site_id for job in new]))
    )
    ids = [row.id for row in found if (row.site_id, row.archive) in pages]
    lists = Counter(
        connection.scalars(delete(jobs).where(among(connection, jobs.c.id, ids)).returning(jobs.c.list))
    )
    count(connection, Changes({(name, Stage.ANALYSE, ""): -number for name, number in lists.items()}))


def add_jobs(connection: Connection, new: Sequence[NewJob], order: Order) -> None:
    """The caller holds the lock "enqueue", and knows that these pages have no job."""
    alike: dict[tuple[Stage, str], list[NewJob]] = defaultdict(list)
    for job in new:
        alike[job.stage, job.archive].append(job)
    changes = Changes()
    shared = {"list": clean(order.list), "priority": order.priority, "run": order.run, "booked": False}
    for (stage, archive), group in alike.items():
        varying = ("site_id", "bare", "capture_id") if stage is Stage.ANALYSE else ("site_id", "bare")
        columns = {name: [getattr(job, name) for job in group] for name in varying}
        kind = {"stage": stage, "archive": archive, "all_profiles": order.all_profiles and not archive}
        insert_columns(connection, jobs, columns, due_at=clock(connection), **kind, **shared)
        changes[order.list, stage, ""] += len(group)
    count(connection, changes)
