"""The real command and browser, stopped in every way, against a site that logs its requests."""

import json
import os
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from io import BytesIO
from itertools import count

import psutil
import pytest
from queueing import Queue
from warcio import StatusAndHeaders, WARCWriter
from webserver import Site

HTML = "<title>Town library</title><p>" + "The library lends books and holds a reading hour on Fridays. " * 5
JSONL = "--format=jsonl"


def on(database):
    return pytest.mark.parametrize("database", [database], indirect=True)


@pytest.fixture
def site(monkeypatch):
    for name, value in {"ALLOW_ADDRESS": "127.0.0.1/32", "HOST_DELAY": "0", "DEADLINE": "200"}.items():
        monkeypatch.setenv(f"SITESIFT_{name}", value)
    with Site({"/page": HTML}) as site:
        yield site


def write_list(site, path, length):
    pages = [site.url(f"/page?{n}") for n in range(length)]
    path.write_text("\n".join(pages))
    return pages


def visits(site, since=0):
    return Counter(site.url(r.path) for r in site.requests if r.path.startswith("/page") and r.at > since)


def results(output):
    return [(row["url"], row["state"]) for row in map(json.loads, output.splitlines())]


def wait_until(condition, process=None):
    give_up_at = time.monotonic() + 180
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < give_up_at
        time.sleep(0.05)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def hold_the_third_and_fourth(site):
    """Returns the event that lets them go. Two visits at a time means that no fifth can start."""
    release, numbers = threading.Event(), count(1)

    def page(_):
        if next(numbers) > 2:
            release.wait(200)
        return HTML

    site.pages["/page"] = page
    return release


def test_no_way_of_stopping_loses_or_repeats_a_page(engine, site, tmp_path, start_sitesift, sitesift):
    queue, pages = Queue(engine), write_list(site, tmp_path / "list.txt", 16)
    command = ("scan", tmp_path / "list.txt", JSONL)
    abandoned = Counter()

    def captured():
        return {url for (url,) in queue.sql("SELECT final_url FROM captures")}

    def stop(send, number):
        began, before = time.time(), captured()
        leases = queue.sql("SELECT lease_until FROM jobs WHERE stage = 'capture' AND token IS NOT NULL")
        release = hold_the_third_and_fourth(site)
        scan = start_sitesift(*command)
        wait_until(lambda: visits(site, began).total() == 4, scan)
        assert all(time.time() < until for (until,) in leases), "it waited for the leases of the dead"
        family = psutil.Process(scan.pid).children(recursive=True)
        send(scan.pid, number)
        if number != signal.SIGKILL:
            assert any("finishing the open pages" in line for line in scan.stderr)
            time.sleep(0.5)
            release.set()
        _, errors = scan.communicate(timeout=180)
        wait_until(lambda: all(map(is_gone, family)))
        release.set()
        assert not before & visits(site, began).keys()
        assert queue.sql("SELECT id FROM jobs WHERE crashes + failures > 0") == []
        if number == signal.SIGKILL:
            abandoned.update(visits(site, began).keys() - captured())
        else:
            assert (scan.returncode, "Traceback" in errors) == (130, False), errors
            assert visits(site, began).keys() <= captured()

    stop(os.kill, signal.SIGKILL)
    stop(os.killpg, signal.SIGKILL)
    stop(os.killpg, signal.SIGINT)
    stop(os.kill, signal.SIGTERM)
    last = sitesift(*command)
    assert results(last.stdout) == [(url, "ok") for url in pages], last.stderr
    assert (visits(site), abandoned.total()) == (Counter(pages) + abandoned, 4)
    assert queue.sql("SELECT count(*) FROM verdict_history") == [(16,)]

    began = time.time()
    again = sitesift(*command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert (again.stdout, visits(site, began)) == (last.stdout, {})
    imported = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert imported & {"sqlalchemy", "sitesift.models.analyser", "torch", "scrapy"} == {"sqlalchemy"}


def test_two_scans_of_one_list_share_the_work(database, site, tmp_path, start_sitesift):
    pages = write_list(site, tmp_path / "list.txt", 8)
    scans = [start_sitesift("scan", tmp_path / "list.txt", JSONL) for _ in range(2)]
    for scan in scans:
        output, errors = scan.communicate(timeout=300)
        assert results(output) == [(url, "ok") for url in pages], errors
    assert visits(site) == Counter(pages)


@on("postgresql")
def test_a_worker_finishes_a_queued_list_and_archive(engine, site, tmp_path, sitesift, start_sitesift):
    queue, pages = Queue(engine), write_list(site, tmp_path / "list.txt", 3)
    archived, warc = site.url("/page?archived"), tmp_path / "crawl.warc"
    with warc.open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
        answer = {"payload": BytesIO(HTML.encode()), "length": len(HTML), "http_headers": headers}
        writer.write_record(writer.create_warc_record(archived, "response", **answer))
    queued = sitesift("queue", tmp_path / "list.txt", warc)
    counts = queue.sql("SELECT to_capture, to_analyse FROM queue_status ORDER BY list")
    assert (counts, site.requests) == ([(0, 1), (3, 0)], []), queued.stderr
    warc.unlink()

    worker = start_sitesift("worker")
    wait_until(lambda: not queue.sql("SELECT id FROM jobs"), worker)
    os.killpg(worker.pid, signal.SIGTERM)
    assert worker.wait(180) == 130
    assert dict(queue.sql("SELECT url, state FROM labelled_sites")) == dict.fromkeys([*pages, archived], "ok")
    assert (visits(site), queue.sql("SELECT id FROM workers")) == (Counter(pages), [])


@on("sqlite")
def test_scanning_one_url_leaves_the_rest_of_the_queue(engine, site, tmp_path, sitesift):
    wanted = write_list(site, tmp_path / "list.txt", 2000)[1500]
    sitesift("queue", tmp_path / "list.txt")
    assert results(sitesift("scan", wanted, JSONL).stdout) == [(wanted, "ok")]
    assert visits(site) == {wanted: 1}
    assert Queue(engine).sql("SELECT to_capture, done FROM queue_status") == [(1999, 1)]
