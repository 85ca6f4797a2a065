"""Runs a user's SQL so that it can only read, with the same types from both databases."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import Engine

from sitesift.db.storable import clean
from sitesift.errors import SitesiftError

Table = tuple[list[str], Iterator[tuple[Any, ...]]]

READ_ONLY = "`sitesift sql` can only read"
ONE_STATEMENT = "give exactly one SQL statement"

SQLITE_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
SQLITE_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "integrity_check", "quick_check"}
SQLITE_PRAGMAS |= {"data_version"}  # The search index asks for it during a check.
SQLITE_REFUSALS = ("not authorized", "authorization denied", "attempt to write", "cannot modify")
# A write in a read-only transaction; a statement that is not a query; a missing privilege.
POSTGRESQL_REFUSALS = {"25006", "42P11", "42501"}
# The server opens a cursor only on a single statement that returns rows, so no SQL is parsed here.
# A superuser could still write files through functions, and so steps down first.
OPEN_CURSOR = """
    SET TRANSACTION READ ONLY;
    SET LOCAL idle_in_transaction_session_timeout TO DEFAULT;
    SET LOCAL sitesift.query = %s;
    DO $$ DECLARE answer refcursor := 'answer'; BEGIN
        IF current_setting('is_superuser')::boolean THEN SET LOCAL ROLE pg_read_all_data; END IF;
        OPEN answer NO SCROLL FOR EXECUTE current_setting('sitesift.query');
    END $$"""

# These apply only to connections that ask for declared types, as the one below does.
sqlite3.register_converter("BOOLEAN", lambda value: value != b"0")
sqlite3.register_converter("JSON", json.loads)
sqlite3.register_converter("DATETIME", lambda at: datetime.fromisoformat(at.decode()).replace(tzinfo=UTC))


@contextmanager
def run_query(engine: Engine, sql: str) -> Iterator[Table]:
    """Yields the column names and a stream of rows."""
    open_cursor = _sqlite_cursor if engine.dialect.name == "sqlite" else _postgresql_cursor
    try:
        with open_cursor(engine, clean(sql)) as cursor:
            first = cursor.fetchmany(1)  # A server-side cursor knows its columns only now.
            if cursor.description is None:
                raise SitesiftError(ONE_STATEMENT)
            yield [field[0] for field in cursor.description], chain(first, cursor)
    except engine.dialect.loaded_dbapi.Error as error:
        raise SitesiftError(_explain(error)) from None


def _explain(error: Exception) -> str:
    cause = str(error).partition("\n")[0]
    if cause.startswith(("You can only execute one statement", "cannot open multi-query plan")):
        return ONE_STATEMENT
    if cause.startswith(SQLITE_REFUSALS) or getattr(error, "pgcode", None) in POSTGRESQL_REFUSALS:
        return f"{READ_ONLY}: {cause}"
    return f"the query failed: {cause}"


@contextmanager
def _sqlite_cursor(engine: Engine, sql: str) -> Iterator[Any]:
    uri = Path(str(engine.url.database)).absolute().as_uri() + "?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, detect_types=sqlite3.PARSE_DECLTYPES)) as connection:
        connection.set_authorizer(_authorise)
        connection.set_progress_handler(lambda: 0, 100_000)  # Lets Ctrl-C through.
        yield connection.execute(sql)


def _authorise(action: int, subject: str | None, *_: str | None) -> int:
    describes = action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in SQLITE_PRAGMAS
    # The first use of json_each declares a virtual table, which is reported as an update of the schema.
    declares = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
    return sqlite3.SQLITE_OK if action in SQLITE_READING or describes or declares else sqlite3.SQLITE_DENY


@contextmanager
def _postgresql_cursor(engine: Engine, sql: str) -> Iterator[Any]:
    from psycopg2.extensions import set_wait_callback
    from psycopg2.extras import wait_select

    with closing(engine.raw_connection()) as connection:
        set_wait_callback(wait_select)  # Lets Ctrl-C cancel the query.
        try:
            connection.cursor().execute(OPEN_CURSOR, (sql,))
            yield connection.cursor("answer")
        finally:
            set_wait_callback(None)
