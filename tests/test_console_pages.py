"""The pages in a real browser: keys, review, blur, and hostile text."""

import csv
import json
from dataclasses import replace
from io import StringIO

from consoles import SURE, browser_fixture, console_fixture, doubtful, page_fixture, page_like  # noqa: F401
from playwright.sync_api import expect
from queueing import NORMAL
from sqlalchemy import insert
from watching import sqlite_only
from webserver import Site

from sitesift.db import browsing
from sitesift.db.shelf import register_starter
from sitesift.db.tables import trainings
from sitesift.db.transactions import moment
from sitesift.logs import printable
from sitesift.records import Box, Document, Finding, Hop, Label, OcrLine
from sitesift.web.submissions import MAX_BYTES

pytestmark = sqlite_only

HOSTILE = "=1+1\"'></title></textarea></svg><img src=x onerror=alert(1)>{{7*7}}\x1b]0;x\x07\x9b\u202e"


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_review_by_keyboard(console, page):
    console.show("likely", doubtful(0.8))
    console.show("unsure", doubtful(0.55))
    for name in ("one", "two", "three"):
        console.show(name, doubtful(0.7), page_like("mirrors"))
    console.show("sure")
    console.group()
    heading = page.locator("h1")

    page.goto(console.address)
    press(page, "4")
    expect(page.locator("#left")).to_have_text("5 to review")
    expect(page.locator("#mirrors .card")).to_have_count(2)
    expect(page.locator("#standing")).to_contain_text("Not listed")
    page.keyboard.press("m")
    press(page, "g")
    assert console.labels() == dict.fromkeys(("one", "two", "three"), "gambling")
    expect(heading).to_contain_text("unsure")
    press(page, "s")
    expect(heading).to_contain_text("likely")
    press(page, "n")
    expect(page.locator("main")).to_contain_text("Only skipped sites are left")

    press(page, "u")
    expect(heading).to_contain_text("likely")
    assert "likely" not in console.labels()
    press(page, "u")
    assert console.labels() == {}
    expect(page.locator("#left")).to_have_text("5 to review")

    page.keyboard.press("/")
    page.keyboard.type("unsure")  # Its letters are keys too.
    press(page, "Enter")
    page.keyboard.press("j")
    press(page, "Enter")
    expect(heading).to_contain_text("unsure")
    page.keyboard.press("g")
    press(page, "1")
    assert console.labels() == {}


def test_findings_are_dismissed_and_come_back_with_undo(console, page):
    finding = Finding("hidden_link", Label.GAMBLING, "slot", "https://b.example/", "tiny")
    page.goto(f"{console.address}/sites/{console.show('school', replace(NORMAL, findings=(finding,)))}")
    page.get_by_role("button", name="Not hacked").click()
    expect(page.locator("#history")).to_contain_text("person, not hacked")
    assert console.sql("SELECT url FROM tampered_sites") == []
    press(page, "u")
    expect(page.locator("#findings")).to_contain_text("slot")


def test_a_blurred_screenshot_is_fetched_only_when_asked_for(console, page):
    site = console.show("adult", replace(SURE, label=Label.PORN))
    original = page_like("adult").screenshot
    for path in (f"/sites/{site}", "/sites?view=gallery"):
        with page.expect_response("**/screenshot.jpg*") as first:
            page.goto(console.address + path)
        blurred = first.value.body()
        expect(page.locator(".veil")).to_be_visible()
        with page.expect_response("**/screenshot.jpg*reveal*") as second:
            page.keyboard.press("b")
        expect(page.locator(".veil")).to_be_hidden()
        assert blurred not in (original, second.value.body())
        assert (second.value.body() == original) == ("gallery" not in path)


def test_a_file_past_the_limit_is_refused_before_it_is_sent(console, page, tmp_path):
    page.goto(console.address + "/add")
    field = page.get_by_label("Or upload")
    for size, is_refused in ((MAX_BYTES + 1, True), (10, False)):
        (path := tmp_path / f"{size}.txt").write_bytes(bytes(size))
        field.set_input_files(path)
        assert ("32 MB" in field.evaluate("field => field.validationMessage")) == is_refused


