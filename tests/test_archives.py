import asyncio
import gzip
import hashlib
import io
import os
import pickle
import random
import ssl
import zlib

import brotli
import h11
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mocks import asynchronous
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from sitesift.crawler.archives.finder import open_archives
from sitesift.crawler.archives.recorded import MAX_BODY_BYTES
from sitesift.crawler.archives.replay import Replay
from sitesift.crawler.egress.network import DialError
from sitesift.errors import SitesiftError
from sitesift.records import State

PAGE = b"<html><title>Hello</title></html>"
HTML = "Content-Type: text/html"
PACKINGS = {
    "plain": b"".join,
    "members": lambda records: b"".join(gzip.compress(record, mtime=0) for record in records),
    "whole": lambda records: gzip.compress(b"".join(records), 1, mtime=0),
}


def record(kind, url, block, *fields):
    lines = ["WARC/1.0", f"WARC-Type: {kind}", f"WARC-Target-URI: <{url}>", *fields]
    return "\r\n".join([*lines, f"Content-Length: {len(block)}", "", ""]).encode() + block + b"\r\n\r\n"


def response(url, body=PAGE, headers=(HTML,), status=200, fields=()):
    head = "\r\n".join([f"HTTP/1.1 {status} Whatever", *headers, "", ""])
    return record("response", url, head.encode() + body, *fields)


def redirect(url, target):
    return response(url, b"Moved", (HTML, f"Location: {target}"), 301)


def opened(path, content):
    path.write_bytes(content)
    (archive,) = open_archives(path)
    return pickle.loads(pickle.dumps(archive))


def warc(folder, *records, packing="members"):
    return opened(folder / "crawl.bin", PACKINGS[packing](records))


def rows(archive):
    return [(entry.line, entry.outcome, entry.url) for entry in archive.entries()]


@pytest.mark.parametrize("packing", PACKINGS)
def test_entries_of_a_warc(tmp_path, packing):
    archive = warc(
        tmp_path,
        record("warcinfo", "", b"software: wget"),
        record("request", "http://a.test/", b"GET / HTTP/1.1\r\n\r\n"),
        redirect("http://A.test:80", "/home"),
        response("http://a.test/home"),
        response("http://a.test/logo.png", b"PNG", ["Content-Type: image/png"]),
        redirect("http://a.test/old.png", "logo.png"),
        redirect("http://a.test/loop", "/loop"),
        record("resource", "http://a.test/note", PAGE, HTML),
        response("http://a.test/untyped", headers=()),
        record("response", "dns:a.test", b"a.test. 60 IN A 192.0.2.1"),
        record("response", "http://a.test/junk", b"not HTTP"),
        record("resource", "metadata://gnu.org/software/wget/warc/wget.log", b"log"),
        response("http://a.test/robots.txt", status=404),
        packing=packing,
    )
    assert rows(archive) == [
        (3, "queued", "http://a.test/"),
        (4, "queued", "http://a.test/home"),
        (5, "skipped", "http://a.test/logo.png"),
        (6, "skipped", "http://a.test/old.png"),
        (7, "skipped", "http://a.test/loop"),
        (8, "queued", "http://a.test/note"),
        (9, "queued", "http://a.test/untyped"),
        (10, "skipped", None),
        (11, "rejected", None),
        (13, "skipped", "http://a.test/robots.txt"),
    ]
    key = hashlib.sha256((tmp_path / "crawl.bin").read_bytes()).hexdigest()
    assert {entry.archive for entry in archive.entries()} == {archive.key} == {key}
    assert [archive.fetch(f"http://a.test/{name}").body for name in ("home", "note", "untyped")] == [PAGE] * 3


