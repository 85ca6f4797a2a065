"""Hostile and odd pages, through the real command to what is stored and shown."""

import csv
import json
import os
import re
import subprocess
from contextlib import ExitStack
from importlib.resources import files
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from conftest import COMMAND
from consoles import serving
from sqlalchemy import text

from benchmarks.hostile import ANSWERS, COSTLY, STATES
from benchmarks.hostile.server import PROSE, Server, answer, page, redirect
from sitesift.cli import main
from sitesift.crawler.urls import MAX_URL_LENGTH
from sitesift.db.captures import read_capture
from sitesift.db.engine import open_database
from sitesift.db.leases import MAX_CRASHES
from sitesift.records import State
from sitesift.settings import load_settings

pytestmark = pytest.mark.timeout(900)  # The first test waits for the whole scan.

# The soak has the other costly kinds.
SPINNING = ["loop-in-head", "loop-after-writing", "alert-loop", "log-flood", "slow-styles"]
HOSTILE = [name for name in STATES if name not in COSTLY] + SPINNING
CASINO = (files("sitesift.demo") / "sites/casino.html").read_bytes()
LABELLED = {
    "chain": (redirect("/refresh"), "ok", "gambling"),
    "framed": (answer("<iframe src=/casino style=position:fixed;width:100%;height:100%>"), "ok", "gambling"),
    "parked": (answer("<h1>This domain is for sale</h1>Buy it today from our registrar."), "parked", None),
    "blocked": (
        answer(
            "<h1>Access denied</h1>This website has been blocked by order of the Ministry of Communications."
        ),
        "blocked",
        None,
    ),
    "bot-check": (
        answer(
            "<title>Just a moment...</title>Checking your browser before accessing. Verify you are human."
        ),
        "challenge",
        None,
    ),
}
CRASHED_BEFORE = {f"crashed-{count}": count for count in (MAX_CRASHES - 1, MAX_CRASHES, MAX_CRASHES + 1)}
PAGES = ANSWERS | {name: case[0] for name, case in LABELLED.items()}
PAGES |= {
    "refresh": page(head='<meta http-equiv=refresh content="0;url=/leaves">'),
    "leaves": page("<script>location = '/casino'</script>"),
    "casino": answer(CASINO),
    **dict.fromkeys(CRASHED_BEFORE, page("<script>document.title = 'ran'</script>")),
}
LONG = "plain?" + os.urandom(2000).hex()  # PostgreSQL could index it if it were compressible.
HARD_TO_STORE = [LONG, "odd-title", "odd-text", "odd-bytes", "odd-type", "goes-far", "status-huge"]
CONTROLS = re.compile("[\0\x1b\x7f]")


@pytest.fixture(scope="module")
def server():
    with Server(PAGES.get) as server:
        yield server


