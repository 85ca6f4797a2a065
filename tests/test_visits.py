"""A job's way through the queue under all profiles, and what becomes of its visits afterwards."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from io import BytesIO
from zipfile import ZipFile

from queueing import DEAD, GAMBLING, NORMAL, PAGE, queue_fixture  # noqa: F401

from sitesift.db import captures, leases, lessons, refresh, retry
from sitesift.db.known import known_pages
from sitesift.db.labels import Given, store_labels
from sitesift.db.purging import Scope, purge
from sitesift.db.shelf import register_model
from sitesift.db.tallies import Stage
from sitesift.exports.evidence import evidence_zip
from sitesift.records import Document, Label, Origin, Profile

URL = PAGE.final_url
CASINO = replace(PAGE, final_url="https://casino.example/", document=Document("Casino"), html="<p>Bet")
VISITS = {Profile.DESKTOP: NORMAL, Profile.PHONE: GAMBLING, Profile.CRAWLER: NORMAL}
CLOAKED = replace(NORMAL, cloaked=True, visits=VISITS, model="old")


def scan_cloaked(queue, **changes):
    queue.do(register_model, "old", "default")
    queue.scan_profiles(URL, replace(CLOAKED, **changes), (PAGE, CASINO, DEAD))


def test_each_visit_has_its_own_turn_lease_and_tries(queue):
    queue.add(URL, all_profiles=True)
    (desktop,) = queue.claim(host_delay=5)
    queue.store(desktop)
    assert not queue.store(desktop)
    assert queue.claim(host_delay=5) == []
    queue.now += 5
    queue.do(leases.give_back, *queue.claim(), 0, failed=True)
    (phone,) = queue.claim()
    queue.store(phone, DEAD)
    (crawler,) = queue.claim()
    assert [(job.profile, job.failures) for job in (phone, crawler)] == [("phone", 1), ("crawler", 0)]
    assert queue.sql("SELECT * FROM queue_status") == [("list", 1, 0, 0)]
    assert purge(queue.engine, Scope()).unjudged == 1
    queue.store(crawler)
    visits = queue.do(captures.load_visits, *queue.claim(stage=Stage.ANALYSE))
    assert {who: each.state for who, each in visits.items()} == {
        "desktop": "ok",
        "phone": "dns_error",
        "crawler": "ok",
    }


def test_a_dead_host_and_an_archive_get_one_visit(queue):
    queue.scan(URL, capture=DEAD, all_profiles=True)
    queue.scan("https://b.example/", archive="warc", all_profiles=True)
    assert queue.sql("SELECT cloaked FROM labelled_sites ORDER BY url") == [(False,), (None,)]
    assert all(
        queue.add(URL, all_profiles=True) + queue.add("https://b.example/", archive="warc", all_profiles=True)
    )


def test_one_profile_does_not_satisfy_a_request_for_all(queue):
    queue.scan(URL)
    queue.scan_profiles(URL)
    assert all(queue.add(URL) + queue.add(URL, all_profiles=True))

    visited, judged = "https://b.example/", "https://c.example/"
    queue.add(judged, visited)
    first, second = queue.claim(2)
    queue.store(first)
    (stale,) = queue.claim(stage=Stage.ANALYSE)
    assert queue.add(visited, judged, all_profiles=True) == ["already in the queue"] * 2
    queue.store(second)
    assert queue.finish(stale) == 0
    assert [job.profile for job in queue.claim(5)] == ["phone", "phone"]
    assert queue.sql("SELECT * FROM queue_status") == [("list", 2, 0, 1)]


def test_a_new_model_judges_the_whole_group_and_may_settle_on_another_visit(queue):
    scan_cloaked(queue, label=Label.GAMBLING, profile=Profile.PHONE)
    assert queue.sql("SELECT title FROM labelled_sites") == [("Casino",)]
    refresh.queue_refresh(queue.engine, "new")
    (job,) = queue.claim(stage=Stage.ANALYSE)
    assert len(queue.do(captures.load_visits, job)) == 3
    queue.finish(job, replace(CLOAKED, visits=dict.fromkeys(Profile, NORMAL)))
    assert queue.sql("SELECT title, label, cloaked FROM labelled_sites") == [("Title", "normal", True)]
    assert queue.sql("SELECT DISTINCT label, is_current FROM visits") == [("normal", True)]
    assert [page.label for page in queue.do(known_pages, [1])] == ["normal"]


def test_a_rescan_keeps_the_profiles(queue):
    scan_cloaked(queue)
    retry.retry_all(queue.engine, retry.Selection(before=datetime.fromtimestamp(queue.now + 1, UTC)))
    queue.store(*queue.claim())
    assert [job.profile for job in queue.claim()] == ["phone"]


def test_a_site_that_has_cloaked_gets_all_profiles_unasked(queue):
    honest = "https://b.example/"
    scan_cloaked(queue)
    for url in (URL, honest):
        queue.scan_profiles(url, max_age=timedelta(0))
    queue.add(URL, honest, max_age=timedelta(0))
    for job in queue.claim(2):
        queue.store(job)
    assert [(job.url, job.profile) for job in queue.claim(2)] == [(URL, "phone")]


def test_nothing_is_learnt_from_a_cloaked_site(queue):
    scan_cloaked(queue)
    queue.scan_profiles("https://b.example/")
    assert [page.site_id for page in queue.do(lessons.sample_pool, 9, 0)] == [2]
    queue.do(store_labels, [Given(1, Label.GAMBLING), Given(2, Label.NORMAL)], Origin.PERSON, "test")
    pages, unusable = queue.do(lessons.labelled_pages)
    assert ([page.site_id for page in pages], unusable) == ([2], 1)


def test_evidence_has_every_visit_until_a_purge_takes_them_together(queue):
    scan_cloaked(queue)
    evidence = ZipFile(BytesIO(queue.do(evidence_zip, 1)))
    assert [evidence.read(name) for name in ("page.html.txt", "phone-page.html.txt")] == [b"<p>Hi", b"<p>Bet"]
    assert b"phone: gambling at https://casino.example/" in evidence.read("report.txt")
    assert (
        purge(queue.engine, Scope(before=datetime.fromtimestamp(queue.now, UTC) - timedelta(1))).captures == 0
    )
    assert purge(queue.engine, Scope(hosts=["casino.example"])).captures == 3
    assert queue.sql("SELECT count(*) FROM blobs") == [(0,)]
    assert queue.sql("SELECT DISTINCT title FROM visits") == [("",)]
