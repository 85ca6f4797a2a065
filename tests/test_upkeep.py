"""Purges and rescans, by hand and on a schedule."""

import random
import subprocess
import time
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from commands import command
from exporting import DAY, HACKED, PORN, QUEUED, crawl_fixture, on_sqlite, twins  # noqa: F401
from history import add_model
from queueing import GAMBLING, NORMAL
from sqlalchemy import Connection, insert
from watching import until

from sitesift.db import chores, purging, refresh
from sitesift.db.captures import PurgedMeanwhile, latest_capture, read_capture
from sitesift.db.tables import mirror_marks
from sitesift.records import Box, Document, Label, OcrLine, State
from sitesift.settings import load_settings
from sitesift.workers import chores as housekeeping

KEPT = "SELECT final_url FROM captures WHERE screenshot IS NOT NULL ORDER BY id"


@pytest.fixture(autouse=True)
def _one_clock(crawl, monkeypatch):
    monkeypatch.setattr(chores, "clock", lambda _: crawl.now)


def stored_bytes(crawl):
    """The files of the database, as they are on disk."""
    if crawl.engine.dialect.name == "sqlite":
        # In another process: to close one of them here would drop SQLite's locks on it.
        return subprocess.check_output(["cat", *Path(crawl.engine.url.database).parent.iterdir()])
    with crawl.engine.connect() as connection:
        connection.exec_driver_sql("CHECKPOINT")
        files = """SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class
            WHERE oid >= 16384 AND pg_relation_filepath(oid) IS NOT NULL"""
        return b"".join(connection.exec_driver_sql(files).scalars())


def test_a_purged_site_leaves_no_trace_on_disk_and_keeps_its_label(crawl):
    pixels = random.Random(0).randbytes(2_000_000)
    verdict = replace(GAMBLING, reasons=("says SECRET",), ocr=(OcrLine(Box(0, 0, 1, 1), "SECRET", 1),))
    page = {"document": Document("SECRET"), "screenshot": pixels}
    crawl.visit("https://www.casino.example/", verdict, **page)
    crawl.visit("https://bit.ly/x", verdict, to=["https://casino.example/x"], **page)
    crawl.visit("https://other.casino.example/", HACKED)
    crawl.label("https://www.casino.example/", Label.PORN)
    traces = (b"SECRET", zlib.compress(pixels, 3)[100_000:100_016])
    before, lists = stored_bytes(crawl), crawl.export("adguard")
    assert all(trace in before for trace in traces)

    assert "Captures to purge: 2" in command("purge", "--site", "casino.example", "--dry-run").stderr
    assert len(crawl.column(KEPT)) == 3
    assert "Captures purged: 2 (2.0 MB)" in command("purge", "--site", "casino.example").stderr

    after = stored_bytes(crawl)
    assert not any(trace in after for trace in traces)
    assert len(after) < len(before) - len(pixels)
    assert (crawl.column(KEPT), crawl.export("adguard")) == (["https://other.casino.example/"], lists)
    assert crawl.column("SELECT label FROM label_history WHERE is_current") == ["porn"]
    crawl.label("https://www.casino.example/", None)
    assert crawl.column("SELECT label FROM labelled_sites WHERE host LIKE 'www.%'") == ["gambling"]


def test_a_purge_by_age_spares_what_is_new_shared_or_unjudged(crawl, monkeypatch):
    monkeypatch.setattr(purging, "BATCH", 2)
    add_model(crawl, "old")
    crawl.visit("https://old.example/", replace(GAMBLING, model="old"), screenshot=b"old")
    crawl.visit("https://mirror.example/")
    refresh.queue_refresh(crawl.engine, "new")
    crawl.visit("https://unjudged.example/", None, screenshot=b"unjudged")
    old = crawl.do(latest_capture, crawl.site("https://old.example/"), "")
    crawl.do(Connection.execute, insert(mirror_marks).values(mark=1, capture_id=old))
    crawl.now += 31 * DAY
    crawl.add("https://new.example/")
    crawl.store(*crawl.claim())

    said = command("purge", "--older-than", "30d").stderr
    assert "Captures purged: 2" in said
    assert "Kept until they have been analysed: 1" in said
    assert (
        crawl.column(KEPT)
        == crawl.column(QUEUED)[::-1]
        == ["https://unjudged.example/", "https://new.example/"]
    )
    assert (
        crawl.do(read_capture, crawl.do(latest_capture, crawl.site("https://new.example/"), "")).screenshot
        == b"pixels"
    )
    assert crawl.column("SELECT to_analyse FROM queue_status") == [2]
    assert crawl.sql("SELECT * FROM mirror_marks") == []
    assert crawl.listed() == twins("old.example", "mirror.example")
    with pytest.raises(PurgedMeanwhile):
        crawl.do(read_capture, old)


def test_a_scheduled_rescan_records_the_change_of_label(crawl):
    crawl.visit("https://casino.example/")
    crawl.fail("https://gone.example/")
    crawl.visit("https://saved.example/", archive="digest")
    crawl.now += 6.5 * DAY
    crawl.visit("https://fresh.example/", NORMAL)
    weekly = load_settings(rescan_days=7)
    housekeeping.do_scheduled(crawl.engine, weekly)
    crawl.now += 0.6 * DAY
    housekeeping.do_scheduled(crawl.engine, weekly)
    assert crawl.column(QUEUED) == [], "the last turn was too recent"

    crawl.now += 0.6 * DAY
    housekeeping.do_scheduled(crawl.engine, load_settings())
    assert crawl.column(QUEUED) == [], "nothing is scheduled by default"
    housekeeping.do_scheduled(crawl.engine, weekly)
    assert crawl.column(QUEUED) == ["https://casino.example/", "https://gone.example/"]

    crawl.fail("https://casino.example/", State.TIMEOUT)
    crawl.visit("https://casino.example/", PORN)
    changes = "SELECT host, old_label, new_label FROM label_changes"
    assert list(map(tuple, crawl.sql(changes))) == [("casino.example", "gambling", "porn")]
    assert len(crawl.column(KEPT)) == 4


@on_sqlite
def test_a_worker_follows_up_and_purges(crawl, start_sitesift, monkeypatch):
    crawl.now = time.time() - 2 * DAY
    crawl.visit("https://old.example/slots")
    crawl.now = time.time()
    crawl.visit("https://new.example/")
    monkeypatch.setenv("SITESIFT_PURGE_DAYS", "1")
    start_sitesift("worker", "--role", "learn")
    until(lambda: crawl.column(KEPT) == ["https://new.example/"])
    assert crawl.column(QUEUED) == ["https://old.example/"]
