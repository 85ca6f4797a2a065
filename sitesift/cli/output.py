"""Prints rows as a table, JSON lines or CSV. Whatever a page wrote stays text in each."""

import csv
import io
import json
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import chain
from typing import Any

import click

from sitesift.logs import fresh_line, is_structured, log_event, printable

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

Rows = Iterable[Sequence[Any]]


def say(message: str) -> None:
    if is_structured():
        log_event(message)
    else:
        click.echo(fresh_line() + printable(message), err=True)


def summary(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {name}" for name, n in sorted(counts.items(), key=lambda item: -item[1]))


def print_rows(style: str, columns: Sequence[str], rows: Rows, notes: Collection[str] = ()) -> None:
    """In a terminal too narrow for the table, the columns named in `notes` go below their row."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if style == "table" else "utf-8", errors="backslashreplace")
    if style == "table":
        _print_table(columns, rows, notes)
    else:
        {"jsonl": _print_jsonl, "csv": _print_csv}[style](columns, rows)
    sys.stdout.flush()


def abandon_output() -> None:
    """After a failed write, so that Python does not complain again when it flushes."""
    with suppress(OSError):
        sys.stdout.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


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


def _print_table(columns: Sequence[str], rows: Rows, notes: Collection[str]) -> None:
    from sitesift.cli.table import table_lines

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    texts = ([_text(value) for value in row] for row in rows)
    sys.stdout.writelines(f"{line}\n" for line in table_lines(list(map(_text, columns)), texts, room, notes))
