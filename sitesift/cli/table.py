"""Lays out rows of text in columns. Cells are cut only to fit a terminal."""

import textwrap
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from rich.cells import cell_len, set_cell_size

ROWS_MEASURED = 500
MAX_PADDING = 60
MIN_WIDTH = 8
MAX_NOTE = 400
GAP = "  "
INDENT = "    "

Row = Sequence[str]


def table_lines(header: Row, rows: Iterator[Row], room: int | None, notes: Collection[str]) -> Iterator[str]:
    """Streams, with widths from the first rows. `room` is the terminal's width, if there is one."""
    first = [header]
    try:
        for row in rows:
            first.append(row)
            if len(first) == ROWS_MEASURED:
                break
    except Exception:  # The rows before a failure are results too.
        yield from _lay_out(first, iter(()), room, notes)
        raise
    yield from _lay_out(first, rows, room, notes)


def _lay_out(
    first: list[Row], rest: Iterator[Row], room: int | None, notes: Collection[str]
) -> Iterator[str]:
    header = first[0]
    if len(first) == 1:
        return
    widths = {i: max(cell_len(row[i]) for row in first) for i in range(len(header))}
    below: list[int] = []
    if room is None:
        limit = MAX_PADDING
    else:
        for i in reversed(range(len(header))):
            if header[i] in notes and _span(widths.values(), room + 1) > room:
                del widths[i]
                below.insert(0, i)
        limit = next((n for n in range(room, MIN_WIDTH, -1) if _span(widths.values(), n) <= room), MIN_WIDTH)
    widths = {i: min(width, limit) for i, width in widths.items()}

    for row in chain(first, rest):
        cells = ((_cut(row[i], width) if room else row[i], width) for i, width in widths.items())
        yield GAP.join(text + " " * (width - cell_len(text)) for text, width in cells).rstrip()
        if room and row is not header:
            for i in below:
                yield from _wrap(_cut(row[i], MAX_NOTE), room)


def _wrap(note: str, room: int) -> list[str]:
    return textwrap.wrap(
        note,
        room,
        initial_indent=INDENT,
        subsequent_indent=INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _span(widths: Collection[int], limit: int) -> int:
    return sum(min(width, limit) for width in widths) + len(GAP) * (len(widths) - 1)


def _cut(text: str, width: int) -> str:
    return set_cell_size(text, width - 1) + "…" if cell_len(text) > width else text
