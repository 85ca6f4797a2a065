"""`status`, once and watched."""

import csv
import json
import os
import pty
import signal
from datetime import UTC, datetime, timedelta

from commands import command
from queueing import Queue, urls
from sqlalchemy import update
from watching import MARKUP, busy_queue, check_in, postgresql_only, sqlite_only, stopped

from sitesift.db import status
from sitesift.db.overview import read_overview
from sitesift.db.tables import verdicts
from sitesift.db.tallies import Changes, Stage, count


def test_the_overview_adds_up_the_lists(engine):
    now = busy_queue(engine).do(read_overview)
    assert (now.to_capture, now.to_analyse, now.done) == (4, 1, 3)
    assert now.labels == {"normal": 1, "gambling": 1, "porn": 0, "attraction": 0}
    assert now.failures == {"dns_error": 1}
    assert [(w.role, w.alive, w.holding) for w in now.silent_workers_first()] == [
        ("analyse", False, 0),
        ("crawl", True, 1),
    ]
    assert [row.list for row in now.busiest_lists(1)] == [MARKUP]


def test_no_time_is_promised_while_a_role_is_missing(engine):
    queue = busy_queue(engine)
    now = queue.do(read_overview)
    assert (now.missing_roles, now.seconds_left, len(now.warnings)) == (["analyse"], None, 1)
    check_in(queue, "analyse")
    now = queue.do(read_overview)
    assert (now.missing_roles, now.warnings) == ([], [])
    assert now.seconds_left > 0


def test_it_says_when_an_idle_crawler_cannot_take_what_waits(engine):
    queue = Queue(engine)
    queue.add(*urls(2), archive="saved.warc")
    assert queue.do(read_overview).missing_roles == []
    crawler = check_in(queue, "crawl")
    assert "archives wait (2)" in queue.do(read_overview).warnings[0]
    queue.claim(1, Stage.REPLAY, crawler)
    assert queue.do(read_overview).warnings == []


def test_the_rate_is_of_the_last_minute(engine, monkeypatch):
    queue, now = busy_queue(engine), datetime.now(UTC)
    monkeypatch.setattr(status, "clock", lambda _: now.timestamp())
    for number, age in enumerate((3600, 10, 5), 1):
        judged = (
            update(verdicts).where(verdicts.c.id == number).values(judged_at=now - timedelta(seconds=age))
        )
        queue.do(lambda connection, judged=judged: connection.execute(judged))
    assert queue.do(read_overview).pages_per_second == 0.2
    now += timedelta(minutes=1)
    assert queue.do(read_overview).pages_per_second == 0


@sqlite_only
def test_each_format(engine):
    busy_queue(engine)
    table = command("status")
    assert "4 to capture, 1 to analyse, 3 done" in table.stdout
    assert "failures  1 dns_error" in table.stdout
    assert "\x1b" not in table.stdout
    assert "--role analyse" in table.stderr

    rows = list(csv.reader(command("status", "--format=csv").stdout.splitlines()))
    assert rows[0] == ["list", "to_capture", "to_analyse", "done", "results"]
    assert [row[1:4] for row in rows[1:]] == [["4", "1", "0"], ["0", "0", "3"]]

    whole = json.loads(command("status", "--full", "--format=jsonl").stdout)
    assert (whole["missing_roles"], whole["failures"]) == (["analyse"], {"dns_error": 1})
    assert MARKUP in {worker["node"] for worker in whole["workers"]}
    assert whole["lists"][0] == {"list": MARKUP, "to_capture": 4, "to_analyse": 1, "done": 0, "results": {}}


@postgresql_only
def test_watching_appends_outlasts_a_restart_and_ends_on_ctrl_c(engine, postgresql_server, start_sitesift):
    process = start_sitesift("status", "--watch", "--interval=1")
    assert process.stdout.readline().startswith("sitesift at ")
    engine.dispose()
    with stopped(postgresql_server):
        assert "waiting for the database" in process.stderr.readline()
    Queue(engine).add(*urls(5))
    shown = ""
    while "--role crawl" not in shown:
        shown += next(process.stdout)
    process.send_signal(signal.SIGINT)
    assert (process.wait(), process.stderr.read()) == (130, "Stopped.\n")
    assert "5 to capture" in shown
    assert "\x1b" not in shown


@sqlite_only
def test_a_terminal_is_redrawn_and_never_overflows(engine, start_sitesift):
    queue = Queue(engine)
    queue.do(count, Changes({(f"list {n}", Stage.CAPTURE, ""): n + 1 for n in range(1000)}))
    for n in range(100):
        check_in(queue, "analyse", node=f"node {n}", note="long " * 50, silent_for=100 * (n == 99))
    screen, terminal = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    start_sitesift("status", "--watch", "--interval=1", stdout=terminal, env=env)
    os.close(terminal)
    shown = b""
    while shown.count(b"\x1b[H") < 2:
        shown += os.read(screen, 4096)
    os.close(screen)
    picture = shown.decode().split("\x1b[H\x1b[J")[1]
    assert len(picture.splitlines()) < 24
    assert max(map(len, picture.splitlines())) <= 80
    for wanted in (
        "list 999",
        "of 1,000 lists",
        "node 99",
        "of 100 workers",
        "500,500 to capture",
        "role crawl",
    ):
        assert wanted in picture
