"""A password that is planted in a page, a setting or an argument shows nowhere."""

import logging
import os
import sys
from unittest.mock import patch

import psutil
import pytest
from commands import command
from crawling import page, run_crawl
from hypothesis import given
from hypothesis import strategies as st
from mocks import asynchronous, closed_port
from webserver import Site, redirect

from sitesift.crawler.egress.network import DialError
from sitesift.crawler.egress.resolver import Resolver
from sitesift.errors import SitesiftError
from sitesift.logs import _JsonFormatter, _TextFormatter
from sitesift.passwords import drop_logins

MARKER = "hunter2"
LOGIN = f"ann:{MARKER}@"


def test_neither_a_capture_nor_the_browser_and_its_driver_hold_one(monkeypatch):
    for name in ("SITESIFT_CONSOLE_PASSWORD", "PGPASSWORD", "ANOTHER_TOOLS_KEY"):
        monkeypatch.setenv(name, MARKER)
    seen = {}

    def watch(crawler):
        for process in crawler.children(recursive=True):
            # Between its fork and its exec, the driver is still a copy of the crawler.
            if (arguments := process.cmdline()) != crawler.cmdline():
                seen[process.pid] = f"{arguments} {process.environ()}"

    with Site() as site:
        here = f"{site.host}:{site.port}"
        site.pages = {
            "/redirect": redirect(f"http://{LOGIN}{here}/links"),
            "/key": redirect(f"http://{MARKER}@{here}/links"),
            "/ftp": redirect(f"ftp://{LOGIN}{here}/"),
            "/dead-end": page(f"<script>location = 'http://{LOGIN}{here}/' + 'gone'</script>"),
            "/links": page(
                f"<a href='https://{LOGIN}a.example/'>https://{LOGIN}a.example/</a>"
                f"<!-- <a href='//{LOGIN}b.example/'>b</a> --><a href=relative>c</a>"
            ),
        }
        crawl = run_crawl({path: site.url(path) for path in site.pages}, watch=watch)
    assert len(crawl.captures) == len(site.pages)
    assert MARKER not in repr(crawl.captures)
    assert crawl["/redirect"].final_url == crawl["/key"].final_url == site.url("/links")
    assert crawl["/links"].document.links[0].url == "https://a.example/"
    assert any("run-driver" in each for each in seen.values())
    assert not [each for each in seen.values() if MARKER in each]


@given(st.text("az09:@%!$&'()*+,;=-._~"))
def test_any_login_that_a_url_can_hold_is_dropped(password):
    assert drop_logins(f'<a href="//ann:{password}@a.example/@b">') == '<a href="//a.example/@b">'


@pytest.mark.parametrize(
    "text",
    ["https://a.example/@ann:b@c", "https://a.example:81 or ann@b.example", "see https://a.example,ann@b.c"],
)
def test_other_at_signs_stay(text):
    assert drop_logins(text) == text


@pytest.mark.parametrize(
    "arguments",
    [
        ("status", f"https://{LOGIN}a.example/"),
        ("queue", "--priority", f"https://{LOGIN}a.example/", "-"),
        ("queue", "--config", f"https://{LOGIN}a.example/", "-"),
        ("queue", f"ftp://{LOGIN}a.example/"),
        ("classify", "text", f"https://{LOGIN}a.example/"),
        ("export", "evidence", f"https://{LOGIN}a.example/"),
        ("worker", "--resolver", f"https://ann:{MARKER},x@a.example/"),
    ],
)
def test_an_error_quotes_an_argument_without_it(arguments):
    output = command(*arguments).output
    assert ("Error" in output or "rejected" in output) and MARKER not in output


@pytest.mark.parametrize("formatter", [_TextFormatter(), _JsonFormatter()])
def test_a_librarys_message_and_traceback_are_logged_without_it(formatter):
    try:
        raise ValueError(f"cannot parse redis://:{MARKER}@broker")
    except ValueError:
        record = logging.makeLogRecord({"msg": f"lost http://{LOGIN}proxy", "exc_info": sys.exc_info()})
    line = formatter.format(record)
    assert "@broker" in line and "@proxy" in line and MARKER not in line


@asynchronous
async def test_the_key_in_a_resolvers_url_is_not_quoted():
    resolver = Resolver([f"https://127.0.0.1:{await closed_port()}/{MARKER}"], 1)
    with pytest.raises(DialError) as failure:
        await resolver.resolve("a.test")
    with pytest.raises(SitesiftError) as complaint:
        await resolver.check()
    assert MARKER not in f"{failure.value} {complaint.value}"


@pytest.mark.parametrize(
    "setting",
    [
        {"SITESIFT_BROKER_URL": f"redis://:[{MARKER}]@127.0.0.1/0"},
        {"SITESIFT_BROKER_URL": f"redis://:{MARKER}@127.0.0.1:99999/0"},
        {"SITESIFT_DATABASE_URL": f"sqlite://{LOGIN}host/file.db"},
    ],
)
def test_a_url_that_a_library_would_choke_on_is_refused_without_it(setting):
    with patch.dict(os.environ, setting):
        output = command("status").output
    assert output.startswith("Error: ") and MARKER not in output


def test_other_users_cannot_read_it_in_the_arguments(start_sitesift):
    environment = os.environ | {"SITESIFT_UNKNOWN": "gives a warning once the command has begun"}
    process = start_sitesift("queue", f"https://{LOGIN}a.example/", "-", env=environment)
    process.stderr.readline()
    arguments = " ".join(psutil.Process(process.pid).cmdline())
    assert "https://a.example/" in arguments and MARKER not in arguments
