"""Adds URLs to the queue, unless they are in it or have a fresh result."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, case, delete, func, select, update

from sitesift.db.bulk import among, insert_columns
from sitesift.db.storable import clean
from sitesift.db.tables import captures, jobs, sites, verdicts
from sitesift.db.tallies import Changes, Stage, count
from sitesift.db.transactions import clock, lock
from sitesift.db.visits import known_to_cloak, want_all_profiles
from sitesift.records import DISCOVERY_BUDGET, State

# The fault may have been our own network's, so a failure that often clears is not kept for long.
PASSING_MAX_AGE = timedelta(hours=1)


class Wanted(NamedTuple):
    url: str
    host: str
    bare: bool
    archive: str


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
    max_age: timedelta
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
    hashes = [_hash_of(wanted.url) for wanted in batch]
    site_ids = _site_ids(connection, among(connection, sites.c.url_hash, hashes))
    if order.all_profiles and not order.dry_run:
        # First, so that a job which ends meanwhile is seen as a result that lacks them.
        live = (url_hash for url_hash, wanted in zip(hashes, batch, strict=True) if not wanted.archive)
        want_all_profiles(connection, [site_ids[url_hash] for url_hash in live if url_hash in site_ids])
    met_before = list(site_ids.values())
    waiting, refreshing, fresh = _known(connection, met_before, order, now)
    if not order.dry_run:
        site_ids |= _add_sites(
            connection, {h: w for h, w in zip(hashes, batch, strict=True) if h not in site_ids}
        )

    placed, new_jobs, adopted = [], [], []
    for url_hash, wanted in zip(hashes, batch, strict=True):
        site_id = site_ids.get(url_hash)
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


def find_sites(connection: Connection, urls: Sequence[str]) -> dict[str, int]:
    hashes = {url: _hash_of(url) for url in urls}
    found = _site_ids(connection, among(connection, sites.c.url_hash, list(hashes.values())))
    return {url: found[url_hash] for url, url_hash in hashes.items() if url_hash in found}


def add_sites(connection: Connection, batch: Sequence[Wanted]) -> None:
    """Those that are new, with no job. The caller holds the lock "enqueue"."""
    known = find_sites(connection, [wanted.url for wanted in batch])
    _add_sites(connection, {_hash_of(wanted.url): wanted for wanted in batch if wanted.url not in known})


def _hash_of(url: str) -> bytes:
    return hashlib.blake2b(clean(url).encode(), digest_size=16).digest()


Key = tuple[int | None, str]


def _known(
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
    latest = (
        select(func.max(verdicts.c.id))
        .join(captures)
        .where(among(connection, captures.c.site_id, site_ids))
        .group_by(captures.c.site_id, captures.c.archive)
    )
    results = connection.execute(
        select(*captures.c["site_id", "archive", "scanned_at", "route", "dead_end", "passing"])
        .add_columns(captures.c.visit_group, verdicts.c.state)
        .select_from(verdicts.join(captures))
        .where(verdicts.c.id.in_(latest))
    )
    moment = datetime.fromtimestamp(now, UTC)
    fresh: dict[Key, datetime] = {
        (r.site_id, r.archive): r.scanned_at for r in results if _is_fresh(r, order, moment)
    }
    return waiting, refreshing, fresh


def _is_fresh(result: Row[*tuple[Any, ...]], order: Order, now: datetime) -> bool:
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


def _site_ids(connection: Connection, which: ColumnElement[bool]) -> dict[bytes, int]:
    return dict(connection.execute(select(sites.c.url_hash, sites.c.id).where(which)).all())


def _add_sites(connection: Connection, new: dict[bytes, Wanted]) -> dict[bytes, int]:
    if not new:
        return {}
    last = connection.scalar(select(func.max(sites.c.id))) or 0
    urls, hosts = (
        [clean(wanted.url) for wanted in new.values()],
        [clean(wanted.host) for wanted in new.values()],
    )
    insert_columns(connection, sites, {"url_hash": list(new), "url": urls, "host": hosts})
    return _site_ids(connection, sites.c.id > last)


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