@pytest.mark.parametrize("packing", PACKINGS)
def test_records_deep_in_a_file_are_read_in_any_order(tmp_path, packing):
    bodies = [random.Random(number).randbytes(100_000) for number in range(30)]
    archive = warc(
        tmp_path, *(response(f"http://a.test/{n}", b) for n, b in enumerate(bodies)), packing=packing
    )
    assert len(pickle.dumps(archive)) < 10_000
    assert [archive.fetch(f"http://a.test/{number}").body for number in reversed(range(30))] == bodies[::-1]


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [
        ("gzip", gzip.compress),
        ("br", brotli.compress),
        ("deflate", zlib.compress),
        ("gzip", bytes),
        ("", bytes),
    ],
)
def test_bodies_are_decoded(tmp_path, encoding, encode):
    body, headers = encode(PAGE), (HTML, f"Content-Encoding: {encoding}", "Transfer-Encoding: Chunked")
    chunked = b"3\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (body[:3], len(body) - 3, body[3:])
    archive = warc(
        tmp_path, response("http://a.test/1", chunked, headers), response("http://a.test/2", body, headers)
    )
    assert archive.fetch("http://a.test/1").body == archive.fetch("http://a.test/2").body == PAGE


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [("gzip", lambda b: gzip.compress(b, 1)), ("br", lambda b: brotli.compress(b, quality=1))],
)
def test_a_body_that_inflates_is_cut(tmp_path, encoding, encode):
    body = encode(bytes(MAX_BODY_BYTES + 1_000_000))
    archive = warc(tmp_path, response("http://a.test/", body, (HTML, f"Content-Encoding: {encoding}")))
    assert len(archive.fetch("http://a.test/").body) == MAX_BODY_BYTES


def test_the_last_good_copy_wins(tmp_path):
    copies = [(b"old", 200), (b"new", 200), (b"busy", 503), (b"", 304), (b"", 200), (b"ne", 206)]
    archive = warc(tmp_path, *(response("http://a.test/", body, status=status) for body, status in copies))
    assert [outcome for _, outcome, _ in rows(archive)] == ["duplicate", "queued", *["duplicate"] * 4]
    assert archive.fetch("http://a.test/").body == b"new"


def test_revisits_written_by_warcio(tmp_path):
    file = io.BytesIO()
    writer, http = WARCWriter(file), StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
    first = writer.create_warc_record(
        "http://a.test/", "response", io.BytesIO(PAGE), len(PAGE), http_headers=http
    )
    writer.write_record(first)
    digest, date = first.rec_headers["WARC-Payload-Digest"], first.rec_headers["WARC-Date"]
    writer.write_record(writer.create_revisit_record("http://b.test/", digest, "http://a.test/", date, http))
    writer.write_record(writer.create_revisit_record("http://c.test/", digest, "http://a.test/", date))
    writer.write_record(writer.create_revisit_record("http://d.test/", "sha1:X", "http://z.test/", date))
    archive = opened(tmp_path / "crawl.warc.gz", file.getvalue())
    assert [outcome for _, outcome, _ in rows(archive)] == ["queued", "queued", "queued", "skipped"]
    assert archive.fetch("http://b.test/").body == archive.fetch("http://c.test/").body == PAGE


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_cut_off_warc_gives_what_it_holds(tmp_path, packing):
    records = [response("http://a.test/"), response("http://b.test/", random.Random(0).randbytes(5000))]
    archive = opened(tmp_path / "crawl.warc", PACKINGS[packing](records)[:-2000])
    assert rows(archive) == [(1, "queued", "http://a.test/"), (2, "rejected", None)]
    assert list(archive.entries())[1].reason == "the WARC ends at record 2: it is cut off"
    assert archive.fetch("http://a.test/").body == PAGE


@pytest.mark.parametrize("content", [b"", b"a.test\n", b"\x1f\x8b nonsense"])
def test_a_file_that_is_a_warc_only_by_name_is_rejected(tmp_path, content):
    assert rows(opened(tmp_path / "crawl.warc", content)) == [(1, "rejected", None)]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(list(PACKINGS)), st.integers(0, 600), st.integers(0, 40), st.binary(max_size=6))
