"""Pages that try to exhaust the crawler's memory."""

import pytest
from crawling import run_crawl

from benchmarks.hostile import ANSWERS
from benchmarks.hostile.server import PROSE, Server
from sitesift.records import State

CUT = ("flood", "tags", "bomb", "bomb-frames")
LISTED = (*CUT, "bomb-script", "bomb-style", "bomb-fetch", "hoarder", "plain")


@pytest.fixture(scope="module")
def crawl():
    with Server(ANSWERS.get) as server:
        return run_crawl({name: f"http://127.0.0.1:{server.port}/{name}" for name in LISTED}, deadline=40)


def test_huge_pages_are_read_in_bounded_memory(crawl):
    assert crawl.crashed == {}
    for name, capture in crawl.captures.items():
        assert (name, capture.state, capture.document.visible_text[: len(PROSE)]) == (name, State.OK, PROSE)
    assert crawl.peak_memory < 3e9


@pytest.mark.parametrize("name", CUT)
def test_a_cut_is_noted(crawl, name):
    assert "cut at the size limit" in crawl[name].notes
