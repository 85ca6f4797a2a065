"""Exports at their stable URLs, on a real server."""

import socket

import pytest
from exporting import PORN, crawl_fixture, on_sqlite  # noqa: F401
from watching import PASSWORD, fetch

from sitesift.exports.formats import FORMATS
from sitesift.records import Label
from sitesift.settings import load_settings
from sitesift.web.app import create_app, running
from sitesift.workers.following import follow_up

TOKEN = "a-token-of-some-length"


@pytest.fixture
def console(crawl):
    app = create_app(crawl.engine, load_settings(console_password=PASSWORD, export_token=TOKEN), [])
    with socket.create_server(("127.0.0.1", 0)) as listener, running(app, listener):
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def get(console, path, method="GET", **headers):
    return fetch(f"{console}/exports/{path}", method=method, Authorization=f"Bearer {TOKEN}", **headers)


def test_the_etag_changes_with_the_list_and_only_then(crawl, console):
    def changes():
        answer = get(console, "rpz", **{"If-None-Match": tags[-1]})
        tags.append(answer.headers["ETag"])
        assert answer.status == 304 or answer.text.splitlines()[3:] == crawl.export("rpz").splitlines()[3:]
        return answer.status == 200

    tags = [get(console, "rpz").headers["ETag"]]
    assert not changes()
    for step, changed in (
        (lambda: crawl.visit("https://casino.example/"), True),
        (lambda: crawl.visit("https://casino.example/"), False),
        (lambda: crawl.label("casino.example", Label.NORMAL), True),
        (lambda: crawl.label("casino.example", None), True),
        (lambda: crawl.fail("https://gone.example/"), False),
        (lambda: crawl.allow("casino.example"), True),
    ):
        step()
        assert changes() is changed


def test_the_etag_of_data_changes_when_a_site_goes_to_review(crawl, console):
    crawl.visit("https://town.gov.uk/")
    known = {"If-None-Match": get(console, "csv").headers["ETag"]}
    assert get(console, "csv", **known).status == 304
    follow_up(crawl.engine)
    assert get(console, "csv", **known).text == crawl.export("csv")


@on_sqlite
def test_every_format_has_a_url(crawl, console):
    crawl.visit("https://casino.example/")
    crawl.visit("https://adult.example/", PORN)
    crawl.visit("https://bit.ly/casino")
    assert all("casino" in get(console, name).text for name in FORMATS)

    porn = get(console, "domains?label=porn")
    assert porn.text == "adult.example\nwww.adult.example\n"
    assert get(console, "domains?label=porn", "HEAD").headers["Content-Length"] == str(len(porn.text))
    mistakes = ("pdf", "hosts?label=normal", "hosts?label=spam")
    assert [get(console, path).status for path in mistakes] == [404, 400, 422]


@on_sqlite
def test_the_token_opens_the_exports_and_nothing_else(console):
    assert fetch(f"{console}/exports/hosts?token={TOKEN}").status == 200
    for path in ("exports/hosts", "exports/hosts?token=wrong", f"sites?token={TOKEN}"):
        assert fetch(f"{console}/{path}").status in (401, 403)
