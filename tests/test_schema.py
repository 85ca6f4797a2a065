"""Creating and opening the database, and what happens when it cannot be used."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from queueing import Queue, urls
from sqlalchemy import create_engine, inspect, text

from sitesift.db import trigrams
from sitesift.db.engine import open_database
from sitesift.db.schema import VERSION_TABLE
from sitesift.db.tables import metadata
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.settings import load_settings


def is_declared(name, *_):
    """The index for searches differs between the databases, so it is not in the metadata."""
    return not str(name).startswith(trigrams.INDEX)


def constraints_and_indexes(connection):
    """What Alembic's comparison leaves out."""
    found = inspect(connection)
    return {
        name: (
            found.get_pk_constraint(name),
            sorted((check["name"], check["sqltext"]) for check in found.get_check_constraints(name)),
            [
                (index["name"], {key: str(value) for key, value in index.get("dialect_options", {}).items()})
                for index in found.get_indexes(name)
                if is_declared(index["name"])
            ],
        )
        for name in metadata.tables
    }


def test_the_migrations_build_the_schema_of_the_tables(engine, database, request):
    other = "sqlite://"
    if database == "postgresql":
        other = request.getfixturevalue("new_postgresql_database")().replace("://", "+psycopg2://")
    with engine.connect() as migrated, create_engine(other).connect() as created:
        options = {
            "version_table": VERSION_TABLE,
            "compare_server_default": True,
            "include_name": is_declared,
        }
        assert compare_metadata(MigrationContext.configure(migrated, opts=options), metadata) == []
        metadata.create_all(created)
        assert constraints_and_indexes(migrated) == constraints_and_indexes(created)


OPEN_ON_A_SIGNAL = """
import alembic.command
from sitesift.db.engine import open_database
from sitesift.settings import load_settings
print(flush=True)
input()
open_database(load_settings())
"""


def test_several_processes_open_an_empty_database_at_once(database):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    processes = [subprocess.Popen([sys.executable, "-c", OPEN_ON_A_SIGNAL], **pipes) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    errors = [process.communicate(timeout=120)[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    assert Queue(open_database(load_settings())).add(*urls(1)) == [None]


def test_a_newer_schema_is_refused(engine):
    transact(engine, lambda c: c.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")))
    with pytest.raises(SitesiftError, match="newer sitesift"):
        open_database(load_settings())


def test_a_missing_table_is_an_error_and_not_a_wait(engine):
    transact(engine, lambda connection: connection.execute(text("DROP TABLE jobs")))
    with pytest.raises(SitesiftError, match=r"cannot use the database .*jobs"):
        Queue(engine).add(*urls(1))


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_lost_connection_is_outlasted(engine):
    tries = []

    def work(connection):
        tries.append(connection)
        if len(tries) == 1:
            connection.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))
        return connection.scalar(text("SELECT 7"))

    assert (transact(engine, work), len(tries)) == (7, 2)


def test_a_locked_file_is_outlasted(home, monkeypatch):
    monkeypatch.setattr("sitesift.db.engine.SQLITE_BUSY_SECONDS", 0)
    queue = Queue(open_database(load_settings()))
    with closing(sqlite3.connect(home / "sitesift.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr("time.sleep", lambda _: other.rollback())
        assert queue.add(*urls(1)) == [None]


def test_another_programs_database_is_left_as_it_was(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "sitesift.db")) as other:
        other.execute("CREATE TABLE jobs (title)")
        with pytest.raises(SitesiftError, match="jobs already exists"):
            open_database(load_settings())
        assert other.execute("SELECT name FROM sqlite_master").fetchall() == [("jobs",)]


def test_a_file_that_is_not_a_database(home, sitesift):
    home.mkdir()
    (home / "sitesift.db").write_text("These are somebody's notes.\n" * 99)
    result = sitesift("scan", "http://127.0.0.1/")
    message = f"Error: cannot use the database {home}/sitesift.db: file is not a database\n"
    assert (result.returncode, result.stderr) == (1, message)


@pytest.mark.parametrize("used_before", [False, True])
def test_a_read_only_home(home, used_before):
    home.mkdir()
    if used_before:
        open_database(load_settings()).dispose()
    for path in (*home.iterdir(), home):
        path.chmod(0o500)
    obey_permissions = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*obey_permissions, sys.executable, "-m", "sitesift", "scan", "http://127.0.0.1/"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    (message,) = result.stderr.splitlines()
    assert message.startswith(f"Error: cannot use the database {home}/sitesift.db: ")
    assert result.returncode == 1


def test_a_wrong_password_is_named_but_not_shown(new_postgresql_database):
    url = new_postgresql_database().replace("@", "-wrong@")
    with pytest.raises(SitesiftError, match="password authentication failed") as raised:
        open_database(load_settings(database_url=url))
    assert "-wrong" not in str(raised.value)
