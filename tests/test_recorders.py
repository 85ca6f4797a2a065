"""WARC files as the real wget and warcio write them."""

import gzip
import subprocess
import sys
import zlib
from compression import zstd

import brotli
import pytest
from crawling import PROSE, page, run_crawl
from hypothesis import example, given, settings
from hypothesis import strategies as st
from warcio.archiveiterator import ArchiveIterator
from webserver import Reply, Site, redirect

from sitesift.crawler.archives.finder import open_archives

ENCODERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}
STARTS = ["/old", "/twin", *(f"/{name}" for name in ENCODERS)]
HOME = page("<script src=app.js></script><img src=logo.svg><iframe src=frame></iframe>")
# warcio patches http.client for good, so it gets a process of its own.
CAPTURE = """
import sys
from warcio.capture_http import capture_http
import urllib.request
with capture_http(sys.argv[1], append=False):
    for url in sys.argv[2:]:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
"""


def chunked(body, **headers):
    pieces = [b"%x\r\n%b\r\n" % (len(piece), piece) for piece in (body[:7], body[7:])]
    end = b"0\r\nServer-Timing: all\r\n\r\n"
    return Reply(lambda: [*pieces, end], headers={"Transfer-Encoding": "chunked", **headers})


PAGES = {
    "/old": redirect("/home", 301),
    "/home": chunked(HOME.encode()),
    "/app.js": Reply("document.write('scripted')", content_type="text/javascript"),
    "/logo.svg": Reply(
        "<svg xmlns='http://www.w3.org/2000/svg' width='99' height='99'/>", 200, "image/svg+xml"
    ),
    "/frame": "<p>framed</p>",
    "/twin": page("twin"),
} | {
    f"/{name}": chunked(encode(page(name).encode()), **{"Content-Encoding": name})
    for name, encode in ENCODERS.items()
}


def record_with_all(folder):
    """Returns the site, which is gone, and each recorder's file."""
    with Site(PAGES) as site:

        def wget(name, *options):
            command = [
                "wget",
                "--no-config",
                "--no-proxy",
                "-q",
                "-p",
                "-P",
                name,
                f"--warc-file={name}",
                *options,
            ]
            subprocess.run([*command, *map(site.url, STARTS)], cwd=folder, check=True)

        wget("plain", "--no-warc-compression")
        wget("packed", "--warc-cdx")
        wget("again", "--warc-dedup=packed.cdx")
        urls = map(site.url, [*STARTS, "/app.js", "/logo.svg", "/frame"])
        subprocess.run([sys.executable, "-c", CAPTURE, "warcio.warc.gz", *urls], cwd=folder, check=True)
    both = (folder / "packed.warc.gz").read_bytes() + (folder / "again.warc.gz").read_bytes()
    (folder / "revisits.warc.gz").write_bytes(both)
    return site, {name: folder / name for name in FILES}


FILES = ("plain.warc", "packed.warc.gz", "revisits.warc.gz", "warcio.warc.gz")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return record_with_all(tmp_path_factory.mktemp("recorded"))


def opened(path):
    (archive,) = open_archives(path)
    return archive


def queued(archive):
    return {entry.url: entry for entry in archive.entries() if entry.outcome == "queued"}


@pytest.mark.parametrize("name", FILES)
def test_every_page_is_found_and_decoded(recorded, name):
    site, files = recorded
    archive = opened(files[name])
    assert queued(archive).keys() == set(map(site.url, [*STARTS, "/home", "/frame"]))
    assert [entry for entry in archive.entries() if entry.outcome == "rejected"] == []
    assert archive.fetch(site.url("/home")).body == HOME.encode()
    for word in ("twin", *ENCODERS):
        assert archive.fetch(site.url(f"/{word}")).body == page(word).encode()


def test_the_browser_follows_redirects_and_loads_assets_and_frames(recorded):
    site, files = recorded
    assert b"WARC-Type: revisit" in gzip.decompress(files["revisits.warc.gz"].read_bytes())
    archives = {name: opened(files[name]) for name in FILES[2:]}
    crawl = run_crawl(
        {name: queued(each)[site.url("/old")] for name, each in archives.items()}, [*archives.values()]
    )
    for name in archives:
        assert crawl[name].final_url == site.url("/home")
        assert crawl[name].document.visible_text == f"{PROSE} scripted framed"
        assert len(crawl[name].document.pictures) == 1


@pytest.fixture(scope="module")
def spans(recorded):
    """Where each record of each file begins and ends, as warcio reads it, and its URL if it is an answer."""
    found = {}
    for name in FILES[:2]:
        with recorded[1][name].open("rb") as file:
            records = ArchiveIterator(file)
            found[name] = [
                (
                    record.rec_headers["WARC-Target-URI"] if record.rec_type == "response" else None,
                    records.get_record_offset(),
                    records.get_record_offset() + records.get_record_length(),
                )
                for record in records
            ]
    return found


def check_cut(whole, spans, size, path):
    path.write_bytes(whole.read_bytes()[:size])
    archive, original = opened(path), opened(whole)
    entries = list(archive.entries())
    assert {entry.url for entry in entries} >= {url for url, _, end in spans if url and end <= size}
    for entry in entries:
        assert not entry.url or archive.fetch(entry.url) == original.fetch(entry.url)
    ends = [(entry.line, entry.reason) for entry in entries if entry.outcome == "rejected"]
    for number, (_, start, end) in enumerate(spans, 1):
        if start < size < end:
            # Cut in its last bytes, a gzipped record is whole, and the next one is missing.
            lines = (number, number + 1) if whole.suffix == ".gz" else (number,)
            assert ends in ([(n, f"the WARC ends at record {n}: it is cut off")] for n in lines)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(name=st.sampled_from(FILES[:2]), share=st.integers(0, 9999))
@example(name=FILES[1], share=1)
def test_cut_at_any_byte_it_gives_what_it_holds_and_says_where_it_ends(recorded, spans, name, share):
    whole = recorded[1][name]
    check_cut(whole, spans[name], whole.stat().st_size * share // 10_000, whole.with_name("cut.warc"))