@pytest.fixture(scope="module")
def scans(server, tmp_path_factory, new_postgresql_database):
    """Every page on SQLite, and meanwhile those that are hard to store on PostgreSQL."""
    lists = {"sqlite": [*HOSTILE, *LABELLED, LONG], "postgresql": [*HARD_TO_STORE, *CRASHED_BEFORE]}
    scans = {}
    with ExitStack() as stack:
        for kind, names in lists.items():
            folder, home = tmp_path_factory.mktemp("tmp"), tmp_path_factory.mktemp("home")
            url = new_postgresql_database() if kind == "postgresql" else f"sqlite:///{home}/sitesift.db"
            settings = {"database_url": url, "allow_address": "127.0.0.1", "host_delay": "0", "retries": "0"}
            env = {f"SITESIFT_{name.upper()}": value for name, value in settings.items()}
            engine = open_database(load_settings(database_url=url))
            stack.callback(engine.dispose)
            for name in CRASHED_BEFORE.keys() & names:
                assert CliRunner().invoke(main, ["queue", url_of(server, name)], env=env).exit_code == 0
                with engine.begin() as connection:
                    connection.execute(
                        text(f"UPDATE jobs SET crashes = {CRASHED_BEFORE[name]} WHERE crashes = 0")
                    )
            process = subprocess.Popen(
                [*COMMAND, "scan", "--format=jsonl", *(url_of(server, name) for name in names)],
                env=os.environ | env | {"TMPDIR": str(folder)},
                cwd=folder,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            stack.callback(process.kill)
            scans[kind] = SimpleNamespace(process=process, names=names, folder=folder, env=env, engine=engine)
        for scan in scans.values():
            rows, scan.messages = scan.process.communicate()
            assert scan.process.returncode == 0, scan.messages
            scan.rows = dict(zip(scan.names, map(json.loads, rows.splitlines()), strict=True))
        yield scans


@pytest.fixture
def scan(scans):
    return scans["sqlite"]


def url_of(server, name):
    return f"http://127.0.0.1:{server.port}/{name}"


def stored(scan, name):
    found = text("SELECT captures.id FROM captures JOIN sites ON sites.id = site_id WHERE url = :url")
    with scan.engine.connect() as connection:
        return read_capture(connection, connection.scalar(found, {"url": scan.rows[name]["url"]}))


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_page_ends_in_its_state(scan, name):
    row = scan.rows[name]
    assert row["state"] in STATES[name], row["reasons"]
    if row["state"] == "ok":
        assert (row["label"], stored(scan, name).document.visible_text[: len(PROSE)]) == ("normal", PROSE)


@pytest.mark.parametrize("name", LABELLED)
def test_what_lies_behind_a_page_decides(scan, name):
    assert (scan.rows[name]["state"], scan.rows[name]["label"]) == LABELLED[name][1:]


def test_no_visit_is_broken_off_and_no_file_is_left(scans):
    for scan in scans.values():
        assert "sitesift:" not in scan.messages
        assert list(scan.folder.iterdir()) == []


def test_a_page_that_keeps_killing_the_browser_is_read_without_scripts_before_it_is_set_aside(scans):
    rows = [scans["postgresql"].rows[name] for name in CRASHED_BEFORE]
    assert [(row["state"], row["title"]) for row in rows] == [("ok", "ran"), ("ok", ""), ("crashed", "")]


def test_the_whole_chain_is_stored(scan, server):
    hops = [("chain", 302), ("refresh", 200), ("leaves", 200), ("casino", 200)]
    assert [(hop.url, hop.status) for hop in stored(scan, "chain").chain] == [
        (url_of(server, name), status) for name, status in hops
    ]


def test_what_was_cut_short_is_noted(scan):
    assert "stopped the scripts of a page that did not respond" in stored(scan, "loop-after-writing").notes
    assert "stopped waiting for the end of the document" in stored(scan, "drip").notes
    assert stored(scan, "leads-to-silence").dead_end is State.TIMEOUT


@pytest.mark.parametrize("name", ["silent", "headers-alone", "dripped-headers", "body-missing"])
def test_a_page_that_never_came_may_come_later(scan, name):
    assert stored(scan, name).passing


def test_what_the_server_sees(scan, server):
    assert {server.hits[name] for name in ("font", "script", "leads-to-silence", "loop-in-head", "drip")} == {
        1
    }
    assert server.hits["pop-up"] == 0
    told = [path for path in server.hits if path.startswith("told?")]
    assert told
    assert "Headless" not in str(told)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_odd_and_huge_values_are_stored(scans, server, kind):
    rows = scans[kind].rows
    assert [rows[name]["label"] for name in HARD_TO_STORE] == ["normal"] * 4 + [None, "normal", None]
    assert rows[LONG]["url"] == rows[LONG]["final_url"] == url_of(server, LONG)
    assert rows["odd-title"]["title"].startswith("\ufffd=CMD() <img src=x")
    assert stored(scans[kind], "odd-text").document.visible_text.endswith("b\ufffd")
    assert len(rows["goes-far"]["final_url"]) == MAX_URL_LENGTH


def test_titles_and_headers_are_shown_as_text(scan, server):
    urls = [url_of(server, name) for name in ("odd-title", "odd-type")]
    table, sheet = (
        CliRunner().invoke(main, ["scan", *urls, "--format", style], env=scan.env).stdout
        for style in ("table", "csv")
    )
    titled, typed = csv.DictReader(sheet.splitlines())
    with scan.engine.connect() as connection, serving(scan.engine) as console:
        ids = [connection.scalar(text("SELECT id FROM sites WHERE url = :url"), {"url": url}) for url in urls]
        shown = [console.get(f"/sites/{site}").text for site in ids]
    for output in (table, titled["title"], typed["reasons"], *shown):
        assert "onerror=alert(1)" in output
        assert not CONTROLS.search(output)
    assert not any("<img src=x" in html for html in shown)
