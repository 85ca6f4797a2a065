"""Model files, their versions in the database, and the refresh of verdicts when the active one changes."""

import pickle
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from queueing import DEAD, NORMAL, PAGE
from safetensors.numpy import save
from teaching import school_fixture  # noqa: F401

from sitesift.db import captures, shelf
from sitesift.db.retry import Selection, retry
from sitesift.db.tallies import Stage
from sitesift.errors import SitesiftError
from sitesift.models.model import STARTER
from sitesift.models.modelfile import from_bytes, read_model, to_bytes, version_of
from sitesift.models.pretrained import Pretrained
from sitesift.models.recipes.base import ModelFile
from sitesift.records import Box, OcrLine, State, Verdict
from sitesift.workers.active import ActiveAnalyser
from sitesift.workers.learn import Learning
from sitesift.workers.shift import Shift
from sitesift.workers.versions import Versions

on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
SMALL = ModelFile("default", {"numbers": np.arange(6.0).reshape(2, 3).T}, {"known": {"casino": "gambling"}})


@pytest.fixture
def take_in(school, tmp_path):
    def take_in(model):
        (tmp_path / "model").write_bytes(model if isinstance(model, bytes) else to_bytes(model))
        return school.versions.take_in(tmp_path / "model", school.settings)

    return take_in


def test_the_starter_keeps_its_file_and_its_version():
    assert to_bytes(read_model()) == STARTER.read_bytes()
    assert version_of(read_model()) == "starter-af1451b6"


@settings(derandomize=True, deadline=None)
@given(st.integers(0, len(to_bytes(SMALL))), st.binary(max_size=3), st.integers(0, 3))
def test_a_damaged_file_is_read_or_refused_by_name(place, garbage, lost):
    content = to_bytes(SMALL)
    try:
        assert isinstance(from_bytes(content[:place] + garbage + content[place + lost :], "it"), ModelFile)
    except SitesiftError as error:
        assert "it" in str(error).replace(":", " ").split()


def test_a_file_is_stored_in_parts_and_comes_back_whole(school, take_in, monkeypatch):
    monkeypatch.setattr(shelf, "PART_BYTES", 50)
    version = take_in(SMALL)
    assert take_in(SMALL) == version == version_of(SMALL)
    assert school.versions.load(version).arrays["numbers"].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert school.versions.active() == school.versions.starter


@on_sqlite
@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (pickle.dumps(print), "cannot read the model"),
        (save({"weights": np.ones(3)}), "not a model file"),
        (replace(SMALL, recipe="../os"), "no recipe"),
        (replace(SMALL, facts={}), "cannot be used"),
        (replace(SMALL, facts={"known": {"Bakery": "no such label"}}), "cannot be used"),
        (replace(SMALL, facts={"known": {}, "origin": 3}), "cannot be used"),
    ],
    ids=range(6),
)
def test_a_model_that_would_fail_is_refused_at_import(school, take_in, model, fault):
    with pytest.raises(SitesiftError, match=fault):
        take_in(model)
    assert len(school.versions.history()) == 1


def test_a_running_analyser_follows_promotions_and_rollbacks(school, take_in):
    school.crawl("casino", 1)
    first, second = take_in(SMALL), take_in(replace(SMALL, facts={"known": {"casino": "porn"}}))
    steps = [
        (lambda: school.versions.promote(first), "gambling", first),
        (lambda: school.versions.promote(second), "porn", second),
        (school.versions.roll_back, "gambling", first),
        (school.versions.roll_back, "normal", school.versions.starter),
    ]
    for step, label, version in steps:
        step()
        assert school.sql("SELECT priority, stage FROM jobs") == [(-101, "analyse")]
        school.analyse()
        assert school.sql("SELECT label, model FROM labelled_sites") == [(label, version)]
        assert school.sql("SELECT version FROM model_history WHERE is_active") == [(version,)]
        assert school.sql("SELECT * FROM queue_status") == [("list", 0, 0, 1)]
    with pytest.raises(SitesiftError, match="nothing to roll back"):
        school.versions.roll_back()