def test_a_search_that_runs_out_of_time_goes_on(console, page, monkeypatch):
    monkeypatch.setattr(browsing, "BATCH", 2)
    monkeypatch.setattr(browsing, "SEARCH_SECONDS", 0)
    for name in ("zq-old", *"abcdef", "zq-new"):
        console.show(name)
    assert "zq-old" not in console.get("/sites?q=zq").text
    page.goto(console.address + "/sites?q=zq")
    expect(page.locator("#paging")).to_contain_text("All sites have been searched")
    assert page.locator("[data-row]").all_inner_texts() == ["zq-new.example", "zq-old.example"]


def test_the_dashboard_shows_rounds_and_keeps_the_focus_and_theme(console, page):
    page.goto(console.address)
    page.keyboard.press("t")
    page.reload()
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    page.get_by_role("link", name="gambling").focus()
    console.do(register_starter, "trained-1", "default")
    rounds = [{"number": 1, "phase": "mutual", "taken": {"porn": 2, "normal": 5}, "scores": {"fused": 0.875}}]
    training = insert(trainings).values(
        version="trained-1", decision="promoted", reason="better", rounds=rounds
    )
    console.do(lambda connection: connection.execute(training.values(started_at=moment(connection))))
    expect(page.locator("#model tr").last).to_have_text("1 mutual 0.875 7", use_inner_text=True)
    expect(page.get_by_role("link", name="gambling")).to_be_focused()


def test_what_a_page_wrote_stays_text(console, page):
    capture = replace(
        page_like("hostile"),
        final_url="javascript:alert(1)//" + HOSTILE,
        document=Document(HOSTILE),
        chain=(Hop("javascript:alert(1)", 302), Hop("https://a.example/" + HOSTILE, 200)),
        certificate_error=HOSTILE,
        html="<script>alert(1)</script>",
    )
    verdict = replace(
        NORMAL,
        needs_review=True,
        reasons=(HOSTILE,),
        ocr=(OcrLine(Box(1, 2, 30, 40), HOSTILE, 0.9),),
        findings=(Finding("hidden_link", Label.GAMBLING, HOSTILE, "javascript:alert(1)", "off-screen"),),
    )
    site = console.show("hostile", verdict, capture, name=HOSTILE)
    console.post("/allowed", name="fine.example", note=HOSTILE)
    added = console.ask("/add", "POST", fields={"text": f"a.example\n{HOSTILE}", "name": HOSTILE})
    added = added.headers["Location"]

    for path in ("/", "/sites", "/sites?view=gallery", f"/sites/{site}", "/review", "/exports", added):
        assert not set(console.get(path).text) & set("\x1b\x07\x9b\u202e")
        page.goto(console.address + path)
        assert printable(HOSTILE) in page.locator("main").inner_text()
        assert page.locator("[onerror], main script").count() == 0
        links = page.eval_on_selector_all(
            "[href], [src], form", "all => all.map(e => e.href ?? e.src ?? e.action)"
        )
        assert [link for link in links if not link.startswith(console.address + "/")] == []
    page.goto(f"{console.address}/sites/{site}")
    assert page.locator("#ocr li, .shot title").all_text_contents() == [printable(HOSTILE)] * 2

    answer = console.get(f"/api/sites/{site}")
    assert answer.text.isprintable()
    assert json.loads(answer.text)["result"]["title"] == HOSTILE
    cells = [cell for row in csv.reader(StringIO(console.get(f"{added}/outcomes.csv").text)) for cell in row]
    assert any(cell.startswith("'=1+1") for cell in cells)
    assert all(cell.isprintable() and not cell.startswith("=") for cell in cells)

    with page.expect_download() as download:
        page.get_by_role("link", name="HTML as text").click()
    assert download.value.suggested_filename.endswith(".txt")
    assert (
        console.get(download.value.url.removeprefix(console.address))
        .headers["Content-Type"]
        .startswith("text/plain")
    )


def test_a_page_of_another_site_can_link_to_the_console_but_not_use_it(console, page):
    site = console.show("casino")
    other = f"""
        <img src="{console.address}/captures/1/screenshot.jpg">
        <a href="{console.address}/sites/{site}">Look</a>
        <form method="post" action="{console.address}/sites/{site}/label">
        <button name="label" value="normal">"""
    with Site({"/": other}) as website:
        page.goto(website.url())
        assert page.locator("img").evaluate("image => image.naturalWidth") == 0
        page.get_by_role("button").click()
        expect(page.locator("body")).to_contain_text("Another website may not")
        page.goto(website.url())
        page.get_by_role("link").click()
    expect(page.locator("h1")).to_contain_text("casino.example")
    assert console.labels() == {}
