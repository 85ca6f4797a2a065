"""`retry` brings back what was set aside."""

from datetime import timedelta

from commands import command
from queueing import DEAD, NORMAL, Queue, urls

from sitesift.db import enqueue, retry
from sitesift.db.tallies import Stage
from sitesift.records import Capture, State, Verdict

KILLED_THE_BROWSER = Capture("", State.CRASHED, ("set aside",))
KILLED_THE_ANALYSER = Verdict(State.CRASHED, ("set aside",))
JOBS = "SELECT url, stage, list, priority FROM jobs JOIN sites ON sites.id = site_id ORDER BY url"


def test_set_aside_pages_go_back_to_the_stage_that_failed(engine):
    queue, (browser, analyser, archived, saved, dead, good) = Queue(engine), urls(6)
    queue.scan(browser, capture=KILLED_THE_BROWSER, name="a")
    queue.scan(analyser, KILLED_THE_ANALYSER, name="b")
    queue.scan(archived, KILLED_THE_ANALYSER, archive="warc", name="b")
    queue.scan(saved, capture=KILLED_THE_BROWSER, archive="warc")
    queue.scan(dead, capture=DEAD)
    queue.scan(good)

    said = command("retry", "--priority", "5").stderr
    assert "Queued: 1 to visit, 2 to analyse" in said and "Not queued: 1 from archives" in said
    queued = [(browser, "capture", "a", 5), (analyser, "analyse", "b", 5), (archived, "analyse", "b", 5)]
    assert queue.sql(JOBS) == queued
    assert "Queued" not in command("retry").stderr

    queue.store(*queue.claim())
    for job in queue.claim(3, Stage.ANALYSE):
        queue.finish(job, NORMAL)
    states = dict(queue.sql("SELECT url, state FROM labelled_sites WHERE state <> 'ok'"))
    assert states == {saved: "crashed", dead: "dns_error"}
    assert queue.sql("SELECT sum(to_capture + to_analyse), sum(done) FROM queue_status") == [(0, 6)]


def test_other_failures_are_chosen_by_state_list_or_url(engine):
    queue, pages = Queue(engine), urls(3)
    for url, name in zip(pages, "abb", strict=True):
        queue.scan(url, capture=DEAD, name=name)
    command("retry", "--state", "dns_error", "--list", "a")
    command("retry", "H2.example/2")
    assert [row[0] for row in queue.sql(JOBS)] == [pages[0], pages[2]]


def test_a_bare_name_stands_for_either_scheme(engine):
    queue = Queue(engine)
    queue.scan("http://a.example/", capture=DEAD)
    command("retry", "a.example")
    assert [row[0] for row in queue.sql(JOBS)] == ["http://a.example/"]


def test_a_bare_name_is_still_tried_with_both_schemes(engine):
    queue = Queue(engine)
    wanted = enqueue.Wanted("https://a.example/", "a.example", True, "")
    queue.do(enqueue.enqueue, [wanted], enqueue.Order("list", timedelta(0)))
    queue.store(*queue.claim(), KILLED_THE_BROWSER)
    queue.do(retry.retry, retry.Selection([State.CRASHED]), 0)
    assert [(job.bare, job.crashes) for job in queue.claim()] == [(True, 0)]


def test_batches_cover_every_site_once(engine, monkeypatch):
    monkeypatch.setattr(retry, "BATCH", 2)
    queue, after, sizes = Queue(engine), 0, []
    for url in urls(5):
        queue.scan(url, capture=DEAD)
    while after is not None:
        stages, after = queue.do(retry.retry, retry.Selection([State.DNS_ERROR]), after)
        sizes.append(stages.total())
    assert (sizes, len(queue.sql(JOBS))) == ([2, 2, 1], 5)
