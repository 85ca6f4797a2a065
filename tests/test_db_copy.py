"""`sitesift db migrate` and `sitesift db copy`."""

import os
import sqlite3
import tracemalloc
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from alembic import command
from exporting import HACKED
from history import add_model, write_history
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from queueing import DEAD, Queue, urls
from sqlalchemy import Connection, inspect, select, text

from sitesift.crawler.sources import Source
from sitesift.db import copy_format, roster, schema
from sitesift.db.copying import TABLES, copy_database
from sitesift.db.engine import open_database
from sitesift.db.enqueue import Order
from sitesift.db.frontier import left_to_workers
from sitesift.db.snapshot import snapshot
from sitesift.db.tables import blobs, hosts, workers
from sitesift.errors import SitesiftError
from sitesift.records import Entry, Outcome
from sitesift.settings import Settings, load_settings
from sitesift.workers.discovery import discover_for_the_queue
from sitesift.workers.intake import Intake
from sitesift.workers.processes import identity


@pytest.fixture
def source(home):
    queue = write_history(open_database(Settings(home=home)))
    yield queue
    queue.engine.dispose()


@pytest.fixture
def target(new_postgresql_database, monkeypatch):
    monkeypatch.setenv("SITESIFT_DATABASE_URL", new_postgresql_database())
    queue = Queue(open_database(load_settings()))
    yield queue
    queue.engine.dispose()


def copy(source, target, report=lambda _: None):
    with snapshot(Path(source.engine.url.database), report) as rows:
        return copy_database(rows, target.engine, report)


def views(queue):
    names = inspect(queue.engine).get_view_names()
    return {name: sorted(queue.sql(f"SELECT * FROM {name}"), key=lambda row: str(row[:9])) for name in names}


def rows(queue, query):
    return queue.do(lambda connection: connection.execute(query).all())


def check_in(queue, worker):
    queue.do(roster.check_in, id=worker, role="crawl", done=0, note="", **identity())


