"""The WARC format: walking the records of a file, and reading one's body."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import urllib3
from warcio.bufferedreaders import ChunkedDataReader
from warcio.limitreader import LimitReader
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser

from sitesift.crawler.archives.recorded import MAX_BODY_BYTES

_MAX_HEADER_BYTES = 256 * 1024
_MAX_BLANK_LINES = 1000
_BLOCK = 256 * 1024
# wget stops reading after the first.
_TRAILERS = re.compile(rb"(?:[\w-]++:.*+\n)++(?:\r\n)?")
_PARSER = StatusAndHeadersParser([], verify=False)


@dataclass(frozen=True, slots=True)
class Record:
    offset: int
    warc: StatusAndHeaders
    http: StatusAndHeaders | None
    """Made up for a resource record, and None for a record that holds no HTTP answer."""
    payload: LimitReader

    @property
    def kind(self) -> str:
        return str(self.warc.get_header("WARC-Type", "")).lower()

    @property
    def target(self) -> str:
        # wget follows an error in WARC 1.0, and puts the URI in angle brackets.
        return str(self.warc.get_header("WARC-Target-URI", "")).strip("<>")

    @property
    def status(self) -> int:
        """0 when there is no final HTTP status."""
        code = self.http.get_statuscode() if self.http else ""
        return int(code) if re.fullmatch("[2-9][0-9][0-9]", code) else 0

    def header(self, name: str) -> str:
        return str(self.http.get_header(name, "")) if self.http else ""

    def skip_payload(self) -> None:
        while self.payload.read(_BLOCK):
            pass
        if self.payload.limit:
            raise OSError("it is cut off")

    def read_body(self) -> bytes:
        body: bytes = self.payload.read(MAX_BODY_BYTES)
        if "chunked" in self.header("Transfer-Encoding").lower():
            body = ChunkedDataReader(io.BytesIO(_without_trailers(body))).read()
        if not (encoding := self.header("Content-Encoding")):
            return body
        encoded = urllib3.HTTPResponse(
            io.BytesIO(body), {"Content-Encoding": encoding}, preload_content=False
        )
        try:
            return encoded.read(MAX_BODY_BYTES)
        except urllib3.exceptions.DecodeError:
            # Recorders that run in a browser store the decoded body under the original header.
            return body


def _without_trailers(chunked: bytes) -> bytes:
    """warcio would take the headers after the last chunk for more of the body."""
    chunks, last, trailers = chunked.rpartition(b"\r\n0\r\n")
    return chunks + last + b"\r\n" if last and _TRAILERS.fullmatch(trailers) else chunked


def read_records(stream: IO[bytes]) -> Iterator[Record]:
    """Raises OSError, with the cause as its text, where the file stops being a WARC."""
    blanks = 0
    while line := stream.readline(_MAX_HEADER_BYTES):
        blanks = blanks + 1 if line.isspace() else 0
        if 0 < blanks <= _MAX_BLANK_LINES:
            continue
        offset = stream.tell() - len(line)
        if not line.startswith(b"WARC/"):
            raise OSError("it is cut off" if b"WARC/".startswith(line) else "no WARC record begins there")
        warc = _PARSER.parse(head := LimitReader(stream, _MAX_HEADER_BYTES + 1), line)
        if not head.limit:
            raise OSError(f"its headers are over {_MAX_HEADER_BYTES >> 10} KB")
        length = warc.get_header("Content-Length", "")
        if not (length.isdecimal() and len(length) < 20):
            raise OSError("the record has no length" if stream.read(1) else "it is cut off")
        payload = LimitReader(stream, int(length))
        record = Record(offset, warc, _read_http(warc, payload), payload)
        yield record
        record.skip_payload()


def _read_http(warc: StatusAndHeaders, payload: LimitReader) -> StatusAndHeaders | None:
    kind = warc.get_header("WARC-Type", "").lower()
    if kind == "resource":
        return StatusAndHeaders("200 OK", [("Content-Type", warc.get_header("Content-Type", ""))])
    head = LimitReader(payload, _MAX_HEADER_BYTES + 1)
    while kind in ("response", "revisit") and (line := head.readline()).startswith(b"HTTP/"):
        http = _PARSER.parse(head, line)
        # 100 Continue and 103 Early Hints come before the answer itself.
        if not http.statusline.startswith("1"):
            return http if head.limit else None
    return None
