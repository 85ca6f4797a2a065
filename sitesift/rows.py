"""Rows as JSON lines or CSV. Whatever a page wrote stays text in each."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import chain
from types import SimpleNamespace
from typing import Any

from sitesift.logs import printable

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

Rows = Iterable[Sequence[Any]]


def _plain(value: Any) -> Any:
    """What JSON has no type for."""
    if isinstance(value, datetime):
        in_utc = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        return in_utc.isoformat(timespec="seconds") + "Z"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == value.to_integral() else float(value)
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)


to_json = json.JSONEncoder(ensure_ascii=False, default=_plain).encode


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return printable(value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float | list | tuple | dict):
        return printable(to_json(value))
    return printable(str(_plain(value)))


def jsonl_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    # A join can name two columns alike, and an object cannot.
    names = [name if name not in columns[:i] else f"{name}_{i + 1}" for i, name in enumerate(columns)]
    return (printable(to_json(dict(zip(names, row, strict=True)))) + "\n" for row in rows)


def csv_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    def cell(value: Any) -> str:
        if not isinstance(value, str):
            return as_text(value)
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text

    echo = SimpleNamespace(write=str)  # `writerow` returns what `write` does.
    # A spreadsheet set to semicolons would start a new cell, and so a formula, inside an unquoted one.
    writer = csv.writer(echo, lineterminator="\n")
    quoting = csv.writer(echo, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in chain([columns], rows):
        cells = [cell(value) for value in row]
        yield (quoting if ";" in "".join(cells) else writer).writerow(cells)
