"""Adds URLs to the queue, unless they are in it or have a fresh result."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, case, func, insert, select, update

from sitesift.db.storable import clean
from sitesift.db.tables import captures, jobs, sites, verdicts
from sitesift.db.tallies import Changes, Stage, count
from sitesift.db.transactions import clock, lock
from sitesift.records import State

# The fault may have been our own network's, so a failure that often clears is not kept for long.
PASSING_MAX_AGE = timedelta(hours=1)


class Wanted(NamedTuple):
    url: str
    host: str
    bare: bool
    archive: str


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


def enqueue(connection: Connection, batch: Sequence[Wanted], order: Order) -> list[Placed]:
    """The batch holds no URL twice from one archive."""
    if not order.dry_run:
        lock(connection, "enqueue")
    now = clock(connection)
    hashes = [hashlib.blake2b(clean(wanted.url).encode(), digest_size=16).digest() for wanted in batch]
    found = connection.execute(select(sites.c.url_hash, sites.c.id).where(sites.c.url_hash.in_(hashes)))
    site_ids: dict[bytes, int] = {row.url_hash: row.id for row in found}
    waiting, fresh = _known(connection, list(site_ids.values()), order, now)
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
            placed.append(Placed(site_id, f"already scanned on {fresh[key]:%Y-%m-%d}"))
        else:
            new_jobs.append({"site_id": site_id, "archive": wanted.archive, "bare": wanted.bare})
            placed.append(Placed(site_id, None))
    if not order.dry_run:
        _adopt(connection, adopted, order, now)
        _add_jobs(connection, new_jobs, order, now)
    return placed


Key = tuple[int | None, str]


def _known(
    connection: Connection, site_ids: list[int], order: Order, now: float
) -> tuple[dict[Key, int], dict[Key, datetime]]:
    """The jobs that these sites have, and the times of their fresh results."""
    if not site_ids:
        return {}, {}
    # Jobs are read first: one that finishes meanwhile is then seen twice rather than never.
    queued = connection.execute(
        select(jobs.c.site_id, jobs.c.archive, jobs.c.id).where(jobs.c.site_id.in_(site_ids))
    )
    waiting: dict[Key, int] = {(site_id, archive): job_id for site_id, archive, job_id in queued}
    latest = (
        select(func.max(verdicts.c.id))
        .join(captures)
        .where(captures.c.site_id.in_(site_ids))
        .group_by(captures.c.site_id, captures.c.archive)
    )
    results = connection.execute(
        select(*captures.c["site_id", "archive", "scanned_at", "route", "dead_end", "passing"])
        .add_columns(verdicts.c.state)
        .select_from(verdicts.join(captures))
        .where(verdicts.c.id.in_(latest))
    )
    moment = datetime.fromtimestamp(now, UTC)
    return waiting, {(r.site_id, r.archive): r.scanned_at for r in results if _is_fresh(r, order, moment)}


def _is_fresh(result: Row[*tuple[Any, ...]], order: Order, now: datetime) -> bool:
    if result.archive and result.state != State.CRASHED:
        return order.max_age > timedelta(0)
    failed = result.state != State.OK or result.dead_end is not None
    if failed and order.route not in (None, result.route):
        return False
    passing = failed and (result.passing or result.state == State.CRASHED)
    max_age = min(order.max_age, PASSING_MAX_AGE) if passing else order.max_age
    return bool(now - result.scanned_at.replace(tzinfo=UTC) < max_age)


def _add_sites(connection: Connection, new: dict[bytes, Wanted]) -> dict[bytes, int]:
    if not new:
        return {}
    rows = [
        {"url_hash": url_hash, "url": wanted.url, "host": wanted.host} for url_hash, wanted in new.items()
    ]
    added = connection.execute(insert(sites).returning(sites.c.url_hash, sites.c.id), rows)
    return {row.url_hash: row.id for row in added}


def _adopt(connection: Connection, job_ids: list[int], order: Order, now: float) -> None:
    """Waiting jobs join the scan that asks for them, and take the higher of the two priorities."""
    chosen = update(jobs).where(jobs.c.id.in_(job_ids))
    # A turn was booked among other jobs than those it now joins. A retry keeps its time.
    unbooked = {"due_at": case((jobs.c.booked, now), else_=jobs.c.due_at), "booked": False}
    if job_ids and order.run:
        connection.execute(chosen.values(run=order.run, **unbooked))
    if job_ids:
        connection.execute(
            chosen.where(jobs.c.priority < order.priority).values(priority=order.priority, **unbooked)
        )


def _add_jobs(connection: Connection, rows: list[dict[str, Any]], order: Order, now: float) -> None:
    if not rows:
        return
    for row in rows:
        row["stage"] = Stage.REPLAY if row["archive"] else Stage.CAPTURE
    shared = insert(jobs).values(
        list=order.list, priority=order.priority, run=order.run, due_at=now, booked=False
    )
    connection.execute(shared, rows)
    count(connection, Changes((order.list, row["stage"], "") for row in rows))
