"""Read accounts in words: one on each line, or a column of a CSV file or a workbook.

No message here quotes a cell, which may be personal.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import BinaryIO

from sitesift.crawler.lists.columns import MAX_TITLE_ROWS, Row
from sitesift.crawler.lists.delimited import DELIMITERS, SEPARATOR_LINE, Line, refuse_overlong, split_rows
from sitesift.crawler.lists.workbooks import sheets_in
from sitesift.errors import SitesiftError
from sitesift.textfiles import read_lines

SAMPLE_LINES = 1000
_NOUNS = (
    "complaint|grievance|description|text|narrative|detail|incident|statement|message|summary|fact|body"
    "|content|input|info|information|what happened|शिकायत|विवरण"
)
_EVIDENT = re.compile(rf"(?:(?:{_NOUNS}|brief|case|crime|victim|full|additional|of|the|का)s? ?)+")
_NOT_PROSE = re.compile(r"[^\w\u0900-\u097f]+|_+|(?<=[a-z])(?=[A-Z])")
_FENCE = re.compile(r"\s*+```\w*+\s*+")

type Say = Callable[[str], None]


def read_prose(stream: BinaryIO, name: str, column: str | None, say: Say) -> Iterator[Line]:
    """`column` is a title, or a number from 1. The stream must be seekable."""
    if sheets := sheets_in(stream, name):
        return _in_workbook([sheet.rows() for sheet in sheets], name, column, say)
    lines = (line for line in enumerate(read_lines(stream, name), 1) if not _FENCE.fullmatch(line[1]))
    top = list(islice(lines, SAMPLE_LINES))
    if declared := SEPARATOR_LINE.fullmatch(top[0][1]) if top else None:
        del top[0]
    marks = declared[1] if declared else DELIMITERS
    tables = {mark: [row for row in split_rows(top, mark) if row.filled] for mark in marks}
    mark = max(tables, key=lambda mark: _fit(tables[mark], column))
    sample, header = tables[mark], _header(tables[mark], column)
    is_table = bool(column or declared) or name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    if header and header != sample[0] and not is_table:
        # Further down a plain file, it may be a sentence that happens to hold the word.
        below = sample[sample.index(header) :]
        header = header if len(below) > 1 and _is_regular(below) else None
    if not (header or is_table):
        return ((number, line) for number, line in chain(top, lines) if line.strip())
    if not sample:
        return iter(())
    rows = (row for row in split_rows(chain(top, lines), mark) if row.filled)
    if len(header.cells) == 1 if header else not (column or _is_regular(sample)):
        # One column needs no quotes around its commas.
        rows = (row._replace(cells=[row.text.strip()]) if row.filled > 1 else row for row in rows)
        return _cells(rows, header, 0, name)
    return _cells(rows, header, _place(sample, header, column, name, say), name)


def _in_workbook(sheets: Sequence[Iterator[Row]], name: str, column: str | None, say: Say) -> Iterator[Line]:
    samples = [list(islice(rows, SAMPLE_LINES)) for rows in sheets]
    headers = [_header(sample, column) for sample in samples]
    for number, (rows, sample, header) in enumerate(zip(sheets, samples, headers, strict=True), 1):
        where = f"{name}, sheet {number}"
        if sample and any(headers) and not header:
            say(f"{where} is passed over: it has no such column.")
        elif sample:
            yield from _cells(chain(sample, rows), header, _place(sample, header, column, where, say), where)


def _title(cell: str) -> str:
    return " ".join(_NOT_PROSE.sub(" ", cell).lower().split())


def _named(row: Row, column: str | None) -> list[int]:
    titles = {place: _title(cell) for place, cell in enumerate(row.cells) if 0 < len(cell) < 200}
    if column and not column.isdecimal():
        return [
            place
            for place, title in titles.items()
            if title.replace(" ", "") == _title(column).replace(" ", "")
        ]
    return [place for place, title in titles.items() if len(title) < 40 and _EVIDENT.fullmatch(title)]


def _header(rows: Sequence[Row], column: str | None) -> Row | None:
    """A title above it, such as "Complaints", fills fewer cells. Rows above it that are as full are data."""
    best, fullest = None, 0
    for row in rows[:MAX_TITLE_ROWS]:
        if (row.filled > fullest or (column and not best)) and _named(row, column):
            best = row
        fullest = max(fullest, row.filled)
    return best


def _is_regular(rows: Sequence[Row]) -> bool:
    """Whether most rows have the same several cells, which sentences with commas in them do not."""
    widths = [len(row.cells) for row in rows]
    usual = max(set(widths), key=widths.count, default=0)
    return usual > 1 and widths.count(usual) > 0.8 * len(widths)


def _fit(rows: Sequence[Row], column: str | None) -> tuple[int, bool, bool]:
    header = _header(rows, column)
    return len(header.cells) if header else 0, _is_regular(rows), any(row.filled > 1 for row in rows)


def _place(sample: Sequence[Row], header: Row | None, column: str | None, name: str, say: Say) -> int:
    body = [row for row in sample if not header or row.number > header.number]
    sizes = [
        sum(len(row.cell(place).split()) for row in body)
        for place in range(max(len(row.cells) for row in sample))
    ]
    if column and column.isdecimal():
        if not 0 < int(column) <= len(sizes):
            raise SitesiftError(f"{name} has no column {column}: they go from 1 to {len(sizes)}")
        return int(column) - 1
    if column and not header:
        raise SitesiftError(f"{name} has no header row that names the column {column!r}")
    named = _named(header, column) if header else [place for place, size in enumerate(sizes) if size]
    place = max(named, key=sizes.__getitem__)
    if not column:
        if 2 * sizes[place] < max(sizes) or (len(named) > 1 and not header):
            raise SitesiftError(f"{name}: say which column holds the text, with --column NAME or NUMBER")
        if header:
            say(f"{name}: reading the column {header.cell(place)!r}.")
    return place


def _cells(rows: Iterator[Row], header: Row | None, place: int, name: str) -> Iterator[Line]:
    """A row whose cell is empty is given too, so that none goes missing."""
    for row in rows:
        refuse_overlong(row, name)
        if header and (row.number <= header.number or row.cells == header.cells):
            continue
        if header and row.filled > len(header.cells):
            raise SitesiftError(
                f"{name}: line {row.number} has more cells than the header; put its text in quotes"
            )
        yield row.number, row.cell(place)
