"""`serve`: the dashboard in a real browser, the metrics, and who is let in."""

import random
import signal
from base64 import b64encode

import pytest
from consoles import browser_fixture, page_fixture  # noqa: F401
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr
from watching import MARKUP, PASSWORD, busy_queue, fetch, postgresql_only, sqlite_only, start_server, stopped

from sitesift.errors import SitesiftError
from sitesift.logs import printable
from sitesift.web.access import has_password, is_our_host
from sitesift.web.listener import listen


def samples(answer):
    return {
        (sample.name.removeprefix("sitesift_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(answer.text)
        for sample in family.samples
    }


@postgresql_only
def test_the_dashboard_follows_the_queue_through_an_outage(engine, postgresql_server, start_sitesift, page):
    _, address = start_server(start_sitesift, "serve")
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(address)
    expect(page.locator("#lists")).to_contain_text("Nothing has been queued yet")

    with stopped(postgresql_server):
        assert fetch(address + "healthz")[:2] == (503, "the database does not answer\n")
        assert fetch(address + "metrics").status == 503
        expect(page.get_by_role("alert")).to_contain_text("the database does not answer")
    busy_queue(engine)
    expect(page.locator(".figure").nth(1)).to_have_text("1")
    expect(page.get_by_role("alert")).to_be_hidden()

    assert page.locator(".figure").all_inner_texts()[:3] == ["4", "1", "3"]
    assert page.locator("#failures tr").inner_text().split() == ["dns_error", "1", "33.3%"]
    assert "silent for 1 min" in page.locator("#workers").inner_text()
    assert "sitesift worker --role analyse" in page.locator("main .notice").inner_text()
    assert page.get_by_text(printable(MARKUP), exact=True).count() == 3
    assert page.locator("main script").count() == 0
    assert [text for text in complaints if "503" not in text] == []
    for link in page.eval_on_selector_all("[href], [src]", "all => all.map(one => one.href ?? one.src)"):
        assert link.startswith(address)
        assert fetch(link).status == 200

    with stopped(postgresql_server):
        pass
    assert fetch(address + "healthz").status == 200


@sqlite_only
def test_metrics_behind_a_password(engine, start_sitesift, monkeypatch):
    monkeypatch.setenv("SITESIFT_CONSOLE_PASSWORD", PASSWORD)
    process, address = start_server(start_sitesift, "serve", "--allow-host=Console", "--no-workers")
    assert fetch(address + "healthz", Host="balancer.example")[:2] == (200, "ok\n")
    for path in ("", "metrics", "static/live.js", "nowhere"):
        assert {fetch(address + path, wrong).status for wrong in (None, "", PASSWORD[:-1])} == {401}
        assert fetch(address + path, PASSWORD, Host="rebound.example").status == 400
    assert fetch(address).headers["WWW-Authenticate"].startswith("Basic ")
    assert fetch(address + "docs", PASSWORD).status == 404
    answer = fetch(address, PASSWORD, Host="console:8000")
    assert answer.status == 200
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]

    empty = samples(fetch(address + "metrics", PASSWORD))
    busy_queue(engine)
    busy = samples(fetch(address + "metrics", PASSWORD))
    assert busy.keys() == empty.keys()
    assert not any(empty.values())
    assert busy.pop(("pages_per_second",)) > 0
    assert {key: value for key, value in busy.items() if value} == {
        ("queued_urls", "capture"): 4,
        ("queued_urls", "analyse"): 1,
        ("labelled_urls", "normal"): 1,
        ("labelled_urls", "gambling"): 1,
        ("failed_urls", "dns_error"): 1,
        ("live_workers", "crawl"): 1,
        ("silent_workers", "analyse"): 1,
        ("held_jobs", "crawl"): 1,
        ("role_missing", "analyse"): 1,
    }

    process.send_signal(signal.SIGINT)
    assert (process.wait(), process.stderr.read()) == (130, "Stopped.\n")


@sqlite_only
def test_the_console_outlasts_workers_that_cannot_start(engine, start_sitesift, monkeypatch):
    monkeypatch.setenv("SITESIFT_BROKER_URL", "redis://127.0.0.1:9/0")  # Refused with SQLite, before any use.
    process, address = start_server(start_sitesift, "serve")
    assert any("the console goes on" in line for line in process.stderr)
    assert "can only share PostgreSQL" in fetch(address).text


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0"])
def test_only_loopback_needs_no_password(host):
    with pytest.raises(SitesiftError, match="SITESIFT_CONSOLE_PASSWORD"):
        listen(host, 0, None)


def test_a_port_in_use_is_named():
    with listen("127.0.0.1", 0, None) as first, pytest.raises(SitesiftError, match="already in use"):
        listen(*first.getsockname(), None)


def test_host_names():
    ours = ["localhost", "LOCALHOST.:80", "127.0.0.1:8000", "[::1]:8000", "192.0.2.1", "sift.example:443"]
    others = ["", "localhost.example", "127.0.0.1.example", "a.sift.example", "other.example:80@localhost"]
    assert [host for host in ours + others if is_our_host(host, ["sift.example"])] == ours


def test_only_the_password_passes():
    password, chance = SecretStr(PASSWORD), random.Random(1)
    right = b64encode(f"anyone:{PASSWORD}".encode()).decode()
    assert has_password(f"basic {right}", password)
    assert not has_password(f"Bearer {right}", password)
    for _ in range(500):
        noise = chance.randbytes(chance.randrange(20))
        for credentials in (noise.decode("latin-1"), b64encode(b":" + noise).decode()):
            assert not has_password(f"Basic {credentials}", password)
