"""After a purge, removes the traces of what was deleted, and gives its space back."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from sitesift.db import trigrams
from sitesift.db.transactions import cause_of
from sitesift.errors import SitesiftError

QUICKLY_REWRITTEN = 2**30
"""A rewrite holds up the workers and needs as much disk again, so beyond this size it has to be asked for."""
TABLES = ("blobs", "captures", "verdicts")
LOCK_SECONDS = 5


def free_space(engine: Engine, *, rewrite: bool = False) -> str | None:
    """Returns why the files have not shrunk, if so. Their free space is then used for new pages."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        try:
            free = _free_sqlite if engine.dialect.name == "sqlite" else _free_postgresql
            return free(connection, rewrite)
        except (DBAPIError, SitesiftError) as error:
            return cause_of(error)


def _free_sqlite(connection: Connection, rewrite: bool) -> str | None:
    run = connection.exec_driver_sql
    why = _too_large(Path(str(connection.engine.url.database)).stat().st_size, rewrite)
    if not why:
        run(f"INSERT INTO {trigrams.INDEX} ({trigrams.INDEX}) VALUES ('optimize')")
        run("VACUUM")
    busy = run("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    return why or ("another program is reading the database" if busy else None)


def _free_postgresql(connection: Connection, rewrite: bool) -> str | None:
    run = connection.exec_driver_sql
    size = sum(run(f"SELECT pg_total_relation_size('{table}')").scalar_one() for table in TABLES)
    run(f"VACUUM {', '.join(TABLES)}")
    if why := _too_large(size, rewrite):
        return why
    run(f"SET lock_timeout = '{LOCK_SECONDS}s'")  # While it waits for a long query, all others wait for it.
    try:
        run(f"VACUUM FULL {', '.join(TABLES)}")
    finally:
        with suppress(DBAPIError):
            run("RESET lock_timeout")
    return None


def _too_large(size: int, rewrite: bool) -> str | None:
    if rewrite or size <= QUICKLY_REWRITTEN:
        return None
    return f"rewriting {size / 2**30:.1f} GB would hold up the workers; `sitesift purge --shrink` does it"
