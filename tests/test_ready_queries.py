"""The queries of docs/queries.md find what they say, on SQLite and as an analyst on PostgreSQL."""

import re
from pathlib import Path

import pytest
from history import write_history
from queueing import Queue

from sitesift.db import analysts
from sitesift.db.engine import open_database
from sitesift.settings import load_settings

DOC = (Path(__file__).parents[1] / "docs/queries.md").read_text()
QUERIES = dict(re.findall(r"^### ([^\n]+).*?```sql\n(.*?)```", DOC, re.DOTALL | re.MULTILINE))
FIRST_COLUMNS = {
    "Hosts to block": ["banner.example", "casino.example", "mirror.example"],
    "Bad pages on hosts that also have normal ones": ["https://school.example/slot/"],
    "Blocks to reconsider": ["https://gone.example/"],
    "URLs that were normal and no longer are": ["https://casino.example/"],
    "Bad sites whose HTML looks harmless": ["https://banner.example/"],
    "Owners to notify": ["school.example"],
    "Spam targets that have no result yet": ["https://new.example/"],
    "Verdicts by day": ["2027-01-15", "2027-01-29"],
}


@pytest.fixture(scope="module")
def readers(new_postgresql_database, tmp_path_factory):
    urls = (f"sqlite:///{tmp_path_factory.mktemp('queries')}/queries.db", new_postgresql_database())
    embedded, owner = (write_history(open_database(load_settings(database_url=url))) for url in urls)
    analyst = Queue(open_database(load_settings(database_url=analysts.add(owner.engine, "querier"))))
    yield embedded, analyst
    for queue in (embedded, owner, analyst):
        queue.engine.dispose()


def test_every_query_is_run():
    assert len(QUERIES) == DOC.count("```sql")


@pytest.mark.parametrize("title", QUERIES)
def test_both_databases_give_the_same_rows(readers, title):
    embedded, analyst = readers
    assert embedded.sql(QUERIES[title]) == analyst.sql(QUERIES[title]) != []


@pytest.mark.parametrize("title", FIRST_COLUMNS)
def test_a_query_finds_what_it_says(readers, title):
    assert [row[0] for row in readers[0].sql(QUERIES[title])] == FIRST_COLUMNS[title]
