"""The views are as docs/sql.md says, and the same on both databases."""

import json
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from queueing import DEAD, GAMBLING, NORMAL, PAGE, Queue
from sqlalchemy import inspect

from sitesift.cli.output import print_rows
from sitesift.db.engine import open_database
from sitesift.db.frontier import Lead, record_leads
from sitesift.db.labels import Given, store_labels
from sitesift.db.query import run_query
from sitesift.db.shelf import register_model
from sitesift.db.trainings import begin_training, end_training
from sitesift.db.transactions import moment
from sitesift.records import Finding, Hop, Label, Origin, PseudoLabel
from sitesift.settings import load_settings

DOC = (Path(__file__).parents[1] / "docs/sql.md").read_text()
ORDER = {"verdict_history": "verdict_id", "visits": "profile"}


def documented_columns():
    views = {}
    for view, section in re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", DOC, re.DOTALL | re.MULTILINE):
        inherited = re.search(r"The columns of `(\w+)`", section)
        own = re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)
        views[view] = [name for name in (views[inherited[1]] if inherited else []) if name not in own] + own
    return views


@pytest.fixture(scope="module")
def engines(new_postgresql_database, tmp_path_factory):
    """SQLite and PostgreSQL, with the same history."""
    addresses = (f"sqlite:///{tmp_path_factory.mktemp('views')}/views.db", new_postgresql_database())
    engines = [open_database(load_settings(database_url=url)) for url in addresses]
    scores = {"html": {"normal": 1e-07, "gambling": 1.0, "porn": 0.0}, "ocr": None}
    finding = Finding("hidden_link", Label.GAMBLING, "赌场", "https://casino.example/", "off-screen")
    page = replace(PAGE, status=200, ip="192.0.2.1", chain=(Hop("https://casino.example/", 200),))
    for queue in map(Queue, engines):
        with pytest.MonkeyPatch.context() as patch:
            queue.stop_the_clock(patch)
            queue.do(register_model, "v1", "default")
            queue.scan("https://casino.example/", NORMAL)
            queue.now += 8 * 86400
            queue.scan("https://casino.example/", replace(GAMBLING, scores=scores, model="v1"), page)
            queue.scan("https://school.example/", replace(NORMAL, findings=(finding,), needs_review=True))
            queue.scan("https://gone.example/", capture=DEAD)
            queue.scan_profiles("https://shop.example/", pages=(PAGE, page, DEAD))
            farm = SimpleNamespace(site_id=1, scanned_at=queue.do(moment))
            queue.do(
                record_leads, farm, 1, [Lead("https://b.example/", "b.example", "link", "B", "followed")]
            )
            queue.add("https://waiting.example/")
            ((casino,),) = queue.sql("SELECT site_id FROM verdict_history WHERE model = 'v1'")
            queue.do(store_labels, [Given(casino, Label.ATTRACTION, "mirrors")], Origin.IMPORT, "labels.csv")
            guess = PseudoLabel(casino, 1, Label.GAMBLING, {"html": (Label.GAMBLING, 0.95), "ocr": None})
            training = begin_training(queue.engine, uses_crawl=True)
            queue.do(end_training, training, [guess], version="v1", decision="refused", figures={"bad": 3})
    yield engines
    for engine in engines:
        engine.dispose()


def test_the_views_have_the_documented_columns(engines):
    for found in map(inspect, engines):
        actual = {view: [c["name"] for c in found.get_columns(view)] for view in found.get_view_names()}
        assert actual == documented_columns()


@pytest.mark.parametrize(
    "query", [f"SELECT * FROM {v} ORDER BY {ORDER.get(v, 1)}" for v in documented_columns()]
)
def test_both_databases_print_the_same(engines, query, capsys):
    for style in ("jsonl", "csv", "table"):
        printed = []
        for engine in engines:
            with run_query(engine, query) as (columns, rows):
                print_rows(style, columns, rows)
            printed.append(capsys.readouterr().out)
        assert printed[0] == printed[1] != ""


def test_values_keep_their_types_through_the_command(engines, sitesift, monkeypatch):
    monkeypatch.setenv("SITESIFT_DATABASE_URL", str(engines[0].url))
    query = "SELECT label, confidence, tampered, cloaked, scanned_at, reasons FROM tampered_sites"
    result = sitesift("sql", "--format=jsonl", query)
    assert json.loads(result.stdout) == {
        "label": "normal",
        "confidence": 0.9,
        "tampered": True,
        "cloaked": None,
        "scanned_at": "2027-01-23T08:00:00Z",
        "reasons": ["nothing found"],
    }


def test_findings_and_counts(engines):
    for queue in map(Queue, engines):
        found = queue.sql("SELECT host, label, text, hidden FROM findings")
        assert found == [("school.example", "gambling", "赌场", "off-screen")]
        assert queue.sql("SELECT * FROM queue_status") == [("list", 1, 0, 4)]
