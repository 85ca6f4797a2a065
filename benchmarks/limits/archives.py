"""WARC files and saved pages."""

import gzip
from collections.abc import Callable
from compression import zstd
from functools import partial
from pathlib import Path

import brotli

from benchmarks.fuzz.seeds import record
from benchmarks.limits.trial import Trial
from sitesift.crawler.archives import warc_records
from sitesift.crawler.archives.recorded import MAX_BODY_BYTES, Archive
from sitesift.crawler.archives.saved import SavedPage
from sitesift.crawler.archives.warc import Warc

URL, PAGE, END = "http://a.test/", "200 OK\r\nContent-Type: text/html", b"."
_ENCODERS: dict[str, Callable[[bytes], bytes]] = {
    "identity": bytes,
    "gzip": partial(gzip.compress, compresslevel=1),
    "br": partial(brotli.compress, quality=1),
    "zstd": zstd.compress,
}


def _fault_in(archive: Archive) -> str | None:
    for entry in archive.entries():
        if entry.outcome == "rejected":
            return entry.reason
        response = archive.fetch(archive.browser_url(entry.url or ""))
        if response and not response.body.endswith(END):
            return f"cut at {len(response.body):,} bytes"
    return None


def _as_warc(path: Path) -> str | None:
    return _fault_in(Warc(path))


def _body(encoding: str, size: int, times: int = 1) -> bytes:
    body = _ENCODERS[encoding](END.rjust(size)) * times
    return record(URL, f"{PAGE}\r\nContent-Encoding: {encoding}", body)


def _warc_headers(size: int) -> bytes:
    first, _, rest = record(URL, PAGE, END).partition(b"\r\n")
    return first + b"\r\nA:".ljust(size - rest.index(b"HTTP/1.1"), b"a") + b"\r\n" + rest


def _http_headers(size: int) -> bytes:
    return record(URL, f"{PAGE}\r\nA:".ljust(size - len("HTTP/1.1 \r\n\r\n"), "a"), END)


def _chunks(count: int) -> bytes:
    return record(URL, f"{PAGE}\r\nTransfer-Encoding: chunked", b"1\r\n.\r\n" * count + b"0\r\n\r\n")


def _redirects(count: int) -> bytes:
    return b"".join(record(f"{URL}{n}", f"301 Moved\r\nLocation: {n + 1}", END) for n in range(count))


_shape = partial(Trial, read=_as_warc, is_limit=False)
TRIALS = (
    *(Trial(f"a WARC body, {name}", MAX_BODY_BYTES, partial(_body, name), _as_warc) for name in _ENCODERS),
    Trial("WARC headers", warc_records._MAX_HEADER_BYTES, _warc_headers, _as_warc),
    Trial("HTTP headers in a WARC", warc_records._MAX_HEADER_BYTES, _http_headers, _as_warc),
    Trial("a saved page", MAX_BODY_BYTES, END.rjust, lambda p: _fault_in(SavedPage(p.rename(f"{p}.html")))),
    _shape("WARC: MB in a gzip body", 4096, partial(_body, "gzip", 1 << 20)),
    _shape("WARC: MB in a zstd body", 4096, partial(_body, "zstd", 1 << 20)),
    _shape("WARC: MB of blank lines", 4096, lambda n: gzip.compress(b"\n" * (1 << 20)) * n),
    _shape("WARC: chunks of one byte", 200_000, _chunks),
    _shape("WARC: a chain of redirects", 2000, _redirects),
)