def test_damage_anywhere_gives_rows_and_no_crash(tmp_path_factory, packing, start, size, junk):
    zipped = response("http://a.test/b", gzip.compress(PAGE, mtime=0), (HTML, "Content-Encoding: gzip"))
    content = PACKINGS[packing]([redirect("http://a.test/", "/b"), zipped, response("http://c.test/")])
    path = tmp_path_factory.getbasetemp() / "damaged.warc"
    archive = opened(path, content[:start] + junk + content[start + size :])
    assert rows(archive)
    for _, outcome, url in rows(archive):
        assert outcome != "queued" or archive.fetch(url).status


def test_look_up_forgives_scheme_and_escapes_but_makes_no_loop(tmp_path):
    archive = warc(
        tmp_path,
        response("http://a.test/%7eana/%e4%b8%ad?q=a|b"),
        redirect("http://b.test/", "https://b.test/"),
    )
    assert archive.fetch("https://a.test/~ana/%E4%B8%AD?q=a%7Cb").body == PAGE
    assert archive.fetch("http://a.test/other") is archive.fetch("https://b.test/") is None


@pytest.mark.parametrize(
    ("recorded", "body", "served"),
    [
        ("text/html", "<meta charset=gbk>中文".encode(), "text/html; charset=utf-8"),
        ("text/html", "<meta charset=gbk>中文".encode("gbk"), "text/html"),
        ("text/html", PAGE, "text/html"),
        ("text/html; Charset=big5", "中文".encode(), "text/html; Charset=big5"),
    ],
)
def test_utf8_is_declared_when_no_header_says_otherwise(tmp_path, recorded, body, served):
    archive = warc(tmp_path, response("http://a.test/", body, [f"Content-Type: {recorded}"]))
    assert archive.fetch("http://a.test/").headers == [("Content-Type", served)]


@pytest.mark.parametrize("name", ["My 页 #1?%41.HTML", "page.xhtml", os.fsdecode(b"\xd6\xd0.htm")])
def test_a_saved_page(tmp_path, name):
    page = opened(tmp_path / name, "中文".encode())
    url = (tmp_path / name).as_uri()
    assert rows(page) == [(1, "queued", url)]
    assert page.browser_url(url).startswith("http://saved-page.invalid/")
    served = page.fetch(page.browser_url(url))
    assert (served.headers, served.body) == ([("Content-Type", "text/html; charset=utf-8")], "中文".encode())
    assert page.key != opened(tmp_path / "copy.html", "中文".encode()).key
    assert page.key != opened(tmp_path / name, b"edited").key


