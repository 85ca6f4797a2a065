"""The state of each discovery: its pages in the order found, its budget, and the links that it met."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import Connection, Exists, delete, exists, insert, select, text, update

from sitesift.db.bulk import among, insert_columns
from sitesift.db.clauses import JUDGED_SITES, AnyRow, is_latest_of
from sitesift.db.enqueue import Order
from sitesift.db.storable import clean
from sitesift.db.tables import captures, discoveries, frontier, jobs, leads, sites, verdicts
from sitesift.db.transactions import clock, upsert

DISCOVERED = "discovered"
"""The list that they are queued in."""
KEPT_IDLE = timedelta(days=7)
# Written as in the index, since SQLite would not match `pending = 1` to it.
PENDING = text("frontier.pending")


class Member(NamedTuple):
    site_id: int
    archive: str
    owner: str


class Lead(NamedTuple):
    target: str
    owner: str
    kind: str
    text: str
    outcome: str = ""


def begin(connection: Connection, key: str, order: Order, *, is_scan: bool) -> None:
    """Unless it has begun. The caller holds the lock "enqueue", as for every change here."""
    now = clock(connection)
    plan = {"depth": order.discover, "budget": order.budget, "max_age": order.max_age.total_seconds()}
    plan |= {"priority": order.priority, "all_profiles": order.all_profiles, "used_at": now}
    adding = upsert(connection, discoveries).values(id=key, is_scan=is_scan, **plan)
    if connection.scalar(adding.on_conflict_do_nothing().returning(discoveries.c.id)):
        _forget_idle(connection, now - KEPT_IDLE.total_seconds())


def _forget_idle(connection: Connection, before: float) -> None:
    """Those that ended, and those of scans that were stopped: run again, a scan begins its own."""
    idle = select(discoveries.c.id).where(discoveries.c.used_at < before)
    keys = connection.scalars(idle.where(discoveries.c.is_scan | ~_has_pending())).all()
    connection.execute(delete(frontier).where(frontier.c.discovery.in_(keys)))
    connection.execute(delete(discoveries).where(discoveries.c.id.in_(keys)))


def _has_pending() -> Exists:
    return exists().where(frontier.c.discovery == discoveries.c.id, PENDING)


def left_to_workers(connection: Connection) -> Sequence[str]:
    return connection.scalars(select(discoveries.c.id).where(~discoveries.c.is_scan, _has_pending())).all()


def order_of(connection: Connection, key: str) -> Order:
    """How it queues what it finds, with the budget that is left."""
    row = connection.execute(select(discoveries).where(discoveries.c.id == key)).one()
    return Order(
        DISCOVERED,
        timedelta(seconds=row.max_age),
        row.priority,
        run=key if row.is_scan else None,
        all_profiles=row.all_profiles,
        discover=row.depth,
        budget=row.budget,
    )


def add_members(connection: Connection, key: str, new: Sequence[Member], depth: int, *, last: bool) -> None:
    """Those that were found, not listed, are paid for from the budget."""
    if new:
        site_ids, archives, owners = zip(*new, strict=True)
        columns = {"site_id": site_ids, "archive": archives, "owner": list(map(clean, owners))}
        insert_columns(connection, frontier, columns, discovery=key, depth=depth, pending=not last)
    left = discoveries.c.budget - (len(new) if depth else 0)
    spend = update(discoveries).where(discoveries.c.id == key)
    connection.execute(spend.values(budget=left, used_at=clock(connection)))


def ready(connection: Connection, key: str, limit: int) -> list[AnyRow]:
    """The next pages, up to the first that awaits its result. In a fixed order, each run spends alike."""
    waits = exists().where(jobs.c.site_id == frontier.c.site_id, jobs.c.archive == frontier.c.archive)
    rows = select(frontier, waits.label("waits")).where(frontier.c.discovery == key, PENDING)
    found = connection.execute(rows.order_by(frontier.c.id).limit(limit)).all()
    return list(takewhile(lambda row: not row.waits, found))


def take_results(connection: Connection, members: Sequence[AnyRow]) -> dict[tuple[int, str], AnyRow]:
    """Marks them as followed. Gives the latest result of each site and archive."""
    taken = among(connection, frontier.c.id, [member.id for member in members])
    connection.execute(update(frontier).where(taken).values(pending=False))
    rows = connection.execute(
        select(*verdicts.c["site_id", "label", "findings"], sites.c.url)
        .add_columns(*captures.c["archive", "scanned_at", "final_url", "chain", "document"])
        .select_from(JUDGED_SITES)
        .where(is_latest_of(connection, [member.site_id for member in members]))
    )
    return {(row.site_id, row.archive): row for row in rows}


def owners_taken(connection: Connection, key: str, owners: Collection[str]) -> set[str]:
    taken = select(frontier.c.owner).where(frontier.c.discovery == key)
    return set(connection.scalars(taken.where(among(connection, frontier.c.owner, list(owners)))))


def record_leads(connection: Connection, page: AnyRow, depth: int, found: Sequence[Lead]) -> None:
    """In place of those that the page had."""
    connection.execute(delete(leads).where(leads.c.site_id == page.site_id))
    if found:
        adding = insert(leads).values(site_id=page.site_id, depth=depth, seen_at=page.scanned_at)
        connection.execute(adding, [lead._asdict() for lead in found])


def leading_to(connection: Connection, owner: str, limit: int) -> Sequence[AnyRow]:
    """The latest links to a site, each with the URL of the page that has it."""
    rows = select(leads, sites.c.url).join_from(leads, sites).where(leads.c.owner == owner)
    return connection.execute(rows.order_by(leads.c.id.desc()).limit(limit)).all()