@on_sqlite
def test_a_new_release_brings_its_starter_unless_another_model_was_promoted(school, take_in, monkeypatch):
    version = take_in(SMALL)
    school.versions.promote(version)
    school.versions.promote(school.versions.starter)
    monkeypatch.setattr("sitesift.workers.versions.version_of", lambda _: "starter-newer")
    upgraded = Versions(school.engine)
    assert school.sql("SELECT version FROM model_history WHERE is_active") == [("starter-newer",)]
    upgraded.roll_back()
    assert Versions(school.engine).active() == version


@on_sqlite
def test_the_model_setting_holds_an_analyser_to_its_file(school, take_in):
    school.versions.promote(take_in(SMALL))
    school.analyser = ActiveAnalyser(
        school.engine,
        school.settings.model_copy(update={"model": STARTER}),
        Pretrained.load(school.settings, 1),
    )
    school.crawl("casino", 1)
    assert school.sql("SELECT label, model FROM labelled_sites") == [("normal", school.versions.starter)]


@on_sqlite
def test_the_learn_role_queues_a_refresh_that_a_dead_process_owed(school, take_in):
    school.crawl("casino", 1)
    school.do(shelf.promote, take_in(SMALL), school.versions.starter)
    with Shift(school.engine, "learn", None) as shift:
        Learning(shift, school.settings).step()
    school.analyse()
    assert school.sql("SELECT label FROM labelled_sites") == [("gambling",)]


def test_a_refresh_has_what_ocr_read_and_leaves_the_page_as_old_as_it_was(school, take_in, monkeypatch):
    school.stop_the_clock(monkeypatch)
    in_picture, on_screen = (OcrLine(Box(1, 2, 3, 4), text, 0.5) for text in ("banner", "screen"))
    read = replace(NORMAL, ocr=(in_picture,), screen_lines=(on_screen,), model=school.versions.starter)
    school.scan("https://a.example/", read)
    school.now += 8 * 86400
    school.versions.promote(take_in(SMALL))
    (job,) = school.claim(stage=Stage.ANALYSE)
    (capture,) = school.do(captures.load_visits, job).values()
    assert (capture.picture_lines, capture.screen_lines) == ((in_picture,), (on_screen,))
    school.finish(job)
    assert school.add("https://a.example/") == [None]


@pytest.mark.parametrize("asked_by", ["queue", "retry"])
def test_a_refresh_gives_way_to_a_visit(school, take_in, asked_by):
    school.scan(
        "https://a.example/", Verdict(State.CHALLENGE, ("a check",), model=school.versions.starter), PAGE
    )
    school.versions.promote(take_in(SMALL))
    (refresh,) = school.claim(stage=Stage.ANALYSE)
    assert school.add("https://a.example/")[0].startswith("already scanned")
    if asked_by == "queue":
        assert school.add("https://a.example/", max_age=timedelta(0)) == [None]
    else:
        school.do(retry, Selection([State.CHALLENGE]), 0)
    assert school.finish(refresh) == 0
    assert school.sql("SELECT * FROM queue_status") == [("list", 1, 0, 1)]
    school.store(*school.claim(), DEAD)
    assert school.sql("SELECT state FROM labelled_sites") == [("dns_error",)]


@on_sqlite
def test_a_refresh_that_fails_or_is_overtaken_changes_nothing(school, take_in):
    old = replace(NORMAL, model=school.versions.starter)
    for url in ("https://a.example/", "https://b.example/"):
        school.scan(url, old, archive="first")
    school.versions.promote(take_in(SMALL))
    overtaken, failed = school.claim(2, Stage.ANALYSE)
    school.scan(overtaken.url, old, archive="second")
    school.finish(overtaken)
    school.finish(failed, Verdict(State.CRASHED, ("set aside",)))
    assert school.sql("SELECT state, archive FROM labelled_sites ORDER BY url") == [
        ("ok", "second"),
        ("ok", "first"),
    ]
