"""Freshness, the current verdict, and what can be stored."""

from dataclasses import replace
from datetime import timedelta

import pytest
from queueing import DEAD, GAMBLING, NORMAL, PAGE, queue_fixture, urls  # noqa: F401
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from sitesift.db.captures import load_visits
from sitesift.db.enqueue import Order
from sitesift.db.tallies import Stage
from sitesift.records import Box, Document, Finding, Hop, Label, Link, OcrLine, Picture, State, Verdict
from sitesift.settings import Settings
from sitesift.workers.crawl import route_of
from sitesift.workers.intake import Intake

URL = "https://a.example/"
SCANNED = ["already scanned on 2027-01-15"]
AT_ONCE = timedelta(0)


def test_a_live_result_is_fresh_until_max_age(queue):
    queue.scan(URL)
    queue.now += 3599
    assert queue.add(URL, max_age=timedelta(hours=1)) == SCANNED
    queue.now += 2
    queue.scan(URL, GAMBLING, max_age=timedelta(hours=1))
    assert queue.sql("SELECT label FROM labelled_sites") == [("gambling",)]
    history = queue.sql("SELECT label, is_current FROM verdict_history ORDER BY verdict_id")
    assert history == [("normal", False), ("gambling", True)]


def test_changed_network_settings_renew_only_failures(queue):
    good, dead = urls(2)
    queue.scan(good)
    queue.scan(dead, capture=DEAD)
    assert queue.add(good, dead, route="direct") == SCANNED * 2
    assert queue.add(good, dead, route="other") == [*SCANNED, None]


def test_each_network_setting_changes_the_route():
    changes = [
        {},
        {"allow_address": "10.0.0.0/8"},
        {"resolver": "10.0.0.1"},
        {"robots": True},
        {"deadline": 60},
    ]
    changes += [{"proxy": "http://one.example"}, {"proxy": "http://two.example"}]
    assert len({route_of(Settings(**change)) for change in changes}) == len(changes)
    assert route_of(Settings(proxy="http://me:secret@one.example")) == route_of(Settings(**changes[-2]))


def test_one_url_live_and_in_two_archives(queue):
    current = "SELECT archive, label FROM labelled_sites"
    queue.scan(URL, GAMBLING, archive="first")
    queue.scan(URL, NORMAL, archive="second")
    assert queue.sql(current) == [("second", "normal")]
    queue.scan(URL, GAMBLING)
    queue.scan(URL, NORMAL, archive="third")
    assert queue.sql(current) == [("", "gambling")]


def test_an_archived_page_never_ages_but_can_be_judged_again(queue):
    queue.scan(URL, archive="first")
    queue.now += 30 * 86400
    assert queue.add(URL, archive="first") == SCANNED
    assert queue.add(URL, archive="first", max_age=AT_ONCE) == [None]


@pytest.mark.parametrize("state", [State.CRASHED, State.TIMEOUT])
def test_an_archived_page_that_crashed_or_timed_out_is_tried_again(queue, state):
    queue.scan(URL, Verdict(state, ("no page",)), archive="first")
    assert queue.add(URL, archive="first") == SCANNED
    queue.now += 3601
    assert queue.add(URL, archive="first") == [None]


def test_a_failure_that_may_clear_is_fresh_for_an_hour(queue):
    gone, outage, crashed = urls(3)
    queue.scan(gone, capture=DEAD)
    queue.scan(outage, capture=replace(DEAD, passing=True))
    queue.scan(crashed, Verdict(State.CRASHED, ("set aside",)))
    queue.now += 3599
    assert queue.add(gone, outage, crashed) == SCANNED * 3
    queue.now += 2
    assert queue.add(gone, outage, crashed) == [*SCANNED, None, None]


def test_a_saved_page_is_scanned_again_once_it_changes(queue, tmp_path):
    def offer(html):
        (tmp_path / "page.html").write_text(html)
        intake = Intake(queue.engine, Order("", timedelta(days=7)), Settings(), waits=True)
        (receipt,) = intake.read([str(tmp_path / "page.html")])
        for job in queue.claim(stage=Stage.REPLAY):
            queue.store(job, DEAD)
        return receipt.entry.outcome

    assert [offer("<p>One"), offer("<p>One"), offer("<p>Two")] == ["queued", "duplicate", "queued"]


def test_the_database_refuses_a_second_current_verdict(queue):
    queue.scan(URL)
    queue.scan(URL, max_age=AT_ONCE)
    with pytest.raises(IntegrityError), queue.engine.begin() as connection:
        connection.execute(text("UPDATE verdicts SET is_current = true"))


@pytest.mark.parametrize("length", [4_000, 32_000])
def test_a_long_url(queue, length):
    url = (URL + "".join(f"{n * 2654435761 % 2**32:x}" for n in range(5000)))[:length]
    queue.scan(url)
    assert queue.add(url, url[:-1]) == [*SCANNED, None]
    assert queue.sql(f"SELECT url, final_url FROM labelled_sites WHERE url = '{url}'") == [(url, url)]


def test_nul_and_lone_surrogates_are_replaced_everywhere(queue):
    bad, good, box = "赌\0\ud83d😀\\u0000", "赌\ufffd\ufffd😀\\u0000", Box(0, 1, 2, 3)

    def page(words):
        document = Document(words, words, words, words, (Link(words, words),), (Picture(box, (box,)),))
        texts = {"notes": (words,), "chain": (Hop(words, 200),), "certificate_error": words}
        return replace(PAGE, final_url=URL + words, document=document, html=words, **texts)

    queue.add(URL, name=bad)
    queue.store(replace(*queue.claim(), url=URL + bad), page(bad))
    (job,) = queue.claim(stage=Stage.ANALYSE)
    assert queue.do(load_visits, job) == {"desktop": page(good)}
    finding, line = Finding("link", Label.PORN, bad, bad, bad), OcrLine(box, bad, float("nan"))
    queue.finish(job, replace(NORMAL, reasons=(bad,), findings=(finding,), ocr=(line,)))
    assert queue.sql("SELECT list, title, reasons FROM labelled_sites") == [(good, good, [good])]
    assert queue.sql("SELECT text, target FROM findings") == [(good, good)]
    assert queue.sql("SELECT ocr FROM verdicts") == [([{"box": [*box], "text": good, "confidence": None}],)]


def test_blobs_are_stored_once_for_each_content(queue):
    for url in urls(3):
        queue.scan(url)
    queue.scan(URL, capture=replace(PAGE, screenshot=b"other pixels"))
    assert queue.sql("SELECT count(*) FROM blobs") == [(4,)]


def test_a_page_without_a_screenshot_is_analysed(queue):
    queue.scan(URL, GAMBLING, replace(PAGE, screenshot=b""))
    assert queue.sql("SELECT label FROM labelled_sites") == [("gambling",)]
