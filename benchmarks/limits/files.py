"""Lists, workbooks, labels, prose and settings."""

import gzip
import io
import subprocess
import zipfile
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import chardet  # noqa: F401  # Imported before the fork, so that no row pays for it.

from benchmarks.fuzz.seeds import SHEET, WORKBOOK
from benchmarks.limits.trial import Trial
from sitesift import filekinds, settings, textfiles
from sitesift.crawler import urls
from sitesift.crawler.lists import columns, delimited, parts
from sitesift.crawler.lists.prose import read_prose
from sitesift.crawler.mentions import find_addresses
from sitesift.crawler.sources import open_sources
from sitesift.workers import label_files

MB = 1 << 20
_SHEET = b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>%b'
_SHEET += b"</sheetData></worksheet>"
_CELL = b'<c r="%b" t="str"><v>a.example</v></c>'


def repeated(unit: str, before: str = "", after: str = "") -> Callable[[int], bytes]:
    """So many characters in all."""
    return lambda size: ((before + unit * (size // len(unit) + 1))[: size - len(after)] + after).encode()


def as_list(path: Path) -> str | None:
    reasons = (e.reason for s in open_sources([str(path)]) for e in s.entries if e.outcome == "rejected")
    return "".join(deque(filter(None, reasons), 1)) or None


def _as_lines(path: Path | str) -> None:
    with textfiles.open_input(str(path)) as stream:
        deque(textfiles.read_lines(stream, "input"), 0)


def _as_complaints(path: Path) -> None:
    with textfiles.open_input(str(path)) as stream:
        for _, text in read_prose(stream, "input", None, print):
            find_addresses(text)


def _as_labels(path: Path) -> None:
    label_files.read_wishes(str(path))


def _as_settings(path: Path) -> None:
    settings.load_settings(path)


def _piped(path: Path) -> None:
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as writer:
        assert writer.stdout
        _as_lines(f"/dev/fd/{writer.stdout.fileno()}")


def _gzipped(size: int) -> bytes:
    """Long lines, which shrink less than a bomb's."""
    block = (b"#" * 1023 + b"\n") * 1024
    return gzip.compress(block, 1).ljust(MB // 100, b"\0") * (size // MB) + gzip.compress(block[: size % MB])


def _workbook(sheet: bytes, level: int = 9) -> bytes:
    with zipfile.ZipFile(book := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for name, content in (WORKBOOK | {SHEET: sheet}).items():
            archive.writestr(name, content)
    return book.getvalue()


def _filled_with(unit: bytes, size: int, level: int = 9) -> bytes:
    """A workbook that unpacks to this size."""
    room = (
        size - len(_SHEET % b"<row></row>") - sum(len(WORKBOOK[name]) for name in WORKBOOK.keys() - {SHEET})
    )
    return _workbook(_SHEET % (b"<row>%b</row>" % (unit * (room // len(unit))).ljust(room)), level)


def _entities(depth: int) -> bytes:
    names = b"".join(b'<!ENTITY e%d "%b">' % (n + 1, b"&e%d;" % n * 10) for n in range(depth))
    return _workbook(b'<!DOCTYPE a [<!ENTITY e0 "a">%b]>' % names + _SHEET % (b"&e%d;" % depth))


def _quoted_lines(count: int) -> bytes:
    return b'url,note\na.example,"' + b"\n".join([b"a note"] * count) + b'"\n'


def _labels(count: int, titles: int = 0) -> bytes:
    return b"A title\n" * titles + b"url;label\n" + b"".join(b"s%d.example;porn\n" % n for n in range(count))


_shape = partial(Trial, is_limit=False)
_UNPACKED = "filekinds.MAX_UNPACKED_BYTES"
TRIALS = (
    Trial("a URL", urls.MAX_URL_LENGTH, repeated("a", "https://a.example/"), as_list),
    Trial("a host name", urls.MAX_HOST_LENGTH, repeated("abcdefg.", after=".example"), as_list),
    Trial("a line", textfiles.MAX_LINE_LENGTH, repeated("a", "# "), as_list),
    Trial("lines of a quoted cell", delimited._MAX_LINES_IN_ROW, _quoted_lines, as_list),
    Trial("title rows", columns.MAX_TITLE_ROWS, lambda rows: _labels(1, rows - 1), _as_labels),
    Trial("a gzip file", filekinds.MAX_UNPACKED_BYTES, _gzipped, _as_lines, costly=_UNPACKED),
    Trial("a gzip bomb", filekinds.ANY_RATIO_BYTES, lambda size: gzip.compress(b"\n" * size), as_list),
    Trial(
        "a pipe",
        textfiles.MAX_PIPED_BYTES,
        repeated("#" * 1023 + "\n"),
        _piped,
        costly="textfiles.MAX_PIPED_BYTES",
    ),
    Trial(
        "a workbook",
        filekinds.MAX_UNPACKED_BYTES,
        partial(_filled_with, b"</row><row>".ljust(1000), level=0),
        as_list,
        costly=_UNPACKED,
    ),
    Trial("a workbook bomb", filekinds.ANY_RATIO_BYTES, partial(_filled_with, b"</row><row>"), as_list),
    Trial(
        "a workbook's row",
        parts.MAX_TAGS_HELD,
        lambda tags: _workbook(_SHEET % (b"<row>%b</row>" % (b"<c/>" * (tags - 3)))),
        as_list,
    ),
    Trial(
        "rows of labels", label_files.MAX_LINES, _labels, _as_labels, costly="workers.label_files.MAX_LINES"
    ),
    Trial("the settings file", settings.MAX_FILE_BYTES, repeated("# a note\n"), _as_settings),
    _shape("settings: nesting", 200_000, repeated("[", "a = "), _as_settings),
    _shape("settings: a dotted key", 200_000, repeated("a.", after="a = 1"), _as_settings),
    _shape("workbook: a distant row", 10**12, lambda n: _workbook(_SHEET % (b'<row r="%d"/>' % n)), as_list),
    _shape(
        "workbook: distant cells",
        200,
        lambda rows: _workbook(_SHEET % (b"<row>%b</row>" % (_CELL % b"XFD1") * rows)),
        as_list,
    ),
    _shape("workbook: nesting", 200_000, lambda n: _workbook(_SHEET % (b"<a>" * n + b"</a>" * n)), as_list),
    _shape("workbook: entities", 12, _entities, as_list),
    *(
        _shape(f"list: {name}", 200_000, repeated(unit, before), as_list)
        for name, before, unit in (
            ("one line of addresses", "", "a.example "),
            ("one row of addresses", "x,", "a.example,"),
            ("one row of empty cells", "a.example", ","),
            ("quotes that never close", "url,note\n", 'a.example,x","y\n'),
            ("colons", "@", ":"),
            ("brackets", "", "[a]("),
        )
    ),
    *(
        _shape(f"complaint: {name}", 200_000, repeated(unit), _as_complaints)
        for name, unit in (
            ("names", "a.com\t"),
            ("dots", "a."),
            ("at signs", "a@"),
            ("clauses", "a.com/a.Ab,"),
        )
    ),
)
