"""Transactions that outlast a busy or restarting database, and the few ways in which the two differ."""

import logging
import sqlite3
import time
import zlib
from collections.abc import Callable
from datetime import UTC, datetime

from sqlalchemy import Connection, Engine, Insert, Table, func, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from sitesift.db.space import DISK_IS_FULL, is_full, is_patient, wait_for_room
from sitesift.errors import SitesiftError

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 600
# A lost connection; a deadlock; too many connections; a server that is stopping or starting.
PASSING_SQLSTATES = ("08", "40", "53300", "57P01", "57P02", "57P03", "25P03")

LOCK_SPACE = int.from_bytes(b"sift")


def transact[T](engine: Engine, work: Callable[[Connection], T]) -> T:
    """`work` may run several times, and takes effect once."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    failures = 0
    while True:
        try:
            with engine.begin() as connection:
                return work(connection)
        except DBAPIError as error:
            if is_full(error):
                if not is_patient(engine):
                    raise SitesiftError(f"{DISK_IS_FULL}: {cause_of(error)}") from None
                wait_for_room()
                give_up_at = time.monotonic() + PATIENCE_SECONDS
                continue
            if not is_passing(error):
                raise
            if time.monotonic() > give_up_at:
                raise SitesiftError(f"gave up waiting for the database: {cause_of(error)}") from None
            if failures % 10 == 1:
                logger.warning("waiting for the database: %s", cause_of(error))
            time.sleep(min(0.2 * 2**failures, 3))
            failures += 1


def is_passing(error: DBAPIError) -> bool:
    if isinstance(error.orig, sqlite3.Error):
        return is_busy(error.orig)
    if sqlstate := getattr(error.orig, "pgcode", None):
        return bool(sqlstate.startswith(PASSING_SQLSTATES))
    return error.connection_invalidated or isinstance(error, OperationalError | InterfaceError)


def is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def cause_of(error: Exception) -> str:
    cause = getattr(error, "orig", error)
    return " ".join(str(cause).partition("\nLINE ")[0].split())


def lock(connection: Connection, name: str, *, shared: bool = False) -> None:
    """Waits for every other transaction that took this lock. SQLite has one lock for all writers."""
    if connection.dialect.name == "postgresql":
        take = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
        connection.execute(select(take(zlib.crc32(f"sitesift {name}".encode()))))
    elif not connection.connection.in_transaction:
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def try_locks(connection: Connection, names: set[str]) -> set[str]:
    """The names that no other transaction has locked, which are now this one's. SQLite needs `lock` first."""
    if connection.dialect.name == "sqlite":
        return names
    # Names share a few locks, since the server has room for only some thousands.
    keys = {name: zlib.crc32(name.encode()) % 1024 for name in names}
    query = text("SELECT key FROM unnest(:keys) AS key WHERE pg_try_advisory_xact_lock(:space, key)")
    taken = set(connection.scalars(query, {"keys": list(set(keys.values())), "space": LOCK_SPACE}))
    return {name for name, key in keys.items() if key in taken}


def clock(connection: Connection) -> float:
    """One clock for all nodes."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.execute(text("SELECT extract(epoch FROM clock_timestamp())")).scalar_one())


def moment(connection: Connection) -> datetime:
    return datetime.fromtimestamp(clock(connection), UTC)


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes ON CONFLICT."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def replacing(connection: Connection, table: Table) -> Insert:
    """An INSERT whose rows take the place of those with the same primary key."""
    insert = upsert(connection, table)
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=dict(insert.excluded))
