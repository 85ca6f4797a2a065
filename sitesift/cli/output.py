"""Prints rows as a table, JSON lines or CSV. Whatever a page wrote stays text in each."""

import csv
import io
import json
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import click

from sitesift.logs import printable

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
ROWS_MEASURED = 500
MAX_PADDING = 60
MIN_WIDTH = 12

Rows = Iterable[Sequence[Any]]


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def summary(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {name}" for name, n in sorted(counts.items(), key=lambda item: -item[1]))


def print_rows(style: str, columns: Sequence[str], rows: Rows) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if style == "table" else "utf-8", errors="backslashreplace")
    {"table": _print_table, "jsonl": _print_jsonl, "csv": _print_csv}[style](columns, rows)
    sys.stdout.flush()


def _plain(value: Any) -> Any:
    """What JSON has no type for."""
    if isinstance(value, datetime):
        return (
            (value if value.tzinfo else value.replace(tzinfo=UTC))
            .astimezone(UTC)
            .strftime("%Y-%m-%dT%H:%M:%SZ")
        )
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == value.to_integral() else float(value)
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)


_to_json = json.JSONEncoder(ensure_ascii=False, default=_plain).encode


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | int | float | list | tuple | dict):
        return printable(_to_json(value))
    return printable(str(_plain(value)))


def _print_jsonl(columns: Sequence[str], rows: Rows) -> None:
    # A join can name two columns alike, and an object cannot.
    names = [name if name not in columns[:i] else f"{name}_{i + 1}" for i, name in enumerate(columns)]
    sys.stdout.writelines(printable(_to_json(dict(zip(names, row, strict=True)))) + "\n" for row in rows)


def _print_csv(columns: Sequence[str], rows: Rows) -> None:
    def cell(value: Any) -> str:
        text = _text(value)
        return f"'{text}" if isinstance(value, str) and text.lstrip().startswith(FORMULA_STARTS) else text

    # A spreadsheet set to semicolons would start a new cell, and so a formula, inside an unquoted one.
    writer = csv.writer(sys.stdout, lineterminator="\n")
    quoting = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in chain([columns], rows):
        cells = [cell(value) for value in row]
        (quoting if any(";" in text for text in cells) else writer).writerow(cells)


def _print_table(columns: Sequence[str], rows: Rows) -> None:
    """Streams, with widths from the first rows. Cells are cut only to fit a terminal."""
    from rich.cells import cell_len, set_cell_size

    lines = ([_text(value) for value in row] for row in chain([columns], rows))
    first = list(islice(lines, ROWS_MEASURED))
    if len(first) == 1:
        return
    widths = [max(cell_len(line[i]) for line in first) for i in range(len(columns))]
    fit = sys.stdout.isatty()
    widths = _fitted(widths) if fit else [min(width, MAX_PADDING) for width in widths]

    def cell(text: str, width: int) -> str:
        length = cell_len(text)
        return (
            set_cell_size(text, width - 1) + "…" if fit and length > width else text + " " * (width - length)
        )

    for line in chain(first, lines):
        sys.stdout.write("  ".join(map(cell, line, widths)).rstrip() + "\n")


def _fitted(widths: list[int]) -> list[int]:
    room = shutil.get_terminal_size().columns - 2 * (len(widths) - 1)
    limit = next((n for n in range(room, MIN_WIDTH, -1) if sum(min(w, n) for w in widths) <= room), MIN_WIDTH)
    return [max(min(width, limit), 1) for width in widths]
