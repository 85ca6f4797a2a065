"""The JSON API, the forms, and who may use them."""

import gzip
import zipfile
from base64 import b64encode
from io import BytesIO

import pytest
from consoles import console_fixture, serving  # noqa: F401
from queueing import DEAD
from watching import sqlite_only

from sitesift.web import submissions

PASSWORD, TOKEN = "console-password", "read-only-export-token"


def queued(console):
    return sorted(url for (url,) in console.sql("SELECT url FROM jobs JOIN sites ON sites.id = site_id"))


def test_queue_look_up_and_label(console):
    site = console.show("casino")
    urls = ["new.example", "casino.example", "", "http://10.0.0.1/", "new.example", "a\0b"]
    outcomes = ["queued", "duplicate", "skipped", "rejected", "duplicate"]
    for dry_run in (True, False):
        assert queued(console) == []
        rows = console.api("queue", {"urls": urls, "dry_run": dry_run})
        assert [row["line"] for row in rows] == [1, 2, 3, 4, 5, 6]
        assert [row["outcome"] for row in rows[:5]] == outcomes
    assert queued(console) == ["https://new.example/"]
    assert console.api("status")["to_capture"] == 1
    waiting = console.api("lookup?url=new.example")
    assert (waiting["queued"], waiting["result"]) == (True, None)
    console.api("lookup?url=never.example", status=404)

    for label, outcome, now in (("normal", "labelled", "normal person"), (None, "removed", "gambling model")):
        assert console.api("labels", [{"url": "casino.example", "label": label}])[0]["outcome"] == outcome
        result = console.api("lookup?url=hxxps://casino[.]example")["result"]
        assert f"{result['label']} {result['label_origin']}" == now
    assert console.api("sites?result=gambling") == {"sites": [result], "next": None}
    assert console.api(f"sites/{site}")["result"] == result


def test_every_page_answers_and_bad_input_is_named(console):
    paths = ["/", "/add", "/sites", "/sites?view=gallery", "/review", "/exports", "/api", "/api/openapi.json"]
    assert {console.get(path).status for path in paths} == {200}
    live, dead = console.show("casino"), console.show("gone", capture=DEAD)
    console.add("https://waiting.example/")
    assert "has no verdict yet" in console.get("/sites?q=waiting.example").text
    paths += [f"/sites/{site}" for site in (live, dead, dead + 1)]
    paths += [
        f"/{page}={odd}"
        for odd in ("%00", "%22%25_%5C*")
        for page in ("sites?q", "sites?list", "exports?after")
    ]
    assert {path: console.get(path).status for path in paths} == dict.fromkeys(paths, 200)
    assert (
        "report.txt" in zipfile.ZipFile(BytesIO(console.ask(f"/sites/{live}/evidence.zip").data)).namelist()
    )

    for path in (
        "/sites/99",
        f"/sites/{dead + 1}/evidence.zip",
        "/captures/2/screenshot.jpg",
        "/add/forgotten",
    ):
        assert console.get(path).status == 404
    for path in (f"/sites/{2**63}", "/sites?result=casino", "/sites?before=-1", "/review?undo=x"):
        assert console.get(path).status == 422
    assert "dryrun" in console.api("queue", {"urls": ["a.example"], "dryrun": True}, 422)["detail"]
    assert "label" in console.api("labels", [{"url": "a.example", "label": "casino"}], 422)["detail"]


@sqlite_only
def test_lists_are_text_and_are_queued_whole_or_not_at_all(console, tmp_path, monkeypatch):
    (secret := tmp_path / "urls.txt").write_text("secret.example")
    for text in (str(secret), secret.as_uri(), "-"):
        assert "secret.example" not in console.post("/add", text=text).text
        assert console.api("queue", {"urls": [text]})[0]["outcome"] != "queued"
    assert console.post("/add", text=" ").status == 400
    refused = console.post("/add", text="kept.example\nsecond.example", file=("a.pdf", b"%PDF-1.4"))
    assert (refused.status, "PDF" in refused.text, "kept.example\nsecond" in refused.text) == (
        400,
        True,
        True,
    )
    monkeypatch.setattr(submissions, "MAX_LINES", 3)
    assert console.post("/add", text="a.example\n" * 4).status == 413

    upload = (str(secret), gzip.compress(b"rank;domain\r\n1;b.example\r\n"))
    checked = console.ask("/add", "POST", fields={"text": "a.example", "file": upload, "dry_run": "1"})
    assert queued(console) == []
    console.post(checked.headers["Location"])
    assert queued(console) == ["https://a.example/", "https://b.example/"]


@sqlite_only
def test_the_allow_list(console):
    console.show("casino")
    assert console.post("/allowed", name="no such name").status == 400
    assert "a partner" in console.post("/allowed", name="https://CASINO.example/page", note="a partner").text
    assert console.get("/exports/domains").text == ""
    console.post("/allowed/remove", name="casino.example")
    assert "casino.example" in console.get("/exports/domains").text


@sqlite_only
def test_another_origin_changes_nothing(console):
    site = console.show("casino")
    paths = ("/add", "/allowed", f"/sites/{site}/label", f"/sites/{site}/rescan", "/api/queue")
    form = {"text": "a.example", "name": "a.example", "label": "normal"}
    for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert {console.post(path, headers, **form).status for path in paths} == {403}
        assert console.get("/api/sites", **headers).status == 403
    assert (queued(console), console.labels()) == ([], {})
    assert console.post("/add", {"Origin": console.address}, **form).status == 200


@sqlite_only
@pytest.mark.parametrize("password", [PASSWORD, None])
def test_the_export_token_only_reads_exports(engine, password):
    basic = "Basic " + b64encode(f"resolver:{TOKEN}".encode()).decode()
    with serving(engine, console_password=password, export_token=TOKEN) as console:
        assert console.get(f"/exports/hosts?token={TOKEN}").status == 200
        assert {
            console.get("/exports/hosts", Authorization=way).status for way in (basic, f"Bearer {TOKEN}")
        } == {200}
        assert {console.get(f"/exports/hosts{query}").status for query in ("", "?token=", "?token=%ff")} == {
            401
        }
        login = {"Authorization": f"Bearer {PASSWORD}"}
        shown = console.get("/exports", **login).text
        assert "/exports/hosts" in shown and TOKEN not in shown
        if password:
            assert console.get("/exports/hosts", **login).status == 200
            for path in ("/exports", "/api/sites"):
                assert console.get(f"{path}?token={TOKEN}", Authorization=basic).status == 401
            assert console.post(f"/allowed?token={TOKEN}", name="a.example").status == 401


@pytest.mark.parametrize("wrap", [bytes, lambda body: iter([body])], ids=["whole", "chunked"])
def test_a_request_that_is_too_large_gets_json(console, wrap):
    body = wrap(b'{"urls": []}'.ljust(submissions.MAX_BYTES + 1))
    answer = console.ask("/api/queue", "POST", body=body, headers={"Content-Type": "application/json"})
    assert (answer.status, list(answer.json())) == (413, ["detail"])
