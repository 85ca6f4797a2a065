"""SQLite's rows as the text that PostgreSQL's COPY reads, in pieces of bounded size.

PostgreSQL takes SQLite's stored forms as they are: 0 and 1 for booleans, and text for times and JSON.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Column, LargeBinary, Table

PIECE_BYTES = 1 << 20


def lines_of(
    source: sqlite3.Connection, table: Table, columns: Sequence[Column[Any]]
) -> Iterator[Iterator[str]]:
    binary = [isinstance(column.type, LargeBinary) for column in columns]
    # In place of a large value comes its row's number, by which it is read in pieces.
    fields = ", ".join(
        f'iif(length("{column.name}") > {PIECE_BYTES}, rowid, "{column.name}")'
        if is_binary
        else f'"{column.name}"'
        for column, is_binary in zip(columns, binary, strict=True)
    )

    def line(row: Sequence[Any]) -> Iterator[str]:
        for index, value in enumerate(row):
            if index:
                yield "\t"
            if binary[index] and isinstance(value, int):
                yield r"\\x"
                with source.blobopen(table.name, columns[index].name, value, readonly=True) as blob:
                    while piece := blob.read(PIECE_BYTES):
                        yield piece.hex()
            else:
                yield _field(value)
        yield "\n"

    return map(line, source.execute(f'SELECT {fields} FROM "{table.name}"'))


def _field(value: object) -> str:
    if value is None:
        return r"\N"
    if isinstance(value, bytes):
        return r"\\x" + value.hex()
    return str(value).replace("\\", r"\\").replace("\t", r"\t").replace("\n", r"\n").replace("\r", r"\r")


class Stream:
    """The file that psycopg2 reads from."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self.failure: BaseException | None = None
        """Kept because psycopg2 reports any exception, Ctrl-C included, as a cancelled query."""
        self._pieces = pieces

    def read(self, _: int) -> str:
        taken, size = [], 0
        try:
            for piece in self._pieces:
                taken.append(piece)
                if (size := size + len(piece)) >= PIECE_BYTES // 16:
                    break
        except BaseException as error:
            self.failure = error
            raise
        return "".join(taken)
