"""Each parser as a function of bytes that asserts what must hold of its result, and its seeds."""

import gzip
import io
import re
import sqlite3
import zipfile
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Column, LargeBinary, MetaData, Table, Text

from benchmarks.fuzz import handshakes, seeds
from sitesift.crawler.archives.inflate import PlainFile
from sitesift.crawler.archives.warc import Warc
from sitesift.crawler.lists.prose import read_prose
from sitesift.crawler.lists.reader import read_list
from sitesift.crawler.mentions import find_addresses
from sitesift.crawler.urls import host_of, parse_address, port_of
from sitesift.db.copy_format import lines_of
from sitesift.errors import SitesiftError
from sitesift.models.modelfile import from_bytes, to_bytes, version_of
from sitesift.settings import load_settings
from sitesift.textfiles import read_lines
from sitesift.workers.label_files import read_wishes


class Target(NamedTuple):
    check: Callable[[bytes, Path], None]
    """Also takes a path to write to."""
    seeds: Sequence[bytes]

    def run(self, data: bytes, scratch: Path) -> None:
        with suppress(SitesiftError):
            self.check(data, scratch)


def _marked(data: bytes) -> bytes:
    """Spares the guess at an encoding, which has a target of its own."""
    return data.decode(errors="replace").encode("utf-8-sig")


def _check_url(url: str) -> None:
    assert re.fullmatch(r"https?://[!-~]+", url), url
    assert host_of(url) and 0 <= port_of(url) < 2**16 and "@" not in url.split("/")[2], url


def text(data: bytes, _: Path) -> None:
    for line in read_lines(io.BytesIO(data), "it"):
        assert not {*b"\r\n"} & {*line.encode()}


def url(data: bytes, _: Path) -> None:
    _check_url(parse_address(data.decode(errors="replace")).url)


def mentions(data: bytes, _: Path) -> None:
    for address in find_addresses(data.decode(errors="replace")):
        _check_url(address.url)


def _check_list(data: bytes) -> set[int]:
    entries = list(read_list(io.BytesIO(data), "it"))
    for entry in entries:
        assert bool(entry.url) != bool(entry.reason), entry
        if entry.url:
            _check_url(entry.url)
    return {entry.line for entry in entries}


def lists(data: bytes, _: Path) -> None:
    lines = enumerate(read_lines(io.BytesIO(data := _marked(data)), "it"), 1)
    filled, accounted = {number for number, line in lines if line.strip()}, _check_list(data)
    # Only a quoted cell joins lines.
    assert accounted <= filled if b'"' in data else accounted == filled


def packed(data: bytes, _: Path) -> None:
    _check_list(data)


def sheet(data: bytes, _: Path) -> None:
    with zipfile.ZipFile(book := io.BytesIO(), "w") as archive:
        for name, content in (seeds.WORKBOOK | {seeds.SHEET: data}).items():
            archive.writestr(name, content)
    _check_list(book.getvalue())


def prose(data: bytes, _: Path) -> None:
    for name, column in ("it.txt", None), ("it.csv", None), ("it", "2"), ("it", "story"):
        with suppress(SitesiftError):
            numbers = [number for number, _ in read_prose(io.BytesIO(_marked(data)), name, column, _unsaid)]
            assert numbers == sorted(set(numbers))


def _unsaid(message: str) -> None:
    assert message


def table(data: bytes, scratch: Path) -> None:
    scratch.write_bytes(_marked(data))
    for wish in read_wishes(str(scratch)):
        assert wish.reason if wish.outcome else wish.url and wish.label, wish


def warc(data: bytes, scratch: Path) -> None:
    scratch.write_bytes(data)
    archive = Warc(scratch)
    entries = list(archive.entries())
    assert entries
    for entry in entries:
        assert (entry.outcome == "queued") != bool(entry.reason), entry
        assert not entry.url or archive.fetch(entry.url), entry


def inflate(data: bytes, scratch: Path) -> None:
    """Whatever is read in order can be read again from its middle, and is what the gzip module reads."""
    scratch.write_bytes(data := b"\x1f\x8b" + data)
    file, plain = PlainFile(scratch), b""
    with suppress(OSError), file.read_through() as stream:
        while block := stream.read(64):
            plain += block
        assert plain == gzip.decompress(data)
    if size := min(len(plain) // 2, 16):
        with suppress(OSError), file.open_at(middle := len(plain) // 2) as stream:
            assert stream.read(size) == plain[middle : middle + size]


def settings(data: bytes, scratch: Path) -> None:
    scratch.write_bytes(_marked(data))
    assert load_settings(scratch).home.is_absolute()


def model(data: bytes, _: Path) -> None:
    """The header's length is made to fit, or nearly every change would end at that check."""
    header, _bar, numbers = data.partition(b"|")
    read = from_bytes(len(header).to_bytes(8, "little") + header + numbers, "it")
    assert version_of(from_bytes(to_bytes(read), "it")) == version_of(read)


_COPIED = Table("copied", MetaData(), Column("words", Text), Column("bytes", LargeBinary))
_ESCAPED = {"\\": "\\", "t": "\t", "n": "\n", "r": "\r"}


def copy(data: bytes, _: Path) -> None:
    """Read back by the rules of PostgreSQL's COPY."""
    words = data.decode(errors="replace")
    with closing(sqlite3.connect(":memory:")) as source:
        source.execute("CREATE TABLE copied AS SELECT ? AS words, ? AS bytes", (words, data))
        ((*cells, end),) = (
            re.split("[\t\n\r]", "".join(line)) for line in lines_of(source, _COPIED, list(_COPIED.c))
        )
    assert [re.sub(r"\\(.)", lambda m: _ESCAPED[m[1]], cell) for cell in cells] == [words, rf"\x{data.hex()}"]
    assert not end


TARGETS = {
    "text": Target(text, seeds.TEXTS),
    "url": Target(url, seeds.ADDRESSES),
    "mentions": Target(mentions, seeds.PROSE),
    "lists": Target(lists, seeds.LISTS),
    "packed": Target(packed, seeds.PACKED),
    "sheet": Target(sheet, [seeds.WORKBOOK[seeds.SHEET]]),
    "prose": Target(prose, seeds.PROSE),
    "table": Target(table, seeds.TABLES),
    "warc": Target(warc, seeds.WARCS),
    "inflate": Target(inflate, [seeds.WARCS[-1][2:]]),
    "settings": Target(settings, seeds.SETTINGS),
    "model": Target(model, seeds.MODELS),
    "copy": Target(copy, [b"a\\b\t\\N\r\n\\.\xe8\xb5\x8c"]),
    "socks": Target(handshakes.socks, seeds.SOCKS_REQUESTS),
    "proxy": Target(handshakes.proxy, seeds.PROXY_REPLIES),
}
