"""Copies an embedded database into PostgreSQL: all of it, or nothing."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator

import psycopg2
from sqlalchemy import Connection, Engine, Table, exists, func, select

from sitesift.db.copy_format import Stream, lines_of
from sitesift.db.leases import UNLEASED
from sitesift.db.tables import jobs, metadata, sites, workers
from sitesift.db.transactions import cause_of, transact
from sitesift.errors import SitesiftError

SECONDS_BETWEEN_REPORTS = 5
# The source's workers do not work for the target, so neither they nor their leases come along.
TABLES = [table for table in metadata.sorted_tables if table is not workers]
LEFT_EMPTY = {jobs: UNLEASED.keys()}

Report = Callable[[str], None]


def copy_database(source: sqlite3.Connection, engine: Engine, report: Report) -> int:
    """Returns the number of rows."""

    def copy(target: Connection) -> int:
        # Counting a large table of the source takes longer than a transaction may otherwise be idle.
        target.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        target.exec_driver_sql("SET LOCAL statement_timeout = 0")
        _refuse_if_used(target)  # Before the lock too, which would hold up a cluster at work.
        names = ", ".join(f'"{table.name}"' for table in TABLES)
        target.exec_driver_sql(f"LOCK TABLE {names} IN SHARE ROW EXCLUSIVE MODE")
        _refuse_if_used(target)
        kept = [table for table in TABLES if _has_rows(target, table)]
        for table in reversed(kept):
            _set_aside(target, table)
        rows = sum(_copy_table(source, target, table, report) for table in TABLES)
        for table in kept:
            target.exec_driver_sql(
                f'INSERT INTO "{table.name}" TABLE kept_{table.name} ON CONFLICT DO NOTHING'
            )
        return rows

    return transact(engine, copy)


def _has_rows(target: Connection, table: Table) -> bool:
    return bool(target.scalar(select(exists().select_from(table))))


def _refuse_if_used(target: Connection) -> None:
    """Numbered rows cannot be merged: the same number means something else in each database."""
    for table in (sites, *TABLES):
        if table.autoincrement_column is not None and _has_rows(target, table):
            raise SitesiftError(
                f"the PostgreSQL database already holds {table.name}, and two databases cannot be merged: "
                "copy into an empty one"
            )


def _set_aside(target: Connection, table: Table) -> None:
    """An idle worker has registered its model, and will need that row unless the source has it too."""
    target.exec_driver_sql(f'CREATE TEMP TABLE kept_{table.name} ON COMMIT DROP AS TABLE "{table.name}"')
    target.execute(table.delete())


def _copy_table(source: sqlite3.Connection, target: Connection, table: Table, report: Report) -> int:
    (total,) = source.execute(f'SELECT count(*) FROM "{table.name}"').fetchone()
    columns = [column for column in table.columns if column.name not in LEFT_EMPTY.get(table, ())]
    names = ", ".join(f'"{column.name}"' for column in columns)
    stream = Stream(_reporting(lines_of(source, table, columns), table, total, report))
    try:
        target.connection.cursor().copy_expert(f'COPY "{table.name}" ({names}) FROM STDIN', stream)
    except psycopg2.Error as error:
        failure = SitesiftError(f"nothing was copied, since {table.name} failed: {cause_of(error)}")
        raise stream.failure or failure from None
    arrived = target.scalar(select(func.count()).select_from(table))
    if arrived != total:
        raise SitesiftError(f"nothing was copied: {arrived:,} of the {total:,} rows of {table.name} arrived")
    if (number := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, number.name)
        target.execute(select(func.setval(sequence, func.max(number))))
    target.exec_driver_sql(f'ANALYZE "{table.name}"')
    report(f"{table.name}: {total:,} rows")
    return int(total)


def _reporting(lines: Iterable[Iterable[str]], table: Table, total: int, report: Report) -> Iterator[str]:
    said_at = time.monotonic()
    for done, line in enumerate(lines):
        if time.monotonic() - said_at >= SECONDS_BETWEEN_REPORTS:
            said_at = time.monotonic()
            report(f"{table.name}: {done:,} of {total:,} rows")
        yield from line
