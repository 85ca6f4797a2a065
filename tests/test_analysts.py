"""An analyst reads the views and nothing else, on a server where sitesift is no superuser."""

import secrets
from contextlib import ExitStack, closing

import psycopg2
import pytest
from alembic import command
from commands import command as run_command
from history import write_history
from queueing import Queue
from sqlalchemy import event, inspect, make_url

from sitesift.db import analysts, schema
from sitesift.db.engine import open_database
from sitesift.db.tables import metadata
from sitesift.errors import SitesiftError
from sitesift.settings import load_settings


def run(url, statement):
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        connection.autocommit = True
        cursor.execute("SET default_transaction_read_only = off")  # As any role may.
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def login(url, role):
    return make_url(url).set(username=role, password="secret").render_as_string(hide_password=False)


@pytest.fixture
def name():
    """Roles belong to the server, which the tests share."""
    return f"ana.{secrets.token_hex(4)}"


@pytest.fixture
def admin(new_postgresql_database):
    return new_postgresql_database()


@pytest.fixture
def engine(admin, monkeypatch):
    owner = make_url(admin).database
    run(
        admin,
        f"CREATE ROLE {owner} LOGIN CREATEROLE PASSWORD 'secret'; ALTER DATABASE {owner} OWNER TO {owner}",
    )
    run(admin, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")  # PostgreSQL 14 grants it.
    run(admin, f"GRANT CREATE ON SCHEMA public TO {owner}")
    monkeypatch.setenv("SITESIFT_DATABASE_URL", login(admin, owner))
    engine = open_database(load_settings())
    yield engine
    engine.dispose()


def test_from_adding_to_removing(engine, name, monkeypatch):
    write_history(engine)
    first = run_command("db", "add-analyst", name).stdout.strip()
    with monkeypatch.context() as patch:
        patch.setenv("SITESIFT_DATABASE_URL", first)
        assert (
            run_command("sql", "SELECT host FROM findings", "--format=csv").stdout == "host\nschool.example\n"
        )
    with closing(psycopg2.connect(first)) as session:
        second = run_command("db", "reset-analyst", name).stdout.strip()
        with pytest.raises(psycopg2.OperationalError):
            session.cursor().execute("SELECT pg_sleep(5)")
    assert run(second, "SELECT count(*) FROM findings") == [(1,)]
    assert run_command("db", "remove-analyst", name).exit_code == 0
    for url in (first, second):
        with pytest.raises(psycopg2.OperationalError, match="password authentication failed"):
            psycopg2.connect(url)


def test_views_and_nothing_else(engine, name):
    url = analysts.add(engine, name)
    for view in inspect(engine).get_view_names():
        assert run(url, f"SELECT * FROM {view}") == []
        assert run(url, f"SELECT has_table_privilege('{view}', 'INSERT, UPDATE, DELETE')") == [(False,)]
    for statement in (
        *(f"SELECT * FROM {table}" for table in (*metadata.tables, schema.VERSION_TABLE)),
        "DELETE FROM sites",
        "SELECT nextval('sites_id_seq')",
        "BEGIN; LOCK labelled_sites",
        *(f"CREATE {thing}" for thing in ("TABLE t (x int)", "TEMP TABLE t (x int)", "SCHEMA s", "ROLE r")),
    ):
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            run(url, statement)


def test_limits(engine, name):
    url = analysts.add(engine, name)
    with ExitStack() as sessions:
        for _ in range(analysts.CONNECTIONS):
            sessions.enter_context(closing(psycopg2.connect(url)))
        with pytest.raises(psycopg2.OperationalError, match="too many connections"):
            psycopg2.connect(url)
    analyst = Queue(open_database(load_settings(database_url=analysts.add(engine, f"{name}2"))))
    for limit in ("statement_timeout", "idle_in_transaction_session_timeout"):
        assert analyst.sql(f"SHOW {limit}") == [("5min",)]
    analyst.engine.dispose()


def test_the_password_is_not_sent(engine, name):
    sent = []
    event.listen(engine, "after_cursor_execute", lambda _, cursor, *__: sent.append(cursor.query.decode()))
    password = make_url(analysts.add(engine, name)).password
    assert "PASSWORD 'SCRAM-SHA-256$" in " ".join(sent)
    assert password not in " ".join(sent)


def test_refusals_say_what_to_do_and_make_no_role(engine, admin, name):
    owner = engine.url.username
    for bad in ("", "Ana", 'a"; DROP TABLE sites; --', "pg_monitor", "a" * 64, "ana\n"):
        with pytest.raises(SitesiftError, match="small letter"):
            analysts.add(engine, bad)
    with pytest.raises(SitesiftError, match="already exists"):
        analysts.add(engine, owner)
    for change in (analysts.reset, analysts.remove):
        for other in (owner, name):
            with pytest.raises(SitesiftError, match="has made no role"):
                change(engine, other)
    run(admin, "GRANT CREATE ON SCHEMA public TO PUBLIC")
    with pytest.raises(SitesiftError, match="REVOKE CREATE ON SCHEMA public FROM PUBLIC"):
        analysts.add(engine, name)
    run(admin, f"ALTER ROLE {owner} NOCREATEROLE")
    with pytest.raises(SitesiftError, match=f"ALTER ROLE {owner} CREATEROLE"):
        analysts.add(engine, name)
    assert run(admin, f"SELECT 1 FROM pg_roles WHERE rolname = '{name}'") == []


def test_grants_outlive_a_migration(engine, admin, name, monkeypatch):
    def upgrade(config, _):
        config.attributes["connection"].exec_driver_sql(
            """DROP VIEW model_history, findings; CREATE VIEW findings AS SELECT 1 AS host, 2 AS target;
            CREATE VIEW model_history AS SELECT 3; CREATE VIEW added AS SELECT 4 AS n"""
        )

    def readable(url):
        query = """SELECT table_name || '.' || column_name FROM information_schema.columns
            WHERE table_name IN ('findings', 'added')"""
        return {column for (column,) in run(url, query)}

    analyst, views = analysts.add(engine, name), ", ".join(inspect(engine).get_view_names())
    by_hand = {
        f"{name} 100% :all": f"ON {views}",
        f"{name}-one": "ON findings",
        f"{name}-part": "(host, kind) ON findings",
    }
    for role, what in by_hand.items():
        run(admin, f"""CREATE ROLE "{role}" LOGIN PASSWORD 'secret'; GRANT SELECT {what} TO "{role}";""")
    monkeypatch.setattr(command, "upgrade", upgrade)
    monkeypatch.setattr(schema, "REVISIONS", [*schema.REVISIONS, "next"])
    schema.ensure_schema(engine)
    everything, one, part = (readable(login(admin, role)) for role in by_hand)
    assert readable(analyst) == everything == {"findings.host", "findings.target", "added.n"}
    assert (one, part) == ({"findings.host", "findings.target"}, {"findings.host"})
