"""What the browser may connect to: the guard, robots.txt, the user's resolver and proxy, and archives."""

import asyncio
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from crawling import FORBIDDEN_HOST, PROSE, page, run_crawl
from mocks import name_server, proxy_server
from test_archives import response
from webserver import NEVER, Reply, Site, redirect

from sitesift.crawler.archives.finder import open_archives
from sitesift.records import Outcome, State


def text(rules):
    return Reply(rules, content_type="text/plain")


@pytest.fixture(scope="module")
def guarded():
    with ExitStack() as stack:
        forbidden = stack.enter_context(Site(host=FORBIDDEN_HOST))
        site = stack.enter_context(Site({"/": redirect(forbidden.url())}))
        robots = {
            "forbids": text("User-agent: *\nDisallow: /"),
            "forbids-us": text("User-agent: sitesift\nDisallow: /"),
            "forbids-elsewhere": redirect("/rules.txt"),
            "endless": text(lambda: iter(lambda: b"User-agent: *\nDisallow: /\n" * 999, None)),
            "allows": text("User-agent: *\nDisallow: /private"),
            "leads-astray": redirect(forbidden.url()),
            "silent": NEVER,
            "broken": Reply(status=503),
        }
        sites = {
            name: stack.enter_context(
                Site({"/": page(), "/robots.txt": reply, "/rules.txt": robots["forbids"]})
            )
            for name, reply in robots.items()
        }
        targets = {name: ruled.url() for name, ruled in sites.items()} | {"direct": forbidden.url()}
        targets["redirect"] = site.url()
        # robots.txt gets a quarter of the deadline, and a busy machine must have time to read it.
        crawl = run_crawl(targets, robots=True, deadline=60)
        yield SimpleNamespace(crawl=crawl, forbidden=forbidden, sites=sites)


def test_a_forbidden_address_is_refused(guarded):
    assert guarded.crawl["direct"].state is guarded.crawl["redirect"].state is State.REFUSED
    assert guarded.forbidden.connections == 0


@pytest.mark.parametrize("name", ["forbids", "forbids-us", "forbids-elsewhere", "endless"])
def test_robots_txt_forbids(guarded, name):
    assert (guarded.crawl[name].state, guarded.crawl[name].notes) == (
        State.REFUSED,
        ("robots.txt forbids the visit",),
    )
    assert guarded.sites[name].hits("/") == 0


@pytest.mark.parametrize("name", ["allows", "leads-astray", "silent"])
def test_robots_txt_does_not_forbid(guarded, name):
    assert guarded.crawl[name].document.visible_text == PROSE


def test_a_server_error_on_robots_txt_puts_the_visit_off(guarded):
    assert (guarded.crawl["broken"].state, guarded.crawl["broken"].passing) == (State.HTTP_ERROR, True)
    assert guarded.sites["broken"].hits("/") == 0


def test_the_users_resolver_and_proxy_carry_the_visit():
    names = {"shop.test": ["127.0.0.2"], "cdn.test": ["127.0.0.2"], "inside.test": [FORBIDDEN_HOST]}

    async def visit(port):
        async with name_server(names) as zone, proxy_server("socks5", "me:secret") as proxy:
            targets = {name: f"{name}.test:{port}" for name in ("shop", "inside", "unknown")}
            route = {"resolver": zone.address, "proxy": f"socks5://me:secret@127.0.0.1:{proxy.port}"}
            return await asyncio.to_thread(run_crawl, targets, **route), proxy.targets

    with Site({"/frame": "from the CDN"}, "127.0.0.2") as site:
        site.pages["/"] = page(f"<iframe src=//cdn.test:{site.port}/frame></iframe>")
        crawl, tunnels = asyncio.run(visit(site.port))
    assert (crawl["shop"].document.visible_text, crawl["shop"].ip) == (f"{PROSE} from the CDN", "127.0.0.2")
    assert (crawl["inside"].state, crawl["unknown"].state) == (State.REFUSED, State.DNS_ERROR)
    assert tunnels == [site.server_address] * site.connections
    assert site.hits("/robots.txt") == 0


def opened(path, content):
    path.write_bytes(content)
    (archive,) = open_archives(path)
    return archive, next(entry for entry in archive.entries() if entry.outcome is Outcome.QUEUED)


@pytest.fixture
def dead_proxy():
    with Site() as gone:
        return gone.url("")


def test_archives_are_replayed_with_no_connection(tmp_path, dead_proxy):
    script = b"document.write('from an asset')"
    with Site({"/live": "live words"}) as live:
        html = page(f"<script src=app.js></script><iframe src={live.url('/live')}></iframe>").encode()
        records = response("https://shop.test/", html, fields=["WARC-IP-Address: 192.0.2.7"])
        records += response("https://shop.test/app.js", script, ["Content-Type: text/javascript"])
        (tmp_path / "app.js").write_bytes(script)
        warc, recorded = opened(tmp_path / "crawl.warc", records)
        file, saved = opened(tmp_path / "page.html", html)
        crawl = run_crawl({"warc": recorded, "saved": saved}, [warc, file], proxy=dead_proxy)
    for name, entry in ("warc", recorded), ("saved", saved):
        assert (crawl[name].final_url, crawl[name].certificate_error) == (entry.url, None)
        assert crawl[name].document.visible_text == f"{PROSE} from an asset"
    assert crawl["warc"].ip == "192.0.2.7"
    assert live.connections == 0


def test_a_proxy_that_has_never_worked_stops_a_scan(tmp_path, dead_proxy):
    file, _ = opened(tmp_path / "page.html", page().encode())
    with Site() as live:
        assert "check --proxy" in run_crawl({"live": live.url()}, [file], proxy=dead_proxy).error
