"""`export` and `allow` as a user runs them."""

import csv
import hashlib
import json
from dataclasses import replace
from zipfile import ZipFile

import pytest
from commands import command
from exporting import PORN, crawl_fixture, on_sqlite, twins  # noqa: F401
from queueing import GAMBLING

from sitesift.db import results
from sitesift.errors import SitesiftError
from sitesift.exports.files import write_file
from sitesift.records import Box, Document, Label, OcrLine

HOSTILE = '=CMD("x");@SUM(1)\x1b]0;x\x07\n<script>赌场\u202e'


@on_sqlite
def test_a_list_goes_to_standard_output_and_its_counts_to_standard_error(crawl, sitesift):
    crawl.visit("https://casino.example/")
    crawl.visit("https://forum.example/thread")
    done = sitesift("export", "hosts")
    assert done.stdout.splitlines()[1:] == ["0.0.0.0 casino.example", "0.0.0.0 www.casino.example"]
    assert done.stderr.splitlines() == [
        "Exported: 2 names",
        "Left out, inner page: 1",
        "Front pages of flagged pages in the queue: 1. `sitesift worker` visits them.",
    ]


@on_sqlite
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("export pdf", "not one of the formats domains, hosts"),
        ("export hosts list.txt", "name a file with -o"),
        ("export rpz --label normal", "cannot hold normal sites"),
        ("export hosts -o /no/such/folder/list", "cannot write /no/such/folder/list"),
        ("export evidence", "needs a URL"),
        ("export evidence unknown.example", "never scanned"),
        ("allow add fine.example javascript:x", "only http and https"),
        ("allow remove other.example", "not on the allow list"),
        ("purge", "say what to purge"),
        ("purge --site unknown.example", "nothing is stored"),
    ],
)
def test_a_mistake_is_named(crawl, arguments, cause):
    done = command(*arguments.split())
    assert (done.exit_code > 0, done.stdout) == (True, "")
    assert cause in done.stderr
    assert crawl.sql("SELECT * FROM allowed") == []


def test_a_mistyped_home_does_not_empty_a_deployed_list(tmp_path):
    (deployed := tmp_path / "list").write_text("casino.example\n")
    assert "there is no database" in command("export", "domains", "-o", deployed).stderr
    assert deployed.read_text() == "casino.example\n"


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    def failing():
        yield b"half"
        raise OSError(28, "No space left on device")

    (path := tmp_path / "list").write_text("old")
    path.chmod(0o640)
    (link := tmp_path / "link").symlink_to(path)
    with pytest.raises(SitesiftError, match="No space left"):
        write_file(link, failing())
    assert (path.read_text(), set(tmp_path.iterdir())) == ("old", {link, path})

    with path.open() as reader:
        write_file(link, [b"new"])
        assert (reader.read(), path.read_text()) == ("old", "new")
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o640)


def test_the_allow_list(crawl):
    for host in ("xn--bcher-kva.example", "a.shop.example", "casino.example"):
        crawl.visit(f"https://{host}/")
    command("allow", "add", "https://WWW.Bücher.example/page", "*.shop.example", "--note", "ticket 7")
    assert crawl.listed() == twins("casino.example")

    command("allow", "add", "shop.example")
    rows = map(json.loads, command("allow", "list", "--format", "jsonl").stdout.splitlines())
    notes = {row["name"]: row["note"] for row in rows}
    assert notes == {"shop.example": "ticket 7", "www.xn--bcher-kva.example": "ticket 7"}

    command("allow", "remove", "shop.example")
    assert crawl.listed() == twins("casino.example", "a.shop.example")


def test_data_holds_every_result_and_a_page_stays_text(crawl, monkeypatch):
    monkeypatch.setattr(results, "BATCH", 2)
    crawl.visit("https://casino.example/", PORN)
    crawl.visit("https://casino.example/", document=Document(HOSTILE))
    crawl.visit("https://help.example/")
    crawl.label("https://help.example/", Label.NORMAL)
    crawl.fail("https://gone.example/")
    as_json, as_csv = command("export", "jsonl").stdout, command("export", "csv").stdout

    casino, help_, gone = map(json.loads, as_json.splitlines())
    assert (casino["title"], casino["reasons"], gone["state"]) == (HOSTILE, ["a casino"], "dns_error")
    assert (help_["label"], help_["label_origin"], help_["model_label"]) == ("normal", "person", "gambling")
    rows = list(csv.DictReader(as_csv.splitlines()))
    assert (len(rows), list(rows[0])) == (3, list(casino))
    assert rows[0]["title"].startswith("'=CMD")
    assert not set("\x1b\x07\u202e") & set(as_json + as_csv)
    assert json.loads(crawl.export("jsonl", ["gambling"])) == casino


def test_a_misp_event_keeps_its_ids(crawl):
    assert json.loads(crawl.export("misp"))["Event"]["Attribute"] == []
    crawl.visit("https://casino.example/")
    before = json.loads(crawl.export("misp"))["Event"]
    crawl.visit("https://bit.ly/AbC", PORN)
    event = json.loads(crawl.export("misp"))["Event"]

    assert [(each["type"], each["value"], each["Tag"][0]["name"]) for each in event["Attribute"]] == [
        ("domain", "casino.example", 'sitesift:label="gambling"'),
        ("url", "https://bit.ly/AbC", 'sitesift:label="porn"'),
        ("hostname", "www.casino.example", 'sitesift:label="gambling"'),
    ]
    assert (event["uuid"], event["Attribute"][::2]) == (before["uuid"], before["Attribute"])


def test_evidence_shows_the_last_good_visit(crawl, tmp_path):
    verdict = replace(GAMBLING, ocr=(OcrLine(Box(1, 2, 3, 4), HOSTILE, 0.9),))
    crawl.visit("http://old.example/", verdict, to=["https://casino.example/"], document=Document(HOSTILE))
    crawl.fail("http://old.example/")
    assert command("export", "evidence", "old.example", "-o", tmp_path / "case.zip").exit_code == 0

    with ZipFile(tmp_path / "case.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = {
        name: digest for digest, name in map(str.split, files.pop("SHA256SUMS").decode().splitlines())
    }
    assert manifest == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert (files["screenshot.jpg"], files["page.html.txt"]) == (b"pixels", b"<p>Hi")
    assert [hop["url"] for hop in json.loads(files["chain.json"])] == [
        "http://old.example/",
        "https://casino.example/",
    ]
    said = json.loads(files["verdict.json"])
    assert (said["label"], said["ocr"][0]["text"], said["scanned_at"]) == (
        "gambling",
        HOSTILE,
        "2027-01-15T08:00:01Z",
    )
    report = files["report.txt"].decode()
    assert all(part in report for part in ("- a casino", "old.example: not listed", "the last good visit"))
    assert "\x1b" not in report
    assert "\n<script>" not in report
