"""`sitesift sql` runs any one query as written, and changes nothing."""

import tempfile
from pathlib import Path

import pytest
from commands import command
from queueing import queue_fixture, urls  # noqa: F401

from sitesift.errors import SitesiftError

READS = {
    "SELECT count(*) FROM labelled_sites WHERE url LIKE '%example%'": 1,
    "SELECT '100% %s %(x)s :name ? $1 $$'": "100% %s %(x)s :name ? $1 $$",
    "SELECT 'a;b';": "a;b",
    r"SELECT ';' WHERE 'a_' LIKE 'a\_' ESCAPE '\' AND ';' = ';'": ";",
    "-- it's first; really\nSELECT /* ; */ 7; -- last": 7,
    "SELECT reasons ->> 0 FROM labelled_sites": "nothing found",
    "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 9) SELECT max(i) FROM n": 9,
    "SELECT '赌场'": "赌场",
}
OWN_READS = {
    "sqlite": {
        "SELECT value FROM labelled_sites, json_each(reasons)": "nothing found",
        "SELECT name FROM pragma_table_info('findings') LIMIT 1": "url",
    },
    "postgresql": {
        "SELECT jsonb_array_elements_text(reasons) FROM labelled_sites": "nothing found",
        "SELECT reasons ? 'nothing found' FROM labelled_sites": True,
        "SHOW timezone": "UTC",
    },
}
WRITES = ["DELETE FROM verdicts", "DELETE FROM verdicts RETURNING id", "DROP VIEW findings", "ANALYZE"]
WRITES += ["CREATE TABLE t (x int)", "CREATE TEMP TABLE t (x int)"]
OWN_WRITES = {
    "sqlite": ["ATTACH '{file}' AS other", "VACUUM INTO '{file}'", "PRAGMA journal_mode=DELETE"],
    "postgresql": [
        "COPY (SELECT 1) TO '{file}'",
        "SELECT lo_export(lo_from_bytea(0, 'x'), '{file}')",
        "WITH gone AS (DELETE FROM verdicts RETURNING id) SELECT * FROM gone",
        "EXPLAIN ANALYZE DELETE FROM verdicts",
        "SELECT nextval('sites_id_seq')",
    ],
}


def test_queries_run_as_written(queue, database):
    queue.scan(*urls(1))
    for query, value in (READS | OWN_READS[database]).items():
        assert queue.sql(query) == [(value,)], query
    explain = "EXPLAIN QUERY PLAN" if database == "sqlite" else "EXPLAIN"
    assert "sites" in str(queue.sql(f"{explain} SELECT * FROM sites"))


def test_nothing_is_written(queue, database):
    queue.scan(*urls(1))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)  # The server runs as another user.
        for query in WRITES + OWN_WRITES[database]:
            with pytest.raises(SitesiftError, match=r"can only read|data-modifying"):
                queue.sql(query.format(file=folder / "made"))
        assert list(folder.iterdir()) == []
    assert queue.sql("SELECT count(*) FROM labelled_sites") == [(1,)]
    assert queue.add("https://still.example/") == [None]


def test_exactly_one_statement(queue):
    for query in ["", "-- nothing", "SELECT 1; SELECT 2", r"SELECT '\'; COMMIT; DELETE FROM verdicts; --'"]:
        with pytest.raises(SitesiftError, match="exactly one"):
            queue.sql(query)


def test_a_mistake_gives_one_line(database):
    result = command("sql", "SELECT authorized FROM labelled_sites")
    (message,) = result.stderr.splitlines()
    assert message.startswith("Error: the query failed: ")
    assert "authorized" in message
    assert (result.exit_code, result.stdout) == (1, "")
