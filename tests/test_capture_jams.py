"""A page that jams the browser, which all tabs share, does not cost another its pictures."""

import time

from crawling import page, run_crawl
from webserver import NEVER, Site

from sitesift.records import State


def test_a_page_that_lacks_parts_after_a_jam_is_to_be_tried_again():
    jammed = []

    def jam(crawler):
        if site.hits("/banner") and not jammed:
            jammed.extend(p for p in crawler.children(recursive=True) if "network.mojom" in str(p.cmdline()))
            for process in jammed:
                process.suspend()
            time.sleep(4)
            for process in jammed:
                process.resume()

    with Site({"/": page("<img src=/banner>"), "/banner": NEVER}) as site:
        capture = run_crawl({"page": site.url()}, watch=jam)["page"]
    assert jammed
    assert (capture.state, capture.passing) == (State.OK, True)
    assert "the browser was too busy to load all of the page" in capture.notes


def test_a_flood_of_requests_is_stopped():
    script = "try { for (sent = 0; sent < 5000; sent++) fetch('data:,') } finally { document.title = sent }"
    with Site({"/": page(f"<script>{script}</script>")}) as site:
        assert run_crawl({"page": site.url()}, deadline=120)["page"].document.title == "1000"
