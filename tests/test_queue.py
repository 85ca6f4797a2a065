"""Claims, leases, priorities and retries."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from queueing import DEAD, GAMBLING, NORMAL, Queue, queue_fixture, urls  # noqa: F401

from sitesift.db import captures, leases
from sitesift.db.tallies import Stage
from sitesift.records import State
from sitesift.settings import Settings
from sitesift.workers.crawl import CrawlPlan, QueueFeed
from sitesift.workers.shift import Shift


def test_concurrent_workers_never_share_a_job(engine):
    queue, wanted = Queue(engine), urls(60)

    def work(name):
        queue.add(*wanted)
        done = []
        for stage, end in ((Stage.CAPTURE, queue.store), (Stage.ANALYSE, queue.finish)):
            while jobs := queue.claim(3, stage, name):
                done += [(stage, job.url, end(job)) for job in jobs]
        return done

    with ThreadPoolExecutor(4) as pool:
        done = [step for steps in pool.map(work, "abcd") for step in steps]
    assert sorted(done) == sorted((stage, url, 1) for stage in ("capture", "analyse") for url in wanted)
    assert queue.sql("SELECT * FROM queue_status") == [("list", 0, 0, 60)]


def test_a_lease_runs_out_unless_renewed(queue):
    queue.add(*urls(2))
    kept, lost = queue.claim(2)
    queue.now += leases.LEASE_SECONDS - 1
    queue.do(leases.renew, [kept])
    queue.do(leases.sweep)
    assert queue.claim(2) == []
    queue.now += 2
    queue.do(leases.sweep)
    assert [(job.url, job.crashes) for job in queue.claim(2)] == [(lost.url, 1)]


def test_a_stale_token_changes_nothing(queue):
    def lose_and_reclaim(stage):
        (stale,) = queue.claim(stage=stage)
        queue.now += leases.LEASE_SECONDS + 1
        queue.do(leases.sweep)
        return stale, *queue.claim(stage=stage)

    queue.add(*urls(1))
    stale, fresh = lose_and_reclaim(Stage.CAPTURE)
    queue.do(leases.give_back, stale, 0)
    assert not queue.store(stale, DEAD)
    assert queue.store(fresh)
    assert not queue.store(fresh)
    stale, fresh = lose_and_reclaim(Stage.ANALYSE)
    assert queue.do(captures.load_visits, stale) == {}
    assert [queue.finish(stale, GAMBLING), queue.finish(fresh, NORMAL), queue.finish(fresh)] == [0, 1, 0]
    assert queue.sql("SELECT label FROM verdict_history") == [("normal",)]


def test_higher_priority_goes_first_then_the_oldest(queue):
    low, first, second, raised, high = urls(5)
    for url, priority in [(low, -1), (first, 0), (second, 0), (raised, 0), (high, 9), (raised, 5), (high, 0)]:
        queue.add(url, priority=priority)
    assert [job.url for job in queue.claim(2) + queue.claim(9)] == [high, raised, first, second, low]


def test_a_scan_takes_only_its_own_jobs(queue):
    wanted = urls(5)
    queue.add(*wanted)
    assert queue.add(wanted[3], run="mine") == ["already in the queue"]
    assert [job.url for job in queue.claim(5, run="mine")] == [wanted[3]]


def test_the_jobs_of_a_crash_are_taken_up_together_then_apart_then_alone(queue):
    def crash():
        queue.now += 1
        queue.do(leases.release_worker, "worker", blame=True)

    a, b, c = urls(3)
    queue.add(a, b)
    queue.claim(2)
    crash()
    assert [job.url for job in queue.claim(3)] == [a, b]
    crash()
    queue.add(c)
    assert [job.url for job in queue.claim(3)] == [a, c]
    crash()
    (alone,) = queue.claim(3)
    assert (alone.url, alone.crashes) == (a, 3)
    assert queue.claim(3, holding=[alone]) == []


@pytest.mark.parametrize(
    ("state", "passing", "visits"),
    [(State.UNREACHABLE, True, 3), (State.TIMEOUT, True, 2), (State.DNS_ERROR, False, 1)],
)
def test_passing_failures_are_retried_then_recorded(queue, state, passing, visits):
    queue.add(*urls(1))
    feed = QueueFeed(Shift(queue.engine, "crawl", None), CrawlPlan(), Settings(host_delay=0), lambda: False)
    for _ in range(visits):
        assert queue.sql("SELECT state FROM labelled_sites") == []
        feed.captured(*feed.take(5), replace(DEAD, state=state, passing=passing))
        assert feed.take(5) == []
        queue.now += 10
    assert feed.take(5) == []
    assert queue.sql("SELECT state, label, reasons FROM labelled_sites") == [(state, None, ["no such name"])]


def test_a_page_that_keeps_killing_the_browser_is_set_aside(queue):
    queue.add(*urls(1))
    feed = QueueFeed(Shift(queue.engine, "crawl", None), CrawlPlan(), Settings(host_delay=0), lambda: False)
    for scripts in [True] * leases.MAX_CRASHES + [False]:
        (job,) = feed.take(5)
        assert job.scripts is scripts
        feed.crashed(job, "the browser died")
    assert feed.take(5) == []
    assert queue.sql("SELECT state FROM labelled_sites") == [("crashed",)]
