"""What a pause does to the queue, and who is told. Then a database with no room."""

import logging
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
from commands import command
from queueing import PAGE, Queue, urls
from sqlalchemy import text
from watching import sqlite_only

from sitesift.db import space
from sitesift.db.overview import read_overview
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.settings import Settings
from sitesift.workers import crawl, pause, processes
from sitesift.workers.crawl import CrawlPlan, QueueFeed
from sitesift.workers.shift import Shift


def test_a_pause_is_shown_spends_no_try_and_ends_by_itself(engine, monkeypatch, caplog):
    queue = Queue(engine)
    queue.add(*urls(2))
    monkeypatch.setattr(crawl, "PAUSE_SECONDS", 0)
    with Shift(engine, "crawl", None) as shift, caplog.at_level(logging.WARNING):
        feed = QueueFeed(shift, CrawlPlan(), Settings(host_delay=0), lambda: False)
        feed.postponed(*feed.take(1), "the proxy is down")
        assert feed.take(2) == []
        queue.do(shift._beat)
        assert queue.do(read_overview).warnings == ["Paused until this clears: the proxy is down."]
        assert queue.sql("SELECT failures, crashes, token FROM jobs") == [(0, 0, None)] * 2

        later = pause.monotonic() + pause.PAUSE_SECONDS
        monkeypatch.setattr(pause, "monotonic", lambda: later)
        first, second = feed.take(2)
        feed.captured(first, PAGE)
        feed.captured(second, PAGE)
    assert [message.split(".")[0] for message in caplog.messages] == [
        "paused: the proxy is down",
        "going on after the pause",
    ]


def test_a_crawler_recalls_the_sites_that_its_own_settings_reached(engine):
    Queue(engine).add(*urls(3))
    with Shift(engine, "crawl", None) as shift:
        direct, proxied = (
            QueueFeed(shift, CrawlPlan(), Settings(host_delay=0, proxy=proxy), lambda: False)
            for proxy in (None, "http://127.0.0.1:1")
        )
        direct.captured(*direct.take(1), replace(PAGE, ip="192.0.2.1", status=200))
        assert direct.latest_answers() == [(PAGE.final_url, "192.0.2.1")]
        assert (proxied.latest_answers(), proxied.pages_to_visit()) == ([], 2)


def write_too_much(connection):
    if connection.dialect.name == "postgresql":
        connection.execute(text("DO $$ BEGIN RAISE disk_full; END $$"))
    connection.execute(text("PRAGMA max_page_count = 1"))  # SQLite makes that the present size.
    connection.execute(text("INSERT INTO chores VALUES (zeroblob(999999), 0)"))


def test_a_worker_waits_for_room_and_other_commands_do_not(engine, monkeypatch, caplog):
    with pytest.raises(SitesiftError, match="disk is full"):
        transact(engine, write_too_much)

    monkeypatch.setattr(space, "_waited_at", space._waited_at)
    waits = []
    monkeypatch.setattr(space, "time", SimpleNamespace(monotonic=lambda: 0, sleep=waits.append))
    shift = Shift(engine, "crawl", None)
    transact(shift.engine, lambda connection: len(waits) == 3 or write_too_much(connection))
    assert caplog.text.count("paused: the database's disk is full") == 1
    transact(engine, shift._beat)
    assert "Paused until this clears: the database's disk is full." in command("status").output


@sqlite_only
def test_status_sees_a_full_disk_that_no_worker_can_report(engine, monkeypatch):
    assert "full" not in command("status").output
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=2**30, free=0))
    assert "the database's disk is full" in command("status").output


@sqlite_only
def test_a_silent_worker_is_not_called_frozen_until_a_write_has_worked(engine, monkeypatch):
    transact(engine, Shift(engine, "crawl", None)._beat)
    monkeypatch.setattr(processes, "LEASE_SECONDS", -1)
    monkeypatch.setattr(processes, "take_turn", lambda connection, _: write_too_much(connection))
    pulses = processes.Pulses()
    transact(engine, pulses.frozen_pids)
    with pytest.raises(SitesiftError, match="disk is full"):
        transact(engine, pulses.frozen_pids)
