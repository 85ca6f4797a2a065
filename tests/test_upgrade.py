"""A database written with the first released schema opens whole."""

import zlib

from alembic import command
from alembic.config import Config
from queueing import GAMBLING, Queue
from sqlalchemy import inspect, text

from sitesift.db.captures import read_capture
from sitesift.db.engine import engine_for, open_database
from sitesift.db.schema import MIGRATIONS
from sitesift.db.tallies import Stage
from sitesift.records import Label, Origin
from sitesift.settings import load_settings
from sitesift.workers.labelling import Labeller, wish_for

RELEASED_ROWS = """
    INSERT INTO blobs VALUES (:hash, :document);
    INSERT INTO models VALUES ('starter-old', 'starter', '2027-01-01 00:00:00.000000');
    INSERT INTO sites (url_hash, url, host) VALUES (:hash, 'https://a.example/', 'a.example');
    INSERT INTO captures (site_id, archive, list, route, scanned_at, final_url, state, notes, chain, passing,
            title, document, screenshot)
        VALUES (1, '', 'list', '', '2027-01-01 00:00:00.000000', 'https://a.example/', 'ok', '[]', '[]',
            false, 'School', :hash, :hash);
    INSERT INTO verdicts (site_id, capture_id, is_current, judged_at, state, label, confidence, needs_review,
            tampered, scores, reasons, findings, ocr, model)
        VALUES (1, 1, true, '2027-01-01 00:00:00.000000', 'ok', 'normal', 0.9, true, true, '{}', '["why"]',
            '[{"kind": "hidden_link"}]', '[{"box": [1, 2, 3, 4], "text": "read", "confidence": 1}]',
            'starter-old');
    INSERT INTO jobs (site_id, archive, bare, list, priority, stage, booked, due_at)
        VALUES (1, '', false, 'list', 0, 'capture', false, 0);
    INSERT INTO tallies VALUES ('list', 'done', 'normal', 0, 1), ('list', 'capture', '', 0, 1)"""
URL_HASH = bytes.fromhex("6b6c70ad956a4f1f4873497f2c5e20ff")


def test_a_released_database_keeps_its_rows_and_takes_labels(database, home):
    home.mkdir()
    old = Queue(engine_for(load_settings()))
    with old.engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0002")
        for statement in RELEASED_ROWS.split(";"):
            connection.execute(text(statement), {"hash": URL_HASH, "document": zlib.compress(b"{}")})
    before = {view: old.sql(f"SELECT * FROM {view}") for view in inspect(old.engine).get_view_names()}
    old.engine.dispose()

    new = Queue(open_database(load_settings()))
    for view, (row,) in before.items():
        assert [now[: len(row)] for now in new.sql(f"SELECT * FROM {view}")] == [row]
    assert [line.text for line in new.do(read_capture, 1).picture_lines] == ["read"]
    list(Labeller(new.engine, Origin.PERSON, "test").grant([wish_for("a.example", Label.PORN)]))
    new.store(*new.claim())
    new.finish(*new.claim(stage=Stage.ANALYSE), GAMBLING)
    history = new.sql("SELECT label, model_label FROM verdict_history ORDER BY verdict_id")
    assert history == [("porn", "normal"), ("porn", "gambling")]
    new.engine.dispose()
