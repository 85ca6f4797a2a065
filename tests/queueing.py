"""Drives the queue as workers do, one transaction for each step."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from sitesift.crawler.urls import host_of
from sitesift.db import captures, claims, enqueue, leases, pacing, refresh, transactions, verdicts
from sitesift.db.query import run_query
from sitesift.db.tallies import Stage
from sitesift.db.transactions import transact
from sitesift.records import Capture, Document, Label, Profile, State, Verdict

PAGE = Capture("https://a.example/", State.OK, document=Document("Title"), html="<p>Hi", screenshot=b"pixels")
DEAD = Capture("https://a.example/", State.DNS_ERROR, ("no such name",))
NORMAL = Verdict(State.OK, ("nothing found",), Label.NORMAL, 0.9)
GAMBLING = Verdict(State.OK, ("a casino",), Label.GAMBLING, 0.8)


def urls(count, host=None):
    return [f"https://{host or f'h{n}.example'}/{n}" for n in range(count)]


def words(seed, count=150):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(count))


class Queue:
    def __init__(self, engine):
        self.engine = engine
        self.now = 1_800_000_000.0

    def do(self, step, *arguments, **options):
        return transact(self.engine, lambda connection: step(connection, *arguments, **options))

    def add(self, *addresses, archive="", name="list", max_age=timedelta(days=7), **order):
        """Returns why each URL was not queued, or None where it was."""
        batch = [enqueue.Wanted(url, host_of(url), False, archive) for url in addresses]
        return [p.not_queued for p in self.do(enqueue.enqueue, batch, enqueue.Order(name, max_age, **order))]

    def claim(self, count=1, stage=Stage.CAPTURE, worker="worker", **options):
        return self.do(claims.claim, claims.Claim(worker, stage, count, **options))

    def store(self, job, capture=PAGE, route="direct"):
        return self.do(captures.store_capture, job, replace(capture, final_url=job.url), route)

    def finish(self, job, verdict=NORMAL):
        return self.do(verdicts.finish, [(job, verdict)])

    def scan(self, url, verdict=NORMAL, capture=PAGE, archive="", **order):
        assert self.add(url, archive=archive, **order) == [None]
        self.store(*self.claim(stage=Stage.REPLAY if archive else Stage.CAPTURE), capture)
        for job in self.claim(stage=Stage.ANALYSE):
            self.finish(job, verdict)

    def scan_profiles(self, url, verdict=NORMAL, pages=(PAGE, PAGE, PAGE), **order):
        """`pages` are what each profile gets. Unless the verdict says what each came to, all are alike."""
        assert self.add(url, all_profiles=True, **order) == [None]
        for page in pages:
            self.do(captures.store_capture, *self.claim(), page, "direct")
        visits = verdict.visits or dict.fromkeys(Profile, verdict)
        judged = replace(verdict, visits=visits, cloaked=bool(verdict.cloaked))
        self.finish(*self.claim(stage=Stage.ANALYSE), judged)

    def sql(self, query):
        with run_query(self.engine, query) as (_, rows):
            return list(rows)

    def stop_the_clock(self, monkeypatch):
        """From here on, the time is `now`."""
        for module in (captures, claims, enqueue, leases, pacing, refresh, transactions):
            monkeypatch.setattr(module, "clock", lambda _: self.now)


@pytest.fixture(name="queue")
def queue_fixture(engine, monkeypatch):
    queue = Queue(engine)
    queue.stop_the_clock(monkeypatch)
    return queue
