"""Runs a user's SQL so that it can only read, with the same types from both databases."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import sqlparse
from sqlalchemy import Engine

from sitesift.errors import SitesiftError

Table = tuple[list[str], Iterator[tuple[Any, ...]]]

SQLITE_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
SQLITE_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "integrity_check", "quick_check"}
READ_ONLY = "`sitesift sql` can only read"

# These apply only to connections that ask for declared types, as the one below does.
sqlite3.register_converter("BOOLEAN", lambda value: value != b"0")
sqlite3.register_converter("JSON", json.loads)
sqlite3.register_converter("DATETIME", lambda value: datetime.fromisoformat(value.decode()))


@contextmanager
def run_query(engine: Engine, sql: str) -> Iterator[Table]:
    """Yields the column names and a stream of rows."""
    statements = [s for s in sqlparse.split(sql, strip_semicolon=True) if s]
    if len(statements) != 1:
        raise SitesiftError(f"give one SQL statement, not {len(statements)}")
    open_cursor = _sqlite_cursor if engine.dialect.name == "sqlite" else _postgresql_cursor
    try:
        with open_cursor(engine, statements[0]) as cursor:
            cursor.execute(statements[0])
            first = cursor.fetchmany(1)  # A server-side cursor knows its columns only now.
            yield [field[0] for field in cursor.description or ()], chain(first, cursor)
    except engine.dialect.loaded_dbapi.Error as error:
        refused = (
            getattr(error, "pgcode", None) == "25006" or "authoriz" in str(error) or "readonly" in str(error)
        )
        raise SitesiftError(
            READ_ONLY if refused else f"the query failed: {str(error).splitlines()[0]}"
        ) from None


@contextmanager
def _sqlite_cursor(engine: Engine, _: str) -> Iterator[Any]:
    uri = Path(str(engine.url.database)).absolute().as_uri() + "?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, detect_types=sqlite3.PARSE_DECLTYPES)) as connection:
        connection.set_authorizer(_authorise)
        connection.set_progress_handler(lambda: 0, 100_000)  # Lets Ctrl-C through.
        yield connection.cursor()


def _authorise(action: int, subject: str | None, *_: str | None) -> int:
    # The first use of json_each declares a virtual table, which is reported as an update of the schema.
    harmless = (action == sqlite3.SQLITE_PRAGMA and subject in SQLITE_PRAGMAS) or subject == "sqlite_master"
    return sqlite3.SQLITE_OK if action in SQLITE_READING or harmless else sqlite3.SQLITE_DENY


@contextmanager
def _postgresql_cursor(engine: Engine, statement: str) -> Iterator[Any]:
    with engine.connect() as connection:
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        connection.exec_driver_sql(
            "SET LOCAL idle_in_transaction_session_timeout = 0"
        )  # A pager may be slow.
        bare = sqlparse.format(statement[:2000], strip_comments=True).lstrip("( \n").lower()
        streams = bare.startswith(("select", "with", "values", "table"))
        yield connection.connection.cursor("sitesift_query" if streams else None)