def make_old(queue):
    """Turns the database into one of the first release, with the same rows."""
    file = Path(queue.engine.url.database)
    queue.engine.dispose()
    file.rename(new := file.with_name("new.db"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _, upgrade=command.upgrade: upgrade(config, "0002"))
        open_database(Settings(home=file.parent)).dispose()
    with closing(sqlite3.connect(file)) as old, old:
        old.execute("ATTACH ? AS new", [str(new)])
        for table in TABLES:
            if names := ", ".join(row[1] for row in old.execute(f"PRAGMA main.table_info({table.name})")):
                old.execute(f"INSERT INTO main.{table.name} SELECT {names} FROM new.{table.name}")
    return file


def test_visits_and_a_discovery_under_way_are_copied(source, target):
    for job in source.claim():
        source.store(job, DEAD)
    source.scan_profiles("https://hacked.example/", HACKED)
    intake = Intake(source.engine, Order("list", timedelta(36500), discover=2), Settings(), waits=False)
    list(intake.take([Source("list", [Entry(1, "", Outcome.QUEUED, "https://hacked.example/")])]))
    discover_for_the_queue(source.engine)
    copy(source, target)
    assert [len(views(target)[name]) for name in ("visits", "links")] == [3, 1]
    assert target.do(left_to_workers) == [intake.run]


def test_the_copy_is_whole_and_its_work_goes_on(source, target, sitesift):
    check_in(source, "laptop")
    source.add("https://held.example/")
    (held,) = source.claim(worker="laptop")
    check_in(target, "idle")
    target.now += 60
    add_model(target, "v1")
    result = sitesift("db", "copy")
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert "verdicts: 12 rows" in result.stderr
    assert views(target) == views(source)
    assert rows(target, select(blobs).order_by("sha256")) == rows(source, select(blobs).order_by("sha256"))
    assert rows(target, select(workers.c.id)) == [("idle",)]
    assert target.sql("SELECT reltuples FROM pg_class WHERE relname = 'verdicts'") == [(12,)]

    assert target.sql("SELECT count(*) FROM jobs WHERE coalesce(token, worker) IS NOT NULL") == [(0,)]
    target.do(Connection.execute, text("DELETE FROM hosts; UPDATE jobs SET due_at = 0"))  # History's clock.
    assert {job.url for job in target.claim(5)} == {held.url, "https://waiting.example/"}
    target.scan("https://next.example/")
    assert target.sql("SELECT max(verdict_id) FROM verdict_history") == [(13,)]


def test_an_idle_workers_other_model_stays(source, target):
    add_model(target, "v2")
    copy(source, target)
    assert target.sql("SELECT version FROM model_history ORDER BY 1") == [("v1",), ("v2",)]


def test_a_running_scan_is_not_seen_half_way(source, target):
    before, more = views(source), iter(urls(99))
    copy(source, target, lambda _: source.scan(next(more), priority=1))
    assert views(target) == before != views(source)


def test_an_older_source_is_upgraded_on_the_way_and_not_changed(source, target):
    before, file = views(source), make_old(source)
    content = file.read_bytes()
    copy(source, target)
    assert file.read_bytes() == content
    assert views(target)["verdict_history"] == before["verdict_history"]
    schema.ensure_schema(source.engine)
    assert views(target) == views(source)


def test_a_target_with_sites_is_refused(source, target):
    target.scan("https://mine.example/")
    before = views(target)
    with pytest.raises(SitesiftError, match="already holds sites"):
        copy(source, target)
    assert views(target) == before


def test_a_bad_row_leaves_the_target_empty(source, target):
    source.do(Connection.execute, text("UPDATE verdicts SET reasons = '[' WHERE id = 12"))
    with pytest.raises(SitesiftError, match=r"nothing was copied, since verdicts failed: .*json"):
        copy(source, target)
    assert target.sql("SELECT count(*) FROM sites") == [(0,)]


def test_lost_rows_are_noticed(source, target):
    target.do(
        Connection.execute,
        text("CREATE FUNCTION lose() RETURNS trigger AS 'BEGIN RETURN NULL; END' LANGUAGE plpgsql"),
    )
    target.do(
        Connection.execute,
        text("CREATE TRIGGER lose BEFORE INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION lose()"),
    )
    with pytest.raises(SitesiftError, match="0 of the 1 rows of jobs"):
        copy(source, target)


def test_ctrl_c_in_the_middle_of_a_table(source, target, monkeypatch):
    def report(message):
        if message == "verdicts: 5 of 12 rows":
            raise KeyboardInterrupt

    monkeypatch.setattr("sitesift.db.copying.SECONDS_BETWEEN_REPORTS", 0)
    with pytest.raises(KeyboardInterrupt):
        copy(source, target, report)
    assert target.sql("SELECT count(*) FROM sites") == [(0,)]


def test_a_large_value_passes_in_pieces(source, target):
    value = os.urandom(16 * copy_format.PIECE_BYTES + 1)
    source.do(Connection.execute, blobs.insert().values(sha256=b"large", deflated=value))
    tracemalloc.start()
    copy(source, target)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(value)
    assert rows(target, select(blobs.c.deflated).where(blobs.c.sha256 == b"large")) == [(value,)]


@settings(max_examples=10, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.text("\\\t\n\r.N'\"x0赌😀 ") | st.text(), st.floats(allow_nan=False), min_size=9))
@example({"\\N": 0.1, "\\.": 1e-320, "": 1e300, "\\x00": float("inf")})
def test_any_text_and_number_arrives_unchanged(home, target, delays):
    source = Queue(open_database(Settings(home=home)))
    values = [
        {"name": str(n), "lane": lane, "delay": delay, "next_at": 0, "booked_until": 0}
        for n, (lane, delay) in enumerate(delays.items())
    ]
    source.do(Connection.execute, hosts.delete())
    source.do(Connection.execute, hosts.insert(), values)
    copy(source, target)
    assert set(rows(target, select(hosts))) >= set(rows(source, select(hosts)))


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no database file"), ("notes\n" * 99, "not a database"), ("", "no such table")],
)
def test_a_file_that_is_no_sitesift_database(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a?b").write_text(content)
    with pytest.raises(SitesiftError, match=message), snapshot(tmp_path / "a?b", print):
        pass


def test_a_newer_source_is_refused(source, target):
    source.do(Connection.execute, text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(SitesiftError, match="newer sitesift"):
        copy(source, target)


def test_copying_needs_postgresql(sitesift, home):
    result = sitesift("db", "copy")
    assert (result.returncode, home.exists()) == (1, False)
    assert "set SITESIFT_DATABASE_URL" in result.stderr


def test_migrate_says_what_it_did(source, sitesift, tmp_path):
    assert "created the schema" in sitesift("db", "migrate", "--home", tmp_path).stderr
    file = make_old(source)
    assert "upgraded the schema from 0002" in sitesift("db", "migrate").stderr
    assert sitesift("db", "migrate").stderr == f"{file} is up to date, at schema {schema.REVISIONS[-1]}.\n"
