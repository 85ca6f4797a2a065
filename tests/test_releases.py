"""What each release left in tests/releases opens whole, on SQLite and once copied to PostgreSQL."""

import json
import tarfile
from zipfile import ZipFile

import pytest
from commands import command
from queueing import Queue
from release import ANSWERS, RELEASES

from sitesift.db.captures import read_capture
from sitesift.db.engine import open_database
from sitesift.models.analyser import Analyser
from sitesift.models.modelfile import read_model, version_of
from sitesift.models.pretrained import Pretrained
from sitesift.records import Label
from sitesift.settings import Settings, load_settings
from sitesift.workers.versions import Versions


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def release(request, home):
    with tarfile.open(request.param) as archive:
        archive.extractall(home)
    return home


def printed(*arguments):
    result = command(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def rows_in(jsonl, columns):
    rows = map(json.loads, jsonl.splitlines())
    return sorted(json.dumps([row[name] for name in columns], sort_keys=True) for row in rows)


def test_nothing_is_lost(release, database, tmp_path):
    printed("db", "copy" if database == "postgresql" else "migrate")

    views = {path.stem: path.read_text() for path in release.glob("*.jsonl")}
    assert {"labelled_sites", "findings", "model_history"} <= views.keys()
    for view, kept in views.items():
        columns = json.loads(kept.partition("\n")[0] or "{}")  # A later release may add more.
        now = printed("sql", f"SELECT * FROM {view}", "--format=jsonl")
        assert rows_in(now, columns) == rows_in(kept, columns), view
    for name, arguments in ANSWERS.items():
        assert printed(*arguments.split()) == (release / name).read_text(), arguments

    printed("export", "evidence", "http://ad-in-picture.example/", "-o", tmp_path / "evidence.zip")
    with ZipFile(tmp_path / "evidence.zip") as now, ZipFile(release / "evidence.zip") as kept:
        assert all(now.read(name) == kept.read(name) for name in ("screenshot.jpg", "page.html.txt"))

    queue = Queue(open_database(load_settings()))
    versions = Versions(queue.engine)
    assert version_of(versions.load(versions.active())) == version_of(
        read_model(release / "model.safetensors")
    )
    assert [job.url for job in queue.claim(9)] == ["http://waiting.example/"]
    queue.engine.dispose()


def test_its_model_judges_as_it_did(release):
    model, queue = read_model(release / "model.safetensors"), Queue(open_database(load_settings()))
    then = queue.sql(f"""
        SELECT capture_id, h.state, model_label, json_array_length(h.findings), h.scores ->> '$.html.normal'
        FROM verdict_history h JOIN verdicts ON id = verdict_id WHERE h.model = '{version_of(model)}'""")
    assert {label for _, _, label, *_ in then} == {None, *Label}

    analyser = Analyser(model, Pretrained.load(Settings(device="cpu"), 1))
    now = analyser.judge([queue.do(read_capture, capture) for capture, *_ in then])
    queue.engine.dispose()
    for verdict, (_, *kept) in zip(now, then, strict=True):
        normal = (verdict.scores.get("html") or {}).get("normal")
        assert [verdict.state, verdict.label, len(verdict.findings), normal] == pytest.approx(kept, abs=0.05)
