"""Finds captures by any part of their addresses or title: FTS5 on SQLite, pg_trgm on PostgreSQL.

The index is on captures and not on sites, so that queueing does not pay for it.
"""

import logging

from sqlalchemy import (
    ColumnElement,
    Connection,
    Text,
    column,
    func,
    literal_column,
    or_,
    select,
    table,
    text,
)
from sqlalchemy.exc import DBAPIError

from sitesift.db.cards import Index, index_of
from sitesift.db.tables import captures
from sitesift.errors import SitesiftError

logger = logging.getLogger(__name__)

INDEX = "captures_by_trigram"
MAX_TRIGRAMS, MAX_PARTS = 24, 8
COMMON = 3000
"""Words that so many captures hold are soon found without the index."""
NEARBY, COMMON_NEARBY = 500, 10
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


def candidates(connection: Connection, words: str, start: int) -> Index | None:
    """All the captures that hold these words, and a few more. None if the index cannot help."""
    if connection.dialect.name == "postgresql":
        return _fetched_at_once(connection, words, start)
    if len(words) < 3:
        return None
    # Each trigram of a common word costs milliseconds, so a long text is sampled.
    starts = {*range(0, len(words) - 2, min(len(words) // 4 + 1, 4)), len(words) - 3}
    chosen = [words[at : at + 3].replace('"', '""') for at in sorted(starts)[:MAX_TRIGRAMS]]
    index = table(INDEX, column("rowid", captures.c.id.type), column(INDEX))
    query = " ".join(f'"{trigram}"' for trigram in chosen)
    return index_of(connection, select(index.c.rowid).where(index.c[INDEX].match(query)))


def _fetched_at_once(connection: Connection, words: str, start: int) -> Index | None:
    """This index gives no order. Asked for one, the planner may walk a million rows in hope of a match."""
    # pg_trgm knows only what the database's locale takes for letters and digits, and not the order of words.
    known = text(
        "SELECT DISTINCT found[1] FROM regexp_matches(:words, '[[:alnum:]]{3,}', 'g') AS found "
        f"WHERE to_regclass('{INDEX}') IS NOT NULL"
    )
    parts = sorted(connection.scalars(known, {"words": words}), key=len)[-MAX_PARTS:]
    if not parts:
        return None
    searched = literal_column(f"({SEARCHED['postgresql'].format('captures')})", Text)
    matches = select(captures.c.id).where(*(contains(searched, part) for part in parts))
    nearby = matches.where(captures.c.id.between(start - NEARBY, start)).subquery()
    if connection.execute(select(func.count()).select_from(nearby)).scalar_one() >= COMMON_NEARBY:
        return None  # Spares each request of a long search the cost of learning this from the index.
    with connection.begin_nested() as savepoint:
        connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
        ids = sorted(connection.scalars(matches.limit(COMMON)), reverse=True)
        savepoint.rollback()
    if len(ids) == COMMON:
        return None
    return lambda before, limit: [each for each in ids if each < before][:limit]


def contains(searched: ColumnElement[str], words: str) -> ColumnElement[bool]:
    """In any case. SQLite, and PostgreSQL in the C locale, know the cases of ASCII letters only."""
    cases = () if words.isascii() else (str.lower, str.upper, str.title, str.capitalize)
    forms = dict.fromkeys([words, *(case(words) for case in cases)])
    return or_(*(searched.icontains(form, autoescape=True) for form in forms))
