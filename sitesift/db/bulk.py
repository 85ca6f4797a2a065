"""Statements about thousands of rows. SQLAlchemy's work for each row would cost more than the database's."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ARRAY, Column, ColumnElement, Connection, Table, any_, func, insert, literal, select

from sitesift.db.storable import to_json

MAX_PARAMETERS = 30_000
"""SQLite takes 32,766 in a statement."""


def among(connection: Connection, column: Column[Any], values: Sequence[Any]) -> ColumnElement[bool]:
    """Only a binary column has a limit, MAX_PARAMETERS."""
    if connection.dialect.name == "postgresql":
        return column == any_(_array(column, values))
    if len(values) <= MAX_PARAMETERS:
        return column.in_(values)
    return column.in_(select(func.json_each(to_json(values)).table_valued("value")))


def insert_columns(
    connection: Connection, table: Table, columns: Mapping[str, Sequence[Any]], **shared: Any
) -> None:
    """`shared` are the same in every row. Text must be clean already."""
    if connection.dialect.name == "sqlite":
        names = [*columns, *shared]
        statement = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        rest = tuple(shared.values())
        connection.exec_driver_sql(statement, [row + rest for row in zip(*columns.values(), strict=True)])
    else:
        varying = (func.unnest(_array(table.c[name], values)) for name, values in columns.items())
        same = (literal(value, table.c[name].type) for name, value in shared.items())
        connection.execute(insert(table).from_select([*columns, *shared], select(*varying, *same)))


def _array(column: Column[Any], values: Sequence[Any]) -> ColumnElement[Any]:
    """psycopg2 would write an expression for each value, and the server would have to plan them all."""
    packed = literal(json.dumps(values, default=lambda content: "\\x" + content.hex()))
    texts = select(func.json_array_elements_text(packed)).scalar_subquery()
    return func.array(texts).cast(ARRAY(column.type))
