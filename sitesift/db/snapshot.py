"""One moment of an embedded database, in this release's schema. The file itself is only read."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sitesift.db.engine import open_database
from sitesift.db.schema import VERSION_TABLE, is_current
from sitesift.errors import SitesiftError
from sitesift.settings import Settings


@contextmanager
def snapshot(file: Path, report: Callable[[str], None]) -> Iterator[sqlite3.Connection]:
    if not file.is_file():
        raise SitesiftError(f"there is no database file at {file}")
    try:
        with _reading(file) as source:
            source.execute("BEGIN")  # From the first read on, a running scan's writes are not seen.
            (revision,) = source.execute(f"SELECT max(version_num) FROM {VERSION_TABLE}").fetchone()
            if is_current(revision):
                yield source
                return
            with TemporaryDirectory(prefix="sitesift-") as folder:
                report(f"Upgrading a copy of schema {revision} in {folder} (TMPDIR moves it).")
                with _reading(_upgraded_copy(source, Path(folder))) as upgraded:
                    yield upgraded
    except sqlite3.Error as error:
        raise SitesiftError(f"cannot read {file} as a sitesift database: {error}") from None


def _reading(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True))


def _upgraded_copy(source: sqlite3.Connection, home: Path) -> Path:
    file = home / "sitesift.db"
    try:
        with closing(sqlite3.connect(file)) as copy:
            source.backup(copy, pages=10_000, progress=lambda *_: None)  # Lets Ctrl-C through.
    except sqlite3.OperationalError as error:
        raise SitesiftError(f"cannot make a copy in {home}: {error}") from None
    open_database(Settings(home=home)).dispose()
    return file
