"""Read a list of URLs in whichever format its content shows it to be."""

import gzip
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO

from sitesift.crawler.lists.columns import name_score
from sitesift.crawler.lists.delimited import Line, find_delimiter, split_rows
from sitesift.crawler.lists.lines import read_line, skipped
from sitesift.crawler.lists.rules import read_rule
from sitesift.crawler.lists.tables import SAMPLE_ROWS, read_table
from sitesift.crawler.lists.workbooks import SIGNATURE, read_workbook
from sitesift.errors import SitesiftError
from sitesift.records import Entry, Outcome
from sitesift.textfiles import read_lines

MAX_UNPACKED_BYTES = 1 << 30

_GZIP = b"\x1f\x8b"
_OTHER_FILES = {
    "a PDF document": (b"%PDF-",),
    "an old or password-protected Office file (.xls or .doc)": (b"\xd0\xcf\x11\xe0",),
    "an image": (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"),
    "a compressed archive": (_GZIP, b"\xfd7zXZ", b"BZh9", b"7z\xbc\xaf", b"Rar!", b"\x28\xb5\x2f\xfd"),
    "an SQLite database": (b"SQLite format 3",),
}
_OTHER_TEXTS = {
    "an XML document": re.compile(r"<\?xml(?!.*<html)", re.I | re.S),
    "a web page": re.compile(r"<(?:[!?]|[a-z][a-z0-9]*[\s>])", re.I),
    "an RTF document": re.compile(r"\{\\rtf"),
    "JSON": re.compile(r'\{\s*["}]|\[\s*["{\]]|\[\s*\[\s*["\d]'),
    "a web archive": re.compile(r"WARC/\d"),
}
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\w])"?[,;\t ]*', re.I)


def read_list(stream: BinaryIO, name: str) -> Iterator[Entry]:
    """One entry for each URL, and for each non-blank line that gives none. The stream must be seekable."""
    if _signature(stream).startswith(_GZIP):
        with tempfile.TemporaryFile() as unpacked:
            _unpack(stream, unpacked, name)
            yield from _read_file(unpacked, name)
    else:
        yield from _read_file(stream, name)


def _signature(stream: BinaryIO) -> bytes:
    stream.seek(0)
    signature = stream.read(16)
    stream.seek(0)
    return signature


def _unpack(stream: BinaryIO, target: BinaryIO, name: str) -> None:
    """Unpacked whole and first, so that a download that was cut short queues nothing."""
    try:
        with gzip.GzipFile(fileobj=stream, mode="rb") as packed:
            while block := packed.read(1 << 20):
                target.write(block)
                if target.tell() > MAX_UNPACKED_BYTES:
                    raise SitesiftError(
                        f"{name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; unpack it first"
                    )
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SitesiftError(f"{name} is a damaged gzip file: {error}") from error


def _read_file(stream: BinaryIO, name: str) -> Iterator[Entry]:
    signature = _signature(stream)
    if signature.startswith(SIGNATURE):
        return read_workbook(stream, name)
    for kind, signatures in _OTHER_FILES.items():
        if signature.startswith(signatures):
            raise _not_a_list(name, kind)
    return _read_text((line for line in enumerate(read_lines(stream, name), 1) if line[1].strip()), name)


def _read_text(lines: Iterator[Line], name: str) -> Iterator[Entry]:
    sample = list(islice(lines, SAMPLE_ROWS))
    opening = "\n".join(text for _, text in sample[:10]).lstrip()
    for kind, pattern in _OTHER_TEXTS.items():
        if pattern.match(opening):
            raise _not_a_list(name, kind)
    delimiter: str | None
    if sample and (declared := _SEPARATOR_LINE.fullmatch(sample[0][1])):
        yield skipped(*sample.pop(0), "names the separator")
        delimiter = declared[1]
    else:
        delimiter = find_delimiter(sample)
    if delimiter:
        yield from read_table(split_rows(chain(sample, lines), delimiter), name)
    else:
        yield from _read_plain(chain(sample, lines))


def _read_plain(lines: Iterable[Line]) -> Iterator[Entry]:
    at_top = True
    for number, text in lines:
        text = text.strip()
        entries = read_rule(number, text) or read_line(number, text)
        if at_top:
            at_top = not any(entry.url for entry in entries)
            if at_top and entries[0].outcome is Outcome.REJECTED and "." not in text and name_score(text) > 0:
                entries = [skipped(number, text, "the header")]
        yield from entries


def _not_a_list(name: str, kind: str) -> SitesiftError:
    return SitesiftError(f"{name} is {kind}, not a list of URLs; give plain text, CSV or .xlsx")
