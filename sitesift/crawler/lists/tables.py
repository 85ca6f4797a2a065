"""Read the addresses in the rows of a CSV file or a sheet."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from sitesift.crawler.lists.columns import Row, address_in, choose_column, find_header, name_score
from sitesift.crawler.lists.lines import read_line, rejected, skipped
from sitesift.crawler.urls import is_ip
from sitesift.errors import SitesiftError
from sitesift.records import Entry

SAMPLE_ROWS = 500


class NoAddresses(SitesiftError):
    """No column of the table holds addresses to visit."""


def read_table(rows: Iterator[Row], name: str) -> Iterator[Entry]:
    sample = list(islice(rows, SAMPLE_ROWS))
    refuse_unsplit(sample, name)
    header = find_header(sample)
    start = header.number if header else _after_titles(sample)
    body = [row for row in sample if row.number >= start and row != header]
    body = [row for row in body if row.filled and not row.is_comment]
    column = choose_column(header, body, name)
    if header and (column is None or name_score(header.cell(column)) < 2):
        # A column that is plainly named wins even if its first rows are empty or bad.
        named = [index for index, cell in enumerate(header.cells) if name_score(cell) >= 2.5]
        column = named[0] if named and (column is None or is_ip(body[0].cell(column))) else column
    if column is None and body:
        raise NoAddresses(f"{name}: no column holds addresses to visit in the first {SAMPLE_ROWS} rows")
    for row in chain(sample, rows):
        if header and row.cells == header.cells:
            yield skipped(row.number, row.text, "the header")
        elif row.number < start:
            yield skipped(row.number, row.text, "a title row")
        elif row.is_comment:
            yield skipped(row.number, row.text, "a comment")
        elif not "".join(row.cells).strip("-:"):
            yield skipped(row.number, row.text, "an empty row")
        elif column is not None and (cell := row.cell(column)):
            yield from read_line(row.number, cell)
        else:
            yield rejected(row.number, row.text, "the address cell is empty")


def refuse_unsplit(rows: Sequence[Row], name: str) -> None:
    """A spreadsheet that expects another separator puts each whole row in one cell, and saves it so."""
    if len(rows) > 1 and rows[0].filled == rows[1].filled == 1 and not rows[0].is_comment:
        titles, cells = (re.split("[,;]", "".join(row.cells)) for row in rows[:2])
        if 1 < len(titles) <= len(cells) and max(map(name_score, titles)) >= 2.5:
            raise SitesiftError(f"{name} has whole rows in one cell; split them, as Text to Columns does")


def _after_titles(rows: Sequence[Row]) -> int:
    """Where a table without a header starts: titles fill one cell, and rows several."""
    first = next((row for row in rows if row.filled > 1 or any(map(address_in, row.cells))), None)
    return first.number if first and first.filled > 1 else 0
