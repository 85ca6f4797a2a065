"""The intake stage: reads sources into the queue, and gives every line its outcome."""

import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from multiprocessing.pool import ThreadPool

from sqlalchemy import Connection, Engine

from sitesift.crawler.archives.recorded import Archive
from sitesift.crawler.egress.addresses import refusal_for
from sitesift.crawler.sources import Source, open_sources
from sitesift.crawler.urls import host_of
from sitesift.db import frontier
from sitesift.db.enqueue import Order, Placed, enqueue
from sitesift.db.sites import Wanted
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.records import Entry, Outcome
from sitesift.settings import Settings
from sitesift.workers.discovery import members_of

# Each batch rewrites much of three indexes, so it is large; SQLite takes 32,766 parameters at most.
BATCH = 25_000


@dataclass(frozen=True, slots=True)
class Receipt:
    source: str
    entry: Entry
    site_id: int | None = None
    """Set where a page is first named, whether or not it needed a new job."""


class Intake:
    def __init__(self, engine: Engine, order: Order, settings: Settings, *, waits: bool) -> None:
        """A scan `waits` for its URLs, and gives a refused address its row. `queue` rejects it at once."""
        self.run = secrets.token_hex(6)
        """Marks the jobs that this process is to see through."""
        self.archives: dict[str, Archive] = {}
        self._engine, self._order, self._settings, self._waits = engine, order, settings, waits

    def read(self, arguments: Sequence[str]) -> Iterator[Receipt]:
        return self.take(open_sources(arguments))

    def take(self, sources: Iterable[Source]) -> Iterator[Receipt]:
        with closing(_Seen()) as seen, ThreadPool(1) as writer:
            for source in sources:
                if source.archive:
                    self.archives[source.archive.key] = source.archive
                run = self.run if self._waits or source.archive else None
                order = replace(self._order, list=self._order.list or source.name, run=run)
                entries = (self._screen(entry, source.name, seen) for entry in source.entries)
                batch = list(islice(entries, BATCH))
                while batch:
                    # The database takes one batch while the next is read.
                    written = writer.apply_async(self._queue, (source.name, batch, order))
                    try:
                        batch = list(islice(entries, BATCH))
                    except SitesiftError:
                        yield from written.get()
                        raise
                    yield from written.get()

    def _screen(self, entry: Entry, source: str, seen: _Seen) -> tuple[Entry, Wanted | None]:
        if entry.outcome is not Outcome.QUEUED or entry.url is None:
            return entry, None
        host = host_of(entry.url)
        if not (self._waits or entry.archive) and (reason := refusal_for(host, self._settings.allow_address)):
            return replace(entry, outcome=Outcome.REJECTED, reason=reason), None
        if earlier := seen.add(entry.archive + entry.url, source, entry.line):
            return replace(entry, outcome=Outcome.DUPLICATE, reason=f"same as {earlier}"), None
        return entry, Wanted(entry.url, host, entry.bare, entry.archive)

    def _queue(self, source: str, batch: list[tuple[Entry, Wanted | None]], order: Order) -> list[Receipt]:
        pages = [wanted for _, wanted in batch if wanted]
        placed = iter(transact(self._engine, lambda connection: self._place(connection, pages, order)))
        receipts = []
        for entry, wanted in batch:
            site_id, not_queued = next(placed) if wanted else (None, None)
            if not_queued:
                entry = replace(entry, outcome=Outcome.DUPLICATE, reason=not_queued)
            receipts.append(Receipt(source, entry, site_id))
        return receipts

    def _place(self, connection: Connection, pages: list[Wanted], order: Order) -> list[Placed]:
        placed = enqueue(connection, pages, order)
        if order.discover and not order.dry_run:
            frontier.begin(connection, self.run, order, is_scan=self._waits)
            frontier.add_members(connection, self.run, members_of(pages, placed), 0, last=False)
        return placed


class _Seen:
    """The pages named so far. An unnamed SQLite database is a set that spills to disk."""

    def __init__(self) -> None:
        self._pages = sqlite3.connect("")
        self._pages.execute("PRAGMA cache_size=-64000")
        self._pages.execute("CREATE TABLE seen (page TEXT PRIMARY KEY, source, line) WITHOUT ROWID")

    def add(self, page: str, source: str, line: int) -> str | None:
        """Returns where it was named before, if it was."""
        if self._pages.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", (page, source, line)).rowcount:
            return None
        first, line = self._pages.execute("SELECT source, line FROM seen WHERE page = ?", (page,)).fetchone()
        return f"line {line}" + (f" of {first}" if first != source else "")

    def close(self) -> None:
        self._pages.close()
