"""From a pasted list to a reviewed blocklist: the real command, with its workers, in a real browser."""

import signal

from consoles import browser_fixture, page_fixture  # noqa: F401
from playwright.sync_api import expect
from watching import start_server
from webserver import Reply, Site

from sitesift.demo.server import serve_sites

HEADER = "x/<img/src=x/onerror=alert(1)>"


def downloaded(page):
    page.get_by_role("link", name="Exports").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download domains").click()
    return {name for name in download.value.path().read_text().split() if not name.startswith("www.")}


def test_paste_watch_correct_download(start_sitesift, page):
    process, address = start_server(start_sitesift, "serve", "--allow-address=127.0.0.1", "--host-delay=0")
    with serve_sites() as urls, Site({"/": Reply("?", content_type=HEADER)}) as odd:
        bakery, _, casino, _, _, advert, *_ = urls
        mirror = casino.replace("casino.", "casino.mirror.")
        page.goto(address + "add")
        page.get_by_label("Paste addresses").fill(
            "\n".join([bakery, casino, mirror, advert, odd.url(), bakery, "ftp://a.example"])
        )
        page.keyboard.press("Control+Enter")
        expect(page.locator("#progress")).to_be_visible()
        expect(page.locator("#progress")).to_contain_text("Finished", timeout=240_000)
        rows = [row.locator(".chip").all_inner_texts() for row in page.locator("#outcomes tr").all()[1:]]
        assert rows == [
            ["queued", "normal"],
            *[["queued", "gambling"]] * 3,
            ["queued", "not_html"],
            ["duplicate"],
            ["rejected"],
        ]
        page.get_by_role("link", name=odd.url()).click()
        expect(page.locator("#reasons")).to_contain_text(HEADER)
        assert downloaded(page) == {"casino.localhost", "casino.mirror.localhost", "ad-in-picture.localhost"}

        page.get_by_role("searchbox").fill("allotment")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="ad-in-picture").click()
        expect(page.locator("#ocr")).to_contain_text("CASINO")
        assert page.locator(".shot rect").count() == page.locator("#ocr li").count()
        expect(page.locator("#standing")).to_contain_text("Listed")
        page.get_by_role("button", name="Label normal").click()
        expect(page.locator("#verdict h2")).to_contain_text("by person")

        page.get_by_role("button", name="Rescan").click()
        expect(page.locator("#history tr")).to_have_count(3)
        assert page.locator("#history .chip").all_inner_texts() == ["gambling", "normal", "gambling"]
        assert downloaded(page) == {"casino.localhost", "casino.mirror.localhost"}

    page.goto(address + "sites")
    expect(page.get_by_role("link", name="+1 mirror")).to_be_visible()
    page.goto(address)
    expect(page.locator("#model")).to_contain_text("starter-")
    expect(page.locator("#throughput")).to_contain_text("6 in the last hour")
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 130
    assert "Traceback" not in process.stderr.read()
