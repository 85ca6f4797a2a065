"""Knows a file by its first bytes, and unpacks gzip."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from sitesift.errors import SitesiftError

MAX_UNPACKED_BYTES = 1 << 30
# Lists and workbooks shrink by 3 to 30 times, and bombs by 1,000. A small file may shrink as it likes.
MAX_RATIO, ANY_RATIO_BYTES = 200, 4 << 20

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
_NOT_TEXT = {
    "a PDF document": (b"%PDF-",),
    "an old or password-protected Office file (.xls or .doc)": (b"\xd0\xcf\x11\xe0",),
    "a workbook or a zip archive": (ZIP,),
    "an image": (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"),
    "a compressed archive": (GZIP, b"\xfd7zXZ", b"BZh9", b"7z\xbc\xaf", b"Rar!", b"\x28\xb5\x2f\xfd"),
    "an SQLite database": (b"SQLite format 3",),
}


def begins_with(stream: BinaryIO, *signatures: bytes) -> bool:
    stream.seek(0)
    start = stream.read(16)
    stream.seek(0)
    return start.startswith(signatures)


def refuse_unless_text(stream: BinaryIO, name: str) -> None:
    if begins_with(stream, b"WARC/"):
        raise SitesiftError(
            f"{name} is a web archive, which only `scan` and `queue` read, and only from a file"
        )
    for kind, signatures in _NOT_TEXT.items():
        if begins_with(stream, *signatures):
            raise SitesiftError(f"{name} is {kind}, not text; give it as plain text or CSV")


def room_to_unpack(stream: BinaryIO) -> int:
    return min(MAX_UNPACKED_BYTES, max(ANY_RATIO_BYTES, MAX_RATIO * stream.seek(0, io.SEEK_END)))


def overpacked(name: str, advice: str) -> SitesiftError:
    limits = f"{MAX_UNPACKED_BYTES >> 30} GiB, or {MAX_RATIO} times its size"
    return SitesiftError(f"{name} unpacks to more than {limits}; {advice}")


@contextmanager
def unpacked(stream: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """A gzip file is unpacked whole and first, so that a download that was cut short changes nothing."""
    if not begins_with(stream, GZIP):
        yield stream
        return
    room = room_to_unpack(stream)
    stream.seek(0)
    with tempfile.TemporaryFile() as target:
        try:
            with gzip.GzipFile(fileobj=stream, mode="rb") as packed:
                fits = copy_within(room, packed, target)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise SitesiftError(f"{name} is a damaged gzip file: {error}") from error
        if not fits:
            raise overpacked(name, "unpack it first")
        yield target


def copy_within(room: int, source: io.Reader[bytes], target: BinaryIO) -> bool:
    """Stops, and returns False, once more than `room` bytes have come."""
    while target.tell() <= room and (block := source.read(1 << 20)):
        target.write(block)
    return target.tell() <= room
