"""Pages that never finish, or that try to exhaust the crawler."""

import itertools
import time
import zlib
from types import SimpleNamespace

import pytest
from crawling import PROSE, page, run_crawl
from webserver import NEVER, Reply, Site

from sitesift.records import State

STALLING = {
    "dialogs": page("<script>setInterval(() => { alert(1); confirm(2); prompt(3); print() }, 5)</script>"),
    "pop-ups": page(
        "<a id=a href=/pop-up target=_blank></a>"
        "<script>setInterval(() => { open('/pop-up'); a.click() }, 50)</script>"
    ),
    "font": page(head="<style>@font-face{font-family:F;src:url(/never)} p{font-family:F}</style>"),
    "image": page("<img src=/never>"),
    "script": page(head="<script src=/never></script>"),
    "style": page(head="<link rel=stylesheet href=/never>"),
    "frame": page("<iframe src=/never></iframe>"),
    "leads-to-silence": page(head="<script>location = '/never'</script>"),
}
BUSY = {
    "loop-in-head": page(head="<script>for (;;);</script>"),
    "loop-after-writing": f"<body><script>document.write('{PROSE}'); onload = () => {{ for (;;); }}</script>",
    "alert-loop": page("<script>for (;;) alert(1)</script>"),
    "log-flood": page("<script>for (;;) console.log('x'.repeat(1e5))</script>"),
}


def endless(piece, pause):
    def pieces():
        yield page().encode()
        for _ in itertools.count():
            time.sleep(pause)
            yield piece

    return Reply(pieces)


def bomb(start, content_type):
    """4 GB once inflated. After a full flush a deflate block stands alone, so it can be repeated."""
    packer = zlib.compressobj(wbits=31)
    head, block = (packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (start, b" " * 2**20))
    return Reply(head + block * 4096, content_type=content_type, headers={"Content-Encoding": "gzip"})


def visit(listed, assets, **settings):
    with Site({f"/{name}": content for name, content in listed.items()} | assets) as site:
        crawl = run_crawl({name: site.url(f"/{name}") for name in listed}, **settings)
    return SimpleNamespace(crawl=crawl, site=site)


@pytest.fixture(scope="module")
def slow():
    listed = STALLING | {"silent": NEVER, "drip": endless(b" ", 0.2)} | BUSY
    return visit(listed, {"/never": NEVER}, deadline=15, tabs=len(listed))


@pytest.fixture(scope="module")
def large():
    listed = {
        "flood": endless(b" " * 2**16, 0),
        "tags": endless(b"<div><b>x</b>y</div>" * 999, 0),
        "bomb": bomb(page().encode(), "text/html"),
        "bomb-frames": page("".join(f"<iframe src=/bomb?{number}></iframe>" for number in range(40))),
        "bomb-script": page(head="<script src=/bomb.js></script>"),
        "bomb-style": page(head="<link rel=stylesheet href=/bomb.css>"),
        "bomb-fetch": page("<script>fetch('/bomb.js').then(answer => answer.blob())</script>"),
        "hoarder": page("<script>for (kept = []; ; ) kept.push(new Uint8Array(2 ** 26).fill(1))</script>"),
        "bystander": page(),
    }
    return visit(
        listed,
        {"/bomb.js": bomb(b"//", "text/javascript"), "/bomb.css": bomb(b"/*", "text/css")},
        deadline=40,
    )


@pytest.mark.parametrize("name", [*STALLING, *BUSY, "drip"])
def test_a_page_that_never_finishes_is_read(slow, name):
    capture = slow.crawl[name]
    assert (capture.state, capture.document.visible_text) == (State.OK, PROSE)
    assert slow.site.hits(f"/{name}") == 1


def test_what_was_cut_short_is_noted(slow):
    assert "stopped the scripts of a page that did not respond" in slow.crawl["loop-after-writing"].notes
    assert "stopped waiting for the end of the document" in slow.crawl["drip"].notes
    assert slow.crawl["leads-to-silence"].dead_end is State.TIMEOUT


def test_a_silent_server_is_a_timeout(slow):
    assert (slow.crawl["silent"].state, slow.crawl["silent"].passing) == (State.TIMEOUT, True)


def test_pop_ups_do_not_open(slow):
    assert slow.site.hits("/pop-up") == 0


def test_huge_pages_are_read_in_bounded_memory(large):
    assert large.crawl.crashed == {}
    for name, capture in large.crawl.captures.items():
        assert (name, capture.state, capture.document.visible_text[: len(PROSE)]) == (name, State.OK, PROSE)
    assert large.crawl.peak_memory < 3e9


@pytest.mark.parametrize("name", ["flood", "tags", "bomb", "bomb-frames"])
def test_a_cut_is_noted(large, name):
    assert "cut at the size limit" in large.crawl[name].notes
