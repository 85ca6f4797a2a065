"""What many workers need of the queue."""

import os
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from queueing import Queue, urls
from sqlalchemy import text

from sitesift.db import backlog, claims, leases, roster
from sitesift.db.engine import engine_for
from sitesift.db.tallies import Stage
from sitesift.settings import load_settings
from sitesift.workers import processes, shift
from sitesift.workers.child import Post
from sitesift.workers.crawl import CrawlPlan, QueueFeed
from sitesift.workers.crew import Crew

on_postgresql = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


def test_crawlers_that_claim_at_once_keep_each_hosts_pace(engine):
    hosts, delay = ("a.example", "b.example"), 0.1
    Queue(engine).add(*(url for host in hosts for url in urls(8, host)))
    visits = []

    def claim_and_note(connection, wanted):
        jobs = claims.claim(connection, wanted)
        query = text("SELECT lease_until FROM jobs WHERE id = :id")
        return [(job, connection.scalar(query, {"id": job.id})) for job in jobs]

    def crawl(name):
        node = Queue(engine_for(load_settings()))
        while len(visits) < 16:
            for job, at in node.do(claim_and_note, claims.Claim(name, Stage.CAPTURE, 2, host_delay=delay)):
                visits.append((job.url, at))
                node.store(job)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(crawl, "abcd"))
    assert set(Counter(url for url, _ in visits).values()) == {1}
    for host in hosts:
        times = sorted(at for url, at in visits if host in url)
        assert min(later - earlier for earlier, later in pairwise(times)) > delay - 0.001


@on_postgresql
def test_a_worker_frozen_inside_a_claim_holds_up_only_its_own_hosts(engine):
    queue = Queue(engine)
    queue.add(*urls(2, "a.example"), *urls(1, "b.example"))
    with engine.begin() as frozen:
        (first,) = claims.claim(frozen, claims.Claim("frozen", Stage.CAPTURE, 1))
        (other,) = queue.claim(2)
        queue.do(leases.renew, [first, other])
        queue.do(leases.sweep)
    assert (first.url, other.url) == ("https://a.example/0", "https://b.example/0")


def test_crawlers_pause_while_analysis_is_behind_and_more_analysers_allow_more(engine, monkeypatch):
    monkeypatch.setattr(backlog, "BACKLOG_PER_ANALYSER", 2)
    monkeypatch.setattr("sitesift.workers.crawl.MAX_REST_SECONDS", 0)
    queue = Queue(engine)
    queue.add(*urls(9))
    for job in queue.claim(4):
        queue.store(job)
    duty = shift.Shift(engine, "crawl", None)
    feed = QueueFeed(duty, CrawlPlan(), load_settings(), lambda: False)
    assert (feed.take(1), duty.note) == ([], "waiting for analysis to catch up")

    (taken,) = queue.claim(stage=Stage.ANALYSE)
    assert len(feed.take(1)) == 1
    queue.do(leases.give_back, taken, 0)
    assert feed.take(1) == []
    for name in "abc":
        queue.do(roster.check_in, id=name, role="analyse", done=0, note="", **processes.identity())
    assert len(feed.take(1)) == 1


def test_urgent_urls_pass_bulk_ones_at_both_stages(engine):
    queue, urgent = Queue(engine), [f"https://urgent{n}.example/" for n in range(10)]
    queue.add(*urls(5000), name="bulk")
    for job in queue.claim(20):
        queue.store(job)
    queue.add(*urgent, name="urgent", priority=1)
    for job in queue.claim(10):
        queue.store(job)
    assert {job.url for job in queue.claim(10, Stage.ANALYSE)} == set(urgent)


def test_leases_that_ran_out_while_the_database_was_away_can_still_be_renewed(engine, monkeypatch):
    queue, beats, swept, over = Queue(engine), [], [], threading.Event()
    monkeypatch.setattr(shift, "HEARTBEAT_SECONDS", 0.1)
    monkeypatch.setattr(leases, "sweep", lambda _: (swept.append(len(beats)), len(beats) > 5 and over.set()))
    monkeypatch.setattr(leases, "renew", lambda *_: (beats.append(0), len(beats) == 5 and time.sleep(0.5)))
    with shift.Shift(queue.engine, "crawl", None):
        assert over.wait(60)
    assert 5 not in swept


def freeze_once(stopping, mark):
    with shift.Shift(engine_for(load_settings()), "analyse", None):
        if not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGSTOP)
        mark.write_text("replaced")
        while not stopping():
            time.sleep(0.05)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_frozen_worker_is_replaced(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "FROZEN_SECONDS", 1)
    mark = tmp_path / "mark"
    with Crew(engine, [Post("analyse", freeze_once, (mark,))]) as crew:
        while not (mark.exists() and mark.read_text()):
            crew.watch()
            time.sleep(0.05)
        assert Queue(engine).sql("SELECT count(*) FROM workers") == [(1,)]
