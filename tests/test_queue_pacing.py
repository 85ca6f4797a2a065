"""Politeness, in a simulated crawl on the real queue."""

from itertools import pairwise

import pytest
from queueing import DEAD, queue_fixture, urls  # noqa: F401

from sitesift.db import pacing

TICK = 0.125


def crawl(queue, seconds, delay, tabs=4, visit_seconds=TICK):
    """Returns when each URL was started."""
    began, started, visits = queue.now, {}, {}
    while queue.now < began + seconds:
        for job in [job for job, end in visits.items() if end <= queue.now]:
            queue.store(job, DEAD)
            del visits[job]
        for job in queue.claim(tabs - len(visits), host_delay=delay):
            started[job.url], visits[job] = queue.now - began, queue.now + visit_seconds
        queue.now += TICK
    return started


@pytest.mark.parametrize("delay", [0.3, 2])
def test_one_host_is_visited_at_about_the_delay(queue, delay):
    queue.add(*urls(8, "busy.example"))
    times = sorted(crawl(queue, 8 * (delay + TICK), delay).values())
    assert len(times) == 8
    assert min(later - earlier for earlier, later in pairwise(times)) >= delay


def test_a_host_has_two_visits_at_a_time_across_workers(queue):
    queue.add(*urls(9, "busy.example"))
    first, _ = queue.claim(1, worker="a") + queue.claim(9, worker="b")
    queue.now += 10
    assert queue.claim(9, worker="c") == []
    queue.store(first)
    assert len(queue.claim(9, worker="c")) == 1


def test_a_long_run_of_one_host_and_the_other_hosts_both_move(queue):
    busy = set(urls(3000, "busy.example"))
    queue.add(*busy)
    queue.add(*urls(300))
    started = crawl(queue, 5, delay=0.5, tabs=2)
    assert sum(url in busy for url in started) == 10
    assert len(started) >= 2 * 5 / TICK - 2


def test_an_urgent_url_is_not_booked_behind_its_host(queue):
    queue.add(*urls(500, "busy.example"))
    crawl(queue, 1, delay=0.5, visit_seconds=0)
    queue.add("https://busy.example/400", priority=1)
    assert "https://busy.example/400" in crawl(queue, 1, delay=0.5)


def test_a_shorter_delay_cancels_the_turns_of_a_longer_one(queue):
    queue.add(*urls(4, "busy.example"))
    assert len(crawl(queue, 1, delay=3600)) == 1
    queue.do(pacing.hasten, 0.5)
    assert len(crawl(queue, 2, delay=0.5)) == 3
