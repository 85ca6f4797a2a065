"""Finds captures by any part of their addresses or title: FTS5 on SQLite, pg_trgm on PostgreSQL.

The index is on captures and not on sites, so that queueing does not pay for it.
"""

import logging

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    column,
    literal_column,
    or_,
    select,
    table,
    text,
)
from sqlalchemy.exc import DBAPIError

from sitesift.db.tables import captures
from sitesift.errors import SitesiftError

logger = logging.getLogger(__name__)

INDEX = "captures_by_trigram"
MAX_TRIGRAMS = 24
# A URL that leads elsewhere is the first hop of its chain. Changing these takes a migration.
SEARCHED = {
    "sqlite": "{0}.final_url || ' ' || {0}.title || ' ' || coalesce(json_extract({0}.chain, '$[0].url'), '')",
    "postgresql": "{0}.final_url || ' ' || {0}.title || ' ' || coalesce({0}.chain -> 0 ->> 'url', '')",
}


def create_index(connection: Connection) -> None:
    searched = SEARCHED[connection.dialect.name].format
    if connection.dialect.name == "postgresql":
        try:
            with connection.begin_nested():
                connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS pg_trgm")
                connection.exec_driver_sql(
                    f"CREATE INDEX {INDEX} ON captures USING gin (({searched('captures')}) gin_trgm_ops)"
                )
        except (DBAPIError, SitesiftError) as error:
            logger.warning("without the extension pg_trgm, the console searches slowly: %s", error)
        return
    add = f"INSERT INTO {INDEX} (rowid, words) SELECT new.id, {searched('new')}"
    drop = f"INSERT INTO {INDEX} ({INDEX}, rowid, words) SELECT 'delete', old.id, {searched('old')}"
    for statement in (
        f"CREATE VIRTUAL TABLE {INDEX} USING fts5(words, content='', tokenize=trigram, detail=none)",
        f"{add} FROM captures AS new",
        f"CREATE TRIGGER capture_added AFTER INSERT ON captures BEGIN {add}; END",
        f"CREATE TRIGGER capture_dropped AFTER DELETE ON captures BEGIN {drop}; END",
        f"CREATE TRIGGER capture_changed AFTER UPDATE OF final_url, title, chain ON captures "
        f"BEGIN {drop}; {add}; END",
    ):
        connection.exec_driver_sql(statement)


def candidates(connection: Connection, words: str) -> Select[int] | None:
    """The ids of all the captures that hold these words, and of a few more. None if the index cannot help."""
    if connection.dialect.name == "postgresql":
        # pg_trgm knows only what the database's locale takes for letters and digits.
        helps = text(f"SELECT to_regclass('{INDEX}') IS NOT NULL AND :words ~ '[[:alnum:]]{{3}}'")
        if not connection.scalar(helps, {"words": words}):
            return None
        searched = literal_column(f"({SEARCHED['postgresql'].format('captures')})", Text)
        return select(captures.c.id).where(contains(searched, words))
    if len(words) < 3:
        return None
    starts = range(len(words) - 2)[:: len(words) // MAX_TRIGRAMS + 1]
    query = " ".join('"{}"'.format(words[start : start + 3].replace('"', '""')) for start in starts)
    index = table(INDEX, column("rowid", captures.c.id.type), column(INDEX))
    return select(index.c.rowid).where(index.c[INDEX].match(query))


def contains(searched: ColumnElement[str], words: str) -> ColumnElement[bool]:
    """In any case. SQLite, and PostgreSQL in the C locale, know the cases of ASCII letters only."""
    cases = () if words.isascii() else (str.lower, str.upper, str.title, str.capitalize)
    forms = dict.fromkeys([words, *(case(words) for case in cases)])
    return or_(*(searched.icontains(form, autoescape=True) for form in forms))
