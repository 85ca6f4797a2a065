"""A blocklist in the making. An unnamed SQLite database sorts it, and spills to disk."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from sitesift.errors import SitesiftError
from sitesift.exports.claims import Cause, Claim
from sitesift.hosts import parents_of

SCHEMA = """
    CREATE TABLE listed (name PRIMARY KEY, label, is_url, alone DEFAULT 0) WITHOUT ROWID;
    CREATE TABLE left_out (url PRIMARY KEY, host, cause) WITHOUT ROWID;
    PRAGMA cache_size=-16000"""


class Entry(NamedTuple):
    name: str
    """A host or a URL."""
    label: str
    is_url: bool
    alone: bool = False
    """A name below this one must not be blocked with it."""


class Ledger:
    def __init__(self, book: sqlite3.Connection) -> None:
        self._book = book
        self._book.executescript(SCHEMA)

    def add(self, name: str, label: str, *, is_url: bool = False) -> None:
        self._book.execute("INSERT OR IGNORE INTO listed VALUES (?, ?, ?, 0)", (name, label, is_url))

    def leave_out(self, claim: Claim, cause: Cause) -> None:
        self._book.execute(
            "INSERT OR IGNORE INTO left_out VALUES (?, ?, ?)", (claim.url, claim.host, cause.name)
        )

    def spare(self, hosts: Iterable[str]) -> None:
        """Call this once all is added. The hosts that were left out are spared too."""
        mark = "UPDATE listed SET alone = 1 WHERE name = ? AND ? NOT IN (SELECT name FROM listed)"
        left_out = self._book.execute("SELECT host FROM left_out WHERE cause <> ?", [Cause.INNER_PAGE.name])
        for spared in (hosts, (host for (host,) in left_out)):
            pairs = ((parent, host) for host in spared for parent in parents_of(host)[:-1])
            self._book.executemany(mark, pairs)

    def entries(self) -> Iterator[Entry]:
        return map(Entry._make, self._book.execute("SELECT * FROM listed ORDER BY name"))

    def left_out(self) -> dict[Cause, int]:
        """A page does not count if another got its host listed."""
        counts = "SELECT cause, count(*) FROM left_out WHERE host NOT IN (SELECT name FROM listed) GROUP BY 1"
        return {Cause[cause]: count for cause, count in self._book.execute(counts)}


@contextmanager
def open_ledger() -> Iterator[Ledger]:
    try:
        with closing(sqlite3.connect("")) as book:
            yield Ledger(book)
    except sqlite3.OperationalError as error:
        raise SitesiftError(f"cannot sort the list in the temporary folder: {error}") from None
