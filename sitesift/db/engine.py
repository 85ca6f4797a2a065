"""Opens the database, and hides the few ways in which SQLite and PostgreSQL differ."""

import json
import sqlite3
import time
import zlib
from functools import partial
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, make_url, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from sitesift.db.schema import ensure_schema
from sitesift.errors import SitesiftError
from sitesift.settings import Settings

# A worker that freezes inside a transaction must not keep its locks.
IDLE_TRANSACTION_MS = 30_000


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.home / "sitesift.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise SitesiftError("the database URL must look like postgresql://user:password@host/name") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg2")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise SitesiftError("the database must be PostgreSQL or an SQLite file")
    return url


def describe(url: URL) -> str:
    """Without the password, which may also be in the query."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def open_database(settings: Settings) -> Engine:
    """Creates or upgrades the schema if need be. Write inside `engine.begin()`; read with `connect()`."""
    url = database_url(settings)
    try:
        if settings.database_url is None:
            settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        engine = _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)
        ensure_schema(engine, lock)
    except (DBAPIError, OSError) as error:
        raise SitesiftError(f"cannot open the database {describe(url)}: {cause_of(error)}") from None
    return engine


def cause_of(error: Exception) -> str:
    return " ".join(str(getattr(error, "orig", error)).split())


def _create_engine(url: URL, **connect_args: Any) -> Engine:
    serializer = partial(json.dumps, ensure_ascii=False)
    return create_engine(url, connect_args=connect_args, json_serializer=serializer, hide_parameters=True)


def _postgresql(url: URL) -> Engine:
    engine = _create_engine(url, connect_timeout=10, client_encoding="utf8", application_name="sitesift")

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        with connection, connection.cursor() as cursor:
            cursor.execute(f"SET idle_in_transaction_session_timeout = {IDLE_TRANSACTION_MS}")
            cursor.execute("SET TIME ZONE 'UTC'")

    return engine


def _sqlite(url: URL) -> Engine:
    # The driver begins a transaction at the first write, and `lock` begins one sooner.
    engine = _create_engine(url, timeout=60, isolation_level="IMMEDIATE")

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        _use_wal(connection)
        connection.executescript(
            "PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON; PRAGMA cache_size=-32000"
        )

    return engine


def _use_wal(connection: sqlite3.Connection) -> None:
    """Changing the journal mode fails at once, whatever the timeout, if another process is doing it too."""
    for tries_left in range(50, -1, -1):
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                raise
            time.sleep(0.1)


def lock(connection: Connection, name: str) -> None:
    """Waits for every other transaction that took this lock. SQLite has one lock for all writers."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(f"sitesift {name}".encode()))))
    elif not connection.connection.in_transaction:
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def clock(connection: Connection) -> float:
    """One clock for all nodes."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.execute(text("SELECT extract(epoch FROM clock_timestamp())")).scalar_one())


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes ON CONFLICT."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)
