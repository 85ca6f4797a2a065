"""The intake stage: reads sources into the queue, and gives every line its outcome."""

import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

from sqlalchemy import Engine

from sitesift.crawler.archives.recorded import Archive
from sitesift.crawler.egress.addresses import refusal_for
from sitesift.crawler.sources import open_sources
from sitesift.crawler.urls import host_of
from sitesift.db.enqueue import Order, Wanted, enqueue
from sitesift.db.transactions import transact
from sitesift.records import Entry, Outcome
from sitesift.settings import Settings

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
        # An unnamed SQLite database is a set that spills to disk.
        with closing(sqlite3.connect("")) as seen:
            seen.execute("PRAGMA cache_size=-64000")
            seen.execute("CREATE TABLE seen (page TEXT PRIMARY KEY, source, line) WITHOUT ROWID")
            for source in open_sources(arguments):
                if source.archive:
                    self.archives[source.archive.key] = source.archive
                run = self.run if self._waits or source.archive else None
                order = replace(self._order, list=self._order.list or source.name, run=run)
                entries = iter(source.entries)
                while batch := list(islice(entries, BATCH)):
                    screened = [self._screen(entry, source.name, seen) for entry in batch]
                    yield from self._queue(source.name, screened, order)

    def _screen(self, entry: Entry, source: str, seen: sqlite3.Connection) -> tuple[Entry, Wanted | None]:
        if entry.outcome is not Outcome.QUEUED or entry.url is None:
            return entry, None
        host = host_of(entry.url)
        if not (self._waits or entry.archive) and (reason := refusal_for(host, self._settings.allow_address)):
            return replace(entry, outcome=Outcome.REJECTED, reason=reason), None
        page = entry.archive + entry.url
        if seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", (page, source, entry.line)).rowcount:
            return entry, Wanted(entry.url, host, entry.bare, entry.archive)
        first_source, line = seen.execute("SELECT source, line FROM seen WHERE page = ?", (page,)).fetchone()
        reason = f"same as line {line}" + (f" of {first_source}" if first_source != source else "")
        return replace(entry, outcome=Outcome.DUPLICATE, reason=reason), None

    def _queue(
        self, source: str, batch: list[tuple[Entry, Wanted | None]], order: Order
    ) -> Iterator[Receipt]:
        pages = [wanted for _, wanted in batch if wanted]
        placed = iter(transact(self._engine, lambda connection: enqueue(connection, pages, order)))
        for entry, wanted in batch:
            site_id, not_queued = next(placed) if wanted else (None, None)
            if not_queued:
                entry = replace(entry, outcome=Outcome.DUPLICATE, reason=not_queued)
            yield Receipt(source, entry, site_id)
