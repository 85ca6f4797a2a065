"""Prints rows as a table, JSON lines or CSV. Whatever a page wrote stays text in each."""

import io
import os
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import click

from sitesift.logs import fresh_line, is_structured, log_event, printable
from sitesift.rows import Rows, as_text, csv_lines, jsonl_lines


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
        sys.stdout.writelines({"jsonl": jsonl_lines, "csv": csv_lines}[style](columns, rows))
    sys.stdout.flush()


def print_all_rows(
    style: str, columns: Sequence[str], rows: Iterator[Sequence[Any]], notes: Collection[str]
) -> None:
    """For rows that do work as they are made: `queue big.txt | head` must still queue it all."""
    try:
        print_rows(style, columns, rows, notes)
    except BrokenPipeError:
        abandon_output()
        for _ in rows:
            pass


def abandon_output() -> None:
    """After a failed write, so that Python does not complain again when it flushes."""
    with suppress(OSError):
        sys.stdout.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_table(columns: Sequence[str], rows: Rows, notes: Collection[str]) -> None:
    from sitesift.cli.table import table_lines

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    texts = ([as_text(value) for value in row] for row in rows)
    sys.stdout.writelines(
        f"{line}\n" for line in table_lines(list(map(as_text, columns)), texts, room, notes)
    )
