"""Opens the database."""

import sqlite3
import time
from pathlib import Path
from typing import Any

from pydantic_core import from_json
from sqlalchemy import URL, Engine, ExceptionContext, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError

from sitesift.db.schema import ensure_schema
from sitesift.db.space import DISK_IS_FULL, is_full, patient, wait_for_room
from sitesift.db.storable import to_json
from sitesift.db.transactions import cause_of, is_busy, is_passing
from sitesift.errors import SitesiftError
from sitesift.settings import Settings

# A worker that freezes inside a transaction must not keep its locks.
IDLE_TRANSACTION_MS = 30_000
# A server whose machine has vanished sends no reset, and TCP would wait for hours.
KEEPALIVE = {
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 60_000,
}
MAX_CONNECTIONS = 4
"""Of one process. PostgreSQL has 100 for all by default."""
# Ctrl-C cannot break this wait, so it is short and `transact` repeats it.
SQLITE_BUSY_SECONDS = 5


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.home / "sitesift.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except ArgumentError, ValueError:
        raise SitesiftError("the database URL must look like postgresql://user:password@host/name") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg2")
    if url.get_backend_name() != "sqlite" or url.host or url.database in (None, "", ":memory:"):
        raise SitesiftError("the database must be PostgreSQL or an SQLite file")
    return url


def is_yet_to_be_made(settings: Settings) -> bool:
    """Whether the database is an SQLite file that opening it would create."""
    url = database_url(settings)
    return url.get_backend_name() == "sqlite" and not Path(str(url.database)).exists()


def describe(url: URL) -> str:
    """Without the password, which may also be in the query."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def open_database(settings: Settings, *, waits_for_room: bool = False) -> Engine:
    """Creates or upgrades the schema if need be. Use the engine through `transact`."""
    url = database_url(settings)
    try:
        if settings.database_url is None:
            settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        engine = patient(engine_for(settings)) if waits_for_room else engine_for(settings)
        while waits_for_room and not _opens(engine):
            wait_for_room()
        ensure_schema(engine)
    except (DBAPIError, OSError) as error:
        raise _unusable(url, error) from None
    return engine


def _opens(engine: Engine) -> bool:
    """SQLite needs a little room even to read."""
    try:
        with engine.connect() as connection:
            inspect(connection).get_table_names()
    except DBAPIError as error:
        return not is_full(error)
    return True


def engine_for(settings: Settings) -> Engine:
    """Makes no connection yet, so that a worker which starts while the database is away can wait for it."""
    url = database_url(settings)
    return _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)


def _unusable(url: URL, error: Exception) -> SitesiftError:
    cause = DISK_IS_FULL if is_full(error) else cause_of(error)
    return SitesiftError(f"cannot use the database {describe(url)}: {cause}")


def _create_engine(url: URL, connect_args: dict[str, Any], **pool: Any) -> Engine:
    engine = create_engine(
        url,
        connect_args=connect_args,
        json_serializer=to_json,
        json_deserializer=from_json,
        hide_parameters=True,
        **pool,
    )

    @event.listens_for(engine, "handle_error")
    def explain(context: ExceptionContext) -> None:
        """A damaged file or a missing table is the user's to mend. A refused row is a bug."""
        error = context.sqlalchemy_exception
        if context.is_disconnect or not isinstance(error, DBAPIError):
            return
        if not (is_passing(error) or is_full(error) or isinstance(error, IntegrityError | DataError)):
            raise _unusable(url, error)

    return engine


def _postgresql(url: URL) -> Engine:
    options = {"connect_timeout": 10, "client_encoding": "utf8", "application_name": "sitesift"}
    engine = _create_engine(
        url, options | KEEPALIVE, pool_size=MAX_CONNECTIONS, max_overflow=0, pool_timeout=None
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        with connection, connection.cursor() as cursor:
            cursor.execute(f"SET idle_in_transaction_session_timeout = {IDLE_TRANSACTION_MS}")
            cursor.execute("SET TIME ZONE 'UTC'")

    return engine


def _sqlite(url: URL) -> Engine:
    # The driver begins a transaction at the first write, and `lock` begins one sooner.
    engine = _create_engine(url, {"timeout": SQLITE_BUSY_SECONDS, "isolation_level": "IMMEDIATE"})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        _use_wal(connection)
        connection.executescript(
            "PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON; PRAGMA cache_size=-128000"
        )

    return engine


def _use_wal(connection: sqlite3.Connection) -> None:
    """Changing the journal mode fails at once, whatever the timeout, if another process is doing it too."""
    for tries_left in range(50, -1, -1):
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if not (is_busy(error) and tries_left):
                raise
            time.sleep(0.1)
