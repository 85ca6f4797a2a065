"""Read a CSV file or a workbook whose columns are known by their names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from sitesift.crawler.lists.columns import MAX_TITLE_ROWS, Row, with_links
from sitesift.crawler.lists.delimited import DELIMITERS, SEPARATOR_LINE, refuse_overlong, split_rows
from sitesift.crawler.lists.workbooks import sheets_in
from sitesift.errors import SitesiftError
from sitesift.textfiles import filled_lines

HEADER, EMPTY, HEADLESS = "the header", "an empty row", "not under a header"
_TOTAL = re.compile(r"(?:grand )?total:?\t++\d[\d.,\t]*+", re.I)


class Record(NamedTuple):
    line: int
    text: str
    cells: Mapping[str, str] = {}
    """By column. One that the file lacks is empty."""
    skipped: str | None = None
    """Why the line holds no data."""
    overflows: bool = False
    """Whether a line of text has cells beyond the header's, as when a comma is not in quotes."""
    sheet: str = ""

    @property
    def where(self) -> str:
        return f"line {self.line}" + (f" of sheet {self.sheet}" if self.sheet else "")


@dataclass(frozen=True)
class Layout:
    names: Mapping[str, Sequence[str]]
    """What each column may be called, the surest name first."""
    required: Sequence[str]

    def places(self, header: Row) -> dict[str, int] | None:
        titles = list(map(_title, header.cells))
        found = {
            column: titles.index(name)
            for column, names in self.names.items()
            for name in reversed(names)
            if name in titles
        }
        return found if found.keys() >= set(self.required) else None


def read_named(stream: BinaryIO, name: str, layout: Layout, limit: int) -> list[Record]:
    """One record for each line that is not blank. The stream must be seekable."""
    tables = [(sheet.rows(), sheet.title) for sheet in sheets_in(stream, name)]
    tables = tables or [(_text_rows(stream, name, layout), "")]
    records, room = [], {True: limit, False: limit}
    for record in chain.from_iterable(_records(rows, sheet, layout, name) for rows, sheet in tables):
        records.append(record)
        # Titles and the header take nothing from the rows of data.
        room[not record.skipped] -= 1
        if min(room.values()) < 0:
            raise SitesiftError(f"{name} has more than {limit:,} rows")
    if not any(record.skipped == HEADER for record in records):
        raise SitesiftError(
            f"{name} has no header row that names the columns {' and '.join(layout.required)}"
        )
    return records


def passed_over(records: Sequence[Record]) -> list[str]:
    """Notes on the lines that may have been meant as data."""
    kinds = defaultdict(list)
    for record in records:
        if record.skipped not in (None, HEADER, EMPTY):
            kinds[record.sheet, record.skipped].append(record)
    return [
        f"Passed over, as {why}: {some[0].where}" + (f", and {len(some) - 1:,} more" if some[1:] else "")
        for (_, why), some in kinds.items()
    ]


def _title(cell: str) -> str:
    return re.sub(r"[\W_]+", " ", cell).strip().lower()


def _text_rows(stream: BinaryIO, name: str, layout: Layout) -> Iterator[Row]:
    lines = filled_lines(stream, name)
    top = list(islice(lines, MAX_TITLE_ROWS))
    declared = SEPARATOR_LINE.fullmatch(top[0][1]) if top else None
    fitting = (mark for mark in DELIMITERS if any(map(layout.places, split_rows(top, mark))))
    return split_rows(chain(top, lines), next(fitting, declared[1] if declared else ","))


def _records(rows: Iterator[Row], sheet: str, layout: Layout, name: str) -> Iterator[Record]:
    header, places = None, None
    for row in rows:
        refuse_overlong(row, name)
        record = partial(Record, row.number, row.text, sheet=sheet)
        if header is None and (places := layout.places(row)):
            header = row
            _refuse_twins(header, places, name)
        if header is None or places is None:
            yield record(skipped=HEADLESS)
        elif row.cells == header.cells:
            yield record(skipped=HEADER)
        elif row.is_comment and not _is_hashtag(row, places):
            yield record(skipped="a comment")
        elif _TOTAL.fullmatch("\t".join(row.cells)):
            yield record(skipped="a total")
        elif not "".join(row.cells).strip("-:"):
            yield record(skipped=EMPTY)
        else:
            cells = {
                column: (with_links(row) if column == "url" else row).cell(place)
                for column, place in places.items()
            }
            overflows = not sheet and any(row.cells[len(header.cells) :])
            yield record(dict.fromkeys(layout.names, "") | cells, overflows=overflows)


def _refuse_twins(header: Row, places: Mapping[str, int], name: str) -> None:
    titles = list(map(_title, header.cells))
    for place in places.values():
        if titles.count(titles[place]) > 1:
            raise SitesiftError(f"{name} has two columns called {titles[place]}: rename or remove one")


def _is_hashtag(row: Row, places: Mapping[str, int]) -> bool:
    """A text such as "#1 casino" is no comment."""
    return places.get("text") == 0 and row.filled > 1 and not row.cell(0).startswith("# ")
