"""Deletes what was stored of pages. Verdicts and labels stay, so a purge changes no blocklist."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    FromClause,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    true,
    update,
)

from sitesift.db.bulk import among
from sitesift.db.chores import take_turn
from sitesift.db.labels import lock_sites
from sitesift.db.tables import VISIT, blobs, captures, jobs, leads, mirror_marks, sites, verdicts
from sitesift.db.tallies import Stage, count
from sitesift.db.transactions import lock, transact

BATCH = 500
CONTENT = captures.c["document", "html", "screenshot"]
NO_REASONS = ["its content was purged"]


@dataclass(frozen=True)
class Scope:
    """Captures that were asked of these hosts or URLs, or ended there. With neither, those of every site."""

    before: datetime | None = None
    hosts: Collection[str] = ()
    urls: Collection[str] = ()

    @property
    def is_named(self) -> bool:
        return bool(self.hosts or self.urls)


@dataclass
class Purged:
    captures: int = 0
    bytes: int = 0
    unjudged: int = 0
    """Captures that were kept because they wait for analysis."""
    shared: int = 0
    """Contents that were kept because other captures have the very same."""


def purge(engine: Engine, scope: Scope, *, dry_run: bool = False) -> Purged:
    """A batch to a transaction, so that workers are not kept waiting."""
    done, after, kept = Purged(), 0, set[bytes]()
    while batch := transact(engine, partial(_next_batch, scope=scope, after=after)):
        after = batch[-1]
        ready, freed, left = transact(engine, partial(_purge, batch=batch, scope=scope, dry_run=dry_run))
        done.captures += ready
        done.unjudged += len(batch) - ready
        done.bytes += sum(freed.values())
        kept = (kept | left) - freed.keys() if scope.is_named else kept
    done.shared = len(kept)
    return done


def _next_batch(connection: Connection, scope: Scope, after: int) -> Sequence[int]:
    # A group goes whole: judged again, a part of it could give another verdict.
    other = captures.alias()
    in_group = exists().where(other.c.visit_group == captures.c.visit_group, _is_in(scope, other))
    found = select(captures.c.id).where(captures.c.id > after, _is_in(scope, captures) | in_group)
    # A named site may have been purged by age, which leaves its title and quotations.
    if not scope.is_named:
        found = found.where(captures.c.document.is_not(None))
    return connection.scalars(found.order_by(captures.c.id).limit(BATCH)).all()


def _is_in(scope: Scope, table: FromClause) -> ColumnElement[bool]:
    is_old = table.c.scanned_at < scope.before if scope.before else true()
    return is_old & _is_at(scope, table) if scope.is_named else is_old


def _is_at(scope: Scope, table: FromClause) -> ColumnElement[bool]:
    asked = select(sites.c.id).where(sites.c.host.in_(scope.hosts) | sites.c.url.in_(scope.urls))
    starts = [
        f"{scheme}://{host}{end}" for scheme in ("http", "https") for host in scope.hosts for end in "/:"
    ]
    at_hosts = or_(false(), *(table.c.final_url.startswith(start, autoescape=True) for start in starts))
    return table.c.site_id.in_(asked) | table.c.final_url.in_(scope.urls) | at_hosts


def _purge(
    connection: Connection, batch: Sequence[int], scope: Scope, dry_run: bool
) -> tuple[int, dict[bytes, int], set[bytes]]:
    """Returns how many captures were ready, the size of each content that went, and those that stayed."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA secure_delete=ON")
    lock(connection, "enqueue")
    lock(connection, "blobs")
    in_hand = func.coalesce(jobs.c.capture_id, jobs.c.visit_group)
    unjudged = exists().where(jobs.c.site_id == captures.c.site_id, in_hand == VISIT, ~jobs.c.refresh)
    rows = connection.execute(
        select(*captures.c["id", "site_id"], *CONTENT).where(captures.c.id.in_(batch), ~unjudged)
    ).all()
    if dry_run:
        return len(rows), {}, set()
    ids, contents = [row.id for row in rows], {content for row in rows for content in row[2:] if content}
    refreshes = connection.scalars(
        delete(jobs).where(jobs.c.capture_id.in_(ids)).returning(jobs.c.list)
    ).all()
    lock_sites(connection, [row.site_id for row in rows])
    emptied = dict.fromkeys([*CONTENT.keys(), "screen_lines"]) | {"purged": True}
    connection.execute(update(captures).where(captures.c.id.in_(ids)).values(emptied))
    connection.execute(update(verdicts).where(verdicts.c.capture_id.in_(ids)).values(ocr=[]))
    connection.execute(delete(mirror_marks).where(mirror_marks.c.capture_id.in_(ids)))
    if scope.is_named:
        _forget_words(connection, ids)
    unused = (~exists().where(column == blobs.c.sha256) for column in CONTENT)
    gone = delete(blobs).where(among(connection, blobs.c.sha256, list(contents)), *unused)
    freed = dict(connection.execute(gone.returning(blobs.c.sha256, func.length(blobs.c.deflated))).all())
    take_turn(connection, "content purged")  # Changes the stamp of the exports.
    count(connection, Counter({(name, Stage.ANALYSE, ""): -n for name, n in Counter(refreshes).items()}))
    return len(rows), freed, contents - freed.keys()


def _forget_words(connection: Connection, capture_ids: list[int]) -> None:
    """The title, and what the reasons, findings and links quote."""

    def wordless(findings: list[dict[str, Any]]) -> dict[str, Any]:
        return {"reasons": NO_REASONS, "findings": [finding | {"text": ""} for finding in findings]}

    connection.execute(update(captures).where(captures.c.id.in_(capture_ids)).values(title=""))
    of_sites = select(captures.c.site_id).where(captures.c.id.in_(capture_ids))
    connection.execute(update(leads).where(leads.c.site_id.in_(of_sites)).values(text=""))
    quoting = select(*verdicts.c["id", "findings", "overruled"]).where(
        verdicts.c.capture_id.in_(capture_ids), verdicts.c.model.is_not(None) | verdicts.c.label.is_not(None)
    )
    for row in connection.execute(quoting).all():
        overruled = row.overruled and row.overruled | wordless(row.overruled["findings"])
        values = wordless(row.findings) | {"overruled": overruled}
        connection.execute(update(verdicts).where(verdicts.c.id == row.id).values(values))
