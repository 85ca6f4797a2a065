"""Discovery over an invented web. Nothing is visited: the test plays the crawler and the analyser."""

from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest
from queueing import GAMBLING, NORMAL, PAGE, queue_fixture  # noqa: F401

from sitesift.crawler.sources import Source
from sitesift.crawler.urls import host_of
from sitesift.db.allowed import add_allowed
from sitesift.db.enqueue import Order
from sitesift.db.purging import Scope, purge
from sitesift.db.tallies import Stage
from sitesift.records import Document, Entry, Finding, Link, Outcome, Subject
from sitesift.settings import Settings
from sitesift.workers import discovery
from sitesift.workers.intake import Intake

WEB = {
    "farm.test": [
        *("https://a.test/1", "https://www.a.test/2", "https://b.test/", "https://c.test/"),
        *("https://www.facebook.com/farm", "https://www.allowed.test/", "mailto:a@farm.test"),
    ],
    "a.test": ["https://farm.test/back", "https://deep.test/"],
    "deep.test": ["https://deeper.test/"],
}
FINDINGS = tuple(
    Finding("hidden_link", Subject.GAMBLING, "slots", target, "off-screen")
    for target in ("https://a.test/promo", "", "javascript:go()")
)


def begin(queue, *hosts, waits=False, archive="", **order):
    intake = Intake(queue.engine, Order("list", timedelta(7), **order), Settings(), waits=waits)
    entries = [Entry(1, host, Outcome.QUEUED, f"https://{host}/", archive=archive) for host in hosts]
    list(intake.take([Source("list", entries)]))
    return intake.run


def work(queue, stage=Stage.CAPTURE):
    """Until the queue is empty. Returns the URLs that were visited."""
    visited = []
    discovery.discover_for_the_queue(queue.engine)
    while jobs := queue.claim(99, stage) or queue.claim(99):
        for job in jobs:
            targets = WEB.get(host_of(job.url), ["https://innocent.test/"])
            queue.store(
                job,
                replace(PAGE, document=Document(links=tuple(Link(t, "go", offsite=True) for t in targets))),
            )
            visited.append(job.url.removeprefix("https://"))
        for job in queue.claim(99, Stage.ANALYSE):
            normal = replace(NORMAL, findings=FINDINGS * ("school" in job.url))
            queue.finish(job, GAMBLING if host_of(job.url) in WEB else normal)
        discovery.discover_for_the_queue(queue.engine)
    return visited


def test_nothing_is_followed_unless_asked(queue):
    begin(queue, "farm.test", "school.test")
    begin(queue, "farm.test", discover=1, dry_run=True)
    assert work(queue) == ["farm.test/", "school.test/"]
    assert queue.sql("SELECT * FROM links") == []


def test_findings_and_the_links_of_flagged_pages_are_followed_to_the_depth(queue):
    queue.do(add_allowed, "allowed.test", "")
    begin(queue, "school.test", "farm.test", "bakery.test", discover=2)
    assert work(queue)[3:] == ["a.test/promo", "b.test/", "c.test/", "deep.test/"]
    assert sorted(queue.sql("SELECT depth, host, target_site, kind, outcome FROM links")) == [
        (1, "farm.test", "a.test", "link", "site already taken"),
        (1, "farm.test", "allowed.test", "link", "allow-listed"),
        (1, "farm.test", "b.test", "link", "followed"),
        (1, "farm.test", "c.test", "link", "followed"),
        (1, "farm.test", "facebook.com/farm", "link", "well known"),
        (1, "school.test", "a.test", "hidden_link", "followed"),
        (2, "a.test", "deep.test", "link", "followed"),
        (2, "a.test", "farm.test", "link", "site already taken"),
    ]
    assert queue.sql("SELECT done FROM queue_status WHERE list = 'discovered'") == [(4,)]
    purge(queue.engine, Scope(hosts=["farm.test", "a.test"]))
    assert queue.sql("SELECT host, text FROM links WHERE text <> ''") == [("school.test", "slots")]


@pytest.mark.parametrize(("budget", "per_page", "cause"), [(2, 50, "budget"), (50, 2, "page's limit")])
def test_the_limits_hold_and_a_second_run_goes_no_further(queue, monkeypatch, budget, per_page, cause):
    monkeypatch.setattr(discovery, "MAX_FOLLOWED", per_page)
    for expected in (["farm.test/", "a.test/1", "b.test/"], []):
        begin(queue, "farm.test", discover=1, budget=budget)
        assert work(queue) == expected
        assert queue.sql("SELECT outcome FROM links WHERE target_site = 'c.test'") == [(f"over the {cause}",)]


def test_a_scan_follows_its_own_pages_in_order_and_with_its_profiles(queue):
    queue.scan("https://school.test/", replace(NORMAL, findings=FINDINGS), archive="warc")
    queue.add("https://slow.test/", archive="warc")
    run = begin(queue, "slow.test", "school.test", waits=True, archive="warc", discover=1, all_profiles=True)
    assert discovery.discover(queue.engine, run).pages == []
    assert work(queue, Stage.REPLAY) == ["slow.test/"]
    assert discovery.discover(queue.engine, run).pages == [(3, "")]
    queue.store(*queue.claim(run=run))
    assert [(job.url, job.profile) for job in queue.claim(run=run)] == [("https://a.test/promo", "phone")]


def test_a_long_address_on_a_shared_host_fits_the_indexes(queue, monkeypatch):
    long = f"bit.ly/{Random(0).randbytes(4000).hex()}"
    monkeypatch.setitem(WEB, "farm.test", [f"https://{long}"])
    begin(queue, "farm.test", discover=1)
    assert work(queue) == ["farm.test/", long]


def test_an_ended_discovery_is_forgotten_but_not_its_links(queue, monkeypatch):
    monkeypatch.setattr("sitesift.db.frontier.clock", lambda _: queue.now)
    begin(queue, "school.test", discover=1)
    work(queue)
    waiting = begin(queue, "b.test", discover=1)
    queue.now += 8 * 86400
    latest = begin(queue, "c.test", discover=1)
    assert set(queue.sql("SELECT discovery FROM frontier")) == {(waiting,), (latest,)}
    assert queue.sql("SELECT host FROM links") == [("school.test",)]