def test_a_saved_page_reads_only_web_assets_in_its_folder(tmp_path):
    good = ["a_files/x.css", "a_files/x.js.download", "a_files/x.js.下载", "x.PNG"]
    bad = ["../outside.png", "notes.txt", "keys.json", ".hidden.png", ".git/x.js", "png"]
    folder = tmp_path / "saved"
    for name in good + bad:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"content")
    links = {"out.png": "../outside.png", "up": "..", "notes.png": "notes.txt", "loop.png": "loop.png"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.png")
    page = opened(folder / "a.html", PAGE)
    bad += [
        *links,
        "up/outside.png",
        "%2e%2e%2foutside.png",
        f"%2F{tmp_path}/outside.png",
        "%00.png",
        "pipe.png",
        "",
    ]
    assert [name for name in good + bad if page.fetch(f"http://saved-page.invalid/{name}?v=1")] == good


def test_a_saved_page_that_is_too_large_is_rejected(tmp_path):
    (entry,) = opened(tmp_path / "a.html", bytes(MAX_BODY_BYTES + 1)).entries()
    assert (entry.outcome, entry.reason) == ("rejected", "the saved page is over 32 MB")


def test_a_folder_gives_its_pages_and_warcs_in_order(tmp_path):
    for name in ("b.html", "b_files/frame.html", "a.htm", "._a.htm", "my_files/c.html", "list.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(PAGE)
    warc(tmp_path, response("http://a.test/"))
    urls = [url.removeprefix(tmp_path.as_uri()) for a in open_archives(tmp_path) for _, _, url in rows(a)]
    assert urls == ["/a.htm", "/b.html", "http://a.test/", "/my_files/c.html"]


def test_what_is_not_an_archive(tmp_path):
    (tmp_path / "list.txt").write_text("a.test\n")
    (tmp_path / "list.gz").write_bytes(gzip.compress(b"a.test\n"))
    os.mkfifo(tmp_path / "pipe")
    assert [open_archives(tmp_path / name) for name in ("list.txt", "list.gz", "pipe", "absent")] == [
        None
    ] * 4
    with pytest.raises(SitesiftError, match="holds no WARC files"):
        open_archives(tmp_path)


async def ask(connection, method, target, body=b""):
    client = h11.Connection(h11.CLIENT)
    request = h11.Request(
        method=method, target=target, headers=[("Host", "a.test"), ("Content-Length", str(len(body)))]
    )
    connection.writer.write(client.send(request) + body)
    client.send(h11.Data(body))
    client.send(h11.EndOfMessage())
    events = []
    while not isinstance(event := client.next_event(), h11.EndOfMessage):
        if event is h11.NEED_DATA:
            client.receive_data(await connection.reader.read(65536))
        else:
            events.append(event)
    return events[0].status_code, dict(events[0].headers), b"".join(event.data for event in events[1:])


@pytest.mark.parametrize("tls", [False, True])
@asynchronous
async def test_replay_answers_many_requests_on_one_connection(tmp_path, tls):
    large = PAGE * 50_000
    headers = (
        HTML,
        "Content-Encoding: gzip",
        "Content-Length: 1",
        "Connection: close",
        "Bad Name: x",
        "X-Kept: 中",
    )
    archive = warc(
        tmp_path,
        response("http://a.test/", gzip.compress(large), headers, fields=["WARC-IP-Address: 192.0.2.7"]),
        response("http://a.test/which", b"http"),
        response("https://a.test/which", b"https"),
    )
    connection = await Replay(archive).connect("a.test", 443 if tls else 80)
    if tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        await connection.writer.start_tls(context)
    served = {b"content-length": b"%d" % len(large), b"content-type": b"text/html", b"x-kept": "中".encode()}
    missing = {b"content-length": b"0", b"x-sitesift-missing": b"1"}
    assert connection.ip == "192.0.2.7"
    assert await ask(connection, "GET", "/") == (200, served, large)
    assert await ask(connection, "HEAD", "/") == (200, served, b"")
    assert await ask(connection, "POST", "/absent", b"form") == (404, missing, b"")
    assert (await ask(connection, "GET", "/which"))[2] == (b"https" if tls else b"http")
    (tmp_path / "crawl.bin").unlink()
    assert await ask(connection, "GET", "/") == (404, missing, b"")
    connection.writer.transport.abort()


@pytest.mark.parametrize("sent", [b"", b"nonsense\r\n\r\n", b"\x16 not a handshake"])
@asynchronous
async def test_replay_hangs_up_on_nonsense(tmp_path, sent):
    connection = await Replay(warc(tmp_path, response("http://[::1]/"))).connect("[::1]", 80)
    connection.writer.write(sent)
    connection.writer.write_eof()
    assert b"HTTP" not in await connection.reader.read()
    assert connection.ip is None
    connection.writer.close()


def test_replay_refuses_a_host_that_the_archive_lacks(tmp_path):
    with pytest.raises(DialError, match="not in the archive") as caught:
        asyncio.run(Replay(warc(tmp_path, response("http://a.test/"))).connect("b.test", 80))
    assert caught.value.state == State.REFUSED
