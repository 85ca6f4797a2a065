"""Read a CSV file or a workbook whose columns are known by their names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from sitesift.crawler.lists.columns import MAX_TITLE_ROWS, Row
from sitesift.crawler.lists.delimited import DELIMITERS, split_rows
from sitesift.crawler.lists.workbooks import SIGNATURE, sheets_of
from sitesift.errors import SitesiftError
from sitesift.textfiles import filled_lines


class Record(NamedTuple):
    line: int
    text: str
    cells: Mapping[str, str] = {}
    """By column. One that the file lacks is empty."""
    skipped: str | None = None
    """Why the line holds no data."""
    overflows: bool = False
    """Whether a line of text has cells beyond the header's, as when a comma is not in quotes."""


@dataclass(frozen=True)
class Layout:
    names: Mapping[str, Sequence[str]]
    """What each column may be called, the surest name first."""
    required: Sequence[str]

    def places(self, header: Row) -> dict[str, int] | None:
        titles = [re.sub(r"[\W_]+", " ", cell).strip().lower() for cell in header.cells]
        found = {
            column: titles.index(name)
            for column, names in self.names.items()
            for name in reversed(names)
            if name in titles
        }
        return found if found.keys() >= set(self.required) else None


def read_named(stream: BinaryIO, name: str, layout: Layout, limit: int) -> list[Record]:
    """One record for each line that is not blank. The stream must be seekable."""
    stream.seek(0)
    if stream.read(len(SIGNATURE)) == SIGNATURE:
        with sheets_of(stream, name) as sheets:
            records = list(islice((one for rows in sheets for one in _records(rows, layout)), limit + 1))
    else:
        records = list(islice(_records(_text_rows(stream, name, layout), layout, is_text=True), limit + 1))
    if len(records) > limit:
        raise SitesiftError(f"{name} has more than {limit:,} rows")
    if not any(record.skipped == "the header" for record in records):
        raise SitesiftError(
            f"{name} has no header row that names the columns {' and '.join(layout.required)}"
        )
    return records


def _text_rows(stream: BinaryIO, name: str, layout: Layout) -> Iterator[Row]:
    lines = filled_lines(stream, name)
    top = list(islice(lines, MAX_TITLE_ROWS))
    fitting = (mark for mark in DELIMITERS if any(map(layout.places, split_rows(top, mark))))
    return split_rows(chain(top, lines), next(fitting, ","))


def _records(rows: Iterator[Row], layout: Layout, *, is_text: bool = False) -> Iterator[Record]:
    header, places = None, None
    for row in rows:
        if header is None and (places := layout.places(row)):
            header = row
        if header is None or places is None:
            yield Record(row.number, row.text, skipped="not under a header")
        elif row.cells == header.cells:
            yield Record(row.number, row.text, skipped="the header")
        elif (row.is_comment and not _is_hashtag(row, places)) or not "".join(row.cells).strip("-:"):
            yield Record(row.number, row.text, skipped="a comment" if row.is_comment else "an empty row")
        else:
            cells = {column: row.cell(place) for column, place in places.items()}
            overflows = is_text and any(row.cells[len(header.cells) :])
            yield Record(row.number, row.text, dict.fromkeys(layout.names, "") | cells, overflows=overflows)


def _is_hashtag(row: Row, places: Mapping[str, int]) -> bool:
    """A text such as "#1 casino" is no comment."""
    return places.get("text") == 0 and row.filled > 1 and not row.cell(0).startswith("# ")
