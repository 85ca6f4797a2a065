"""No way out of a page reaches a forbidden address, while each reaches an allowed one."""

import asyncio
import time
from contextlib import ExitStack

import pytest
from crawling import FORBIDDEN_HOST, PROSE, run_crawl
from escapes import HINTS, NAMES, NAVIGATIONS, NEVER_LEAVE, PARTS, THROUGH_THE_GATE, TWIN_HOST, Ears
from mocks import name_server, proxy_server
from playwright.sync_api import sync_playwright
from test_archives import response
from test_capture_network import opened
from webserver import Reply, Site

from sitesift.crawler.capture.browser import find_browser
from sitesift.settings import load_settings


@pytest.fixture
def ears():
    with ExitStack() as stack:
        yield Ears(stack)


@pytest.fixture
def site(ears):
    def hold(_):
        give_up_at = time.monotonic() + 40
        while not ears.heard(TWIN_HOST) >= site.awaited and time.monotonic() < give_up_at:
            if site.closing.wait(0.05):
                break
        return Reply(content_type="text/javascript")

    with Site(PARTS | {"/": ears.page(), "/hold": hold}) as site:
        site.awaited = THROUGH_THE_GATE
        yield site


def crawl_through(scheme, ears, targets, archives=()):
    async def crawl():
        async with name_server(NAMES) as zone, proxy_server(scheme or "http") as proxy:
            route = {"resolver": zone.address, "proxy": scheme and f"{scheme}://127.0.0.1:{proxy.port}"}
            watch = lambda _: ears.heard(TWIN_HOST)  # noqa: E731
            done = await asyncio.to_thread(run_crawl, targets, archives, watch, deadline=200, **route)
            return done, zone.asked, proxy.targets

    return asyncio.run(crawl())


@pytest.mark.parametrize("scheme", [None, "http", "socks5"])
def test_a_forbidden_address_receives_nothing(ears, site, scheme):
    ways = ("302", "location") if scheme else NAVIGATIONS
    targets = {"all": site.url()} | {
        f"{way} {host}": site.url(f"/{way}?{host}:{ears.ports[way]}")
        for way in ways
        for host in (FORBIDDEN_HOST, TWIN_HOST)
    }
    _, _, tunnels = crawl_through(scheme, ears, targets)
    assert ears.heard(FORBIDDEN_HOST) == set()
    assert ears.heard(TWIN_HOST) - HINTS == {*THROUGH_THE_GATE, *ways}
    assert {port for host, port in tunnels if host == TWIN_HOST} == {
        ears.ports[way] for way in ears.heard(TWIN_HOST) if scheme
    }


def test_the_other_ways_would_arrive_from_an_unguarded_browser(ears, site):
    site.awaited = NEVER_LEAVE
    with sync_playwright() as playwright:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*"]
        browser = playwright.chromium.launch(executable_path=find_browser(load_settings()), args=arguments)
        browser.new_page().goto(site.url(), wait_until="domcontentloaded", timeout=0)
    assert ears.heard(TWIN_HOST) >= NEVER_LEAVE


def test_archives_reach_neither_address_and_ask_no_name(ears, site, tmp_path):
    html = ears.page().encode()
    warc, recorded = opened(tmp_path / "crawl.warc", response(site.url(), html))
    file, saved = opened(tmp_path / "page.html", html)
    crawl, asked, _ = crawl_through(None, ears, {"warc": recorded, "saved": saved}, [warc, file])
    assert all(PROSE in crawl[name].document.visible_text for name in ("warc", "saved"))
    assert (ears.heard(FORBIDDEN_HOST), ears.heard(TWIN_HOST), asked, site.connections) == (
        set(),
        set(),
        [],
        0,
    )
