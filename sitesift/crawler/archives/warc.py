"""A WARC file as an archive: which URLs it holds, which of them are pages, and where each is."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import ada_url

from sitesift.crawler.archives.inflate import PlainFile
from sitesift.crawler.archives.recorded import Response, with_charset
from sitesift.crawler.archives.warc_records import Record, read_records
from sitesift.crawler.egress.addresses import canonical_host
from sitesift.crawler.lists.lines import shown
from sitesift.crawler.urls import BadAddress, parse_address
from sitesift.records import Entry, Outcome

_MAX_REDIRECTS = 20
_REDIRECTS = (301, 302, 303, 307, 308)
# Crawlers ask every site for these, and often get an error page.
_ASKED_UNBIDDEN = ("/robots.txt", "/favicon.ico")
_HTML_START = re.compile(
    rb"(\xef\xbb\xbf)?\s*<(!doctype html|!--|html|head|body|title|script|iframe|div)", re.I
)


class _Answer(NamedTuple):
    number: int
    url: str
    offset: int
    body_offset: int
    """Differs for a revisit, whose body is in an earlier record."""
    quality: int
    is_html: bool
    location: str | None


class Warc:
    def __init__(self, path: Path) -> None:
        self.hosts: dict[str, str | None] = {}
        self.key = hashlib.sha256(bytes(path)).hexdigest()
        self._file = PlainFile(path.absolute())
        self._rows: list[_Answer | Entry] = []
        self._by_url: dict[str, _Answer] = {}
        self._by_unquoted_url: dict[bytes, _Answer] = {}
        originals: dict[str, _Answer] = {}
        number = 1
        try:
            with path.open("rb") as file:
                self.key = hashlib.file_digest(file, "sha256").hexdigest()
            with self._file.read_through() as stream:
                for record in read_records(stream):
                    self._index(number, record, originals)
                    number += 1
            if not self._rows:
                raise OSError("it holds no responses")
        except OSError as error:
            reason = f"the WARC ends at record {number}: {error.strerror or error}"
            name = bytes(path).decode(errors="replace")
            self._rows.append(Entry(number, name, Outcome.REJECTED, reason=reason, archive=self.key))

    def entries(self) -> Iterator[Entry]:
        for row in self._rows:
            yield row if isinstance(row, Entry) else self._entry(row)

    def browser_url(self, url: str) -> str:
        return url

    def fetch(self, url: str) -> Response | None:
        if not (normalised := _resolve(url, url)) or not (answer := self._find(normalised)):
            return None
        record, body = self._read(answer.body_offset)
        if answer.offset != answer.body_offset:
            record, _ = self._read(answer.offset)
        headers = [
            (name, with_charset(value, body) if name.lower() == "content-type" else value)
            for name, value in (record.http.headers if record.http else ())
        ]
        if answer.is_html and not record.header("Content-Type"):
            headers.append(("Content-Type", with_charset("text/html", body)))
        return Response(record.status, headers, body)

    def _read(self, offset: int) -> tuple[Record, bytes]:
        with self._file.open_at(offset) as stream:
            if not (record := next(read_records(stream), None)) or not record.status:
                raise OSError("the WARC has changed since it was indexed")
            return record, record.read_body()

    def _index(self, number: int, record: Record, originals: dict[str, _Answer]) -> None:
        # wget files its own log as resources.
        if record.kind not in ("response", "resource", "revisit") or record.target.startswith("metadata:"):
            record.skip_payload()
            return
        try:
            answer = _describe(number, record, originals)
        except _Unusable as error:
            record.skip_payload()
            target = shown(record.target)
            self._rows.append(Entry(number, target, error.outcome, reason=str(error), archive=self.key))
            return
        record.skip_payload()
        self._rows.append(answer)
        if record.kind != "revisit":
            names = (record.warc.get_header(name) for name in ("WARC-Record-ID", "WARC-Payload-Digest"))
            originals.update((name, answer) for name in (*names, record.target) if name)
        if answer.quality >= self._by_url.get(answer.url, answer).quality:
            self._by_url[answer.url] = self._by_unquoted_url[unquote_to_bytes(answer.url)] = answer
            host = canonical_host(ada_url.URL(answer.url).hostname)
            self.hosts[host] = record.warc.get_header("WARC-IP-Address") or self.hosts.get(host)

    def _entry(self, answer: _Answer) -> Entry:
        outcome, reason = Outcome.SKIPPED, None
        if (best := self._by_url[answer.url]).number != answer.number:
            outcome, reason = Outcome.DUPLICATE, f"record {best.number} holds the same URL"
        elif self._leads_to_page(answer):
            outcome = Outcome.QUEUED
        else:
            reason = "a redirect to no page in the archive" if answer.location else "an asset, not a page"
        return Entry(answer.number, answer.url, outcome, answer.url, reason, archive=self.key)

    def _leads_to_page(self, answer: _Answer | None) -> bool:
        for _ in range(_MAX_REDIRECTS):
            if answer is None or not answer.location:
                return answer is not None and answer.is_html
            answer = self._find(answer.location)
        return False

    def _find(self, url: str) -> _Answer | None:
        if url in self._by_url:
            return self._by_url[url]
        # The browser escapes more than crawlers do, and upgrades the hosts on its HSTS list.
        scheme, _, rest = url.partition(":")
        for spelling in (url, f"{'http' if scheme == 'https' else 'https'}:{rest}"):
            answer = self._by_unquoted_url.get(unquote_to_bytes(spelling))
            if answer and answer.location != url:
                return answer
        return None


class _Unusable(Exception):
    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome = outcome


def _describe(number: int, record: Record, originals: dict[str, _Answer]) -> _Answer:
    if not record.target.lower().startswith(("http://", "https://")):
        raise _Unusable(Outcome.SKIPPED, "not an http or https URL")
    try:
        url = parse_address(record.target).url.partition("#")[0]
    except BadAddress as error:
        raise _Unusable(Outcome.REJECTED, str(error)) from None
    body_offset, has_body = record.offset, record.payload.limit > 0
    if record.kind == "revisit":
        original = _original_of(record, originals)
        if record.status in (0, 304):
            return original._replace(number=number, url=url)
        body_offset, has_body = original.body_offset, True
    if not record.status:
        raise _Unusable(Outcome.REJECTED, "the record holds no HTTP response, or its headers are too long")
    target = record.header("Location") if record.status in _REDIRECTS else ""
    location = _resolve(url, target) if target else None
    if content_type := record.header("Content-Type").lower():
        is_html = content_type.startswith(("text/html", "application/xhtml"))
    else:
        is_html = bool(_HTML_START.match(record.payload.read(1024)))
    is_html = is_html and not url.endswith(_ASKED_UNBIDDEN)
    is_whole = not record.warc.get_header("WARC-Truncated") or record.kind == "revisit"
    is_good = location != url if location else record.status < 300 and record.status != 206 and has_body
    return _Answer(number, url, record.offset, body_offset, is_good * (1 + is_whole), is_html, location)


def _original_of(revisit: Record, originals: dict[str, _Answer]) -> _Answer:
    for name in ("WARC-Refers-To", "WARC-Payload-Digest", "WARC-Refers-To-Target-URI"):
        if original := originals.get(revisit.warc.get_header(name)):
            return original
    if original := originals.get(revisit.target):
        return original
    raise _Unusable(Outcome.SKIPPED, "a revisit of a record that is not earlier in this file")


def _resolve(base: str, reference: str) -> str | None:
    try:
        return parse_address(ada_url.join_url(base, reference)).url.partition("#")[0]
    except ValueError, BadAddress:
        return None
