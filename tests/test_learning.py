"""Training, the gate and the learn role, with a stand-in for the models."""

import os
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from queueing import DEAD, PAGE
from teaching import prose, school_fixture  # noqa: F401

from sitesift.db.captures import store_capture
from sitesift.db.tallies import Stage
from sitesift.db.trainings import MAX_ATTEMPTS, TrainerAtWork, sole_trainer
from sitesift.errors import SitesiftError
from sitesift.records import Document, Label, Origin
from sitesift.workers.assessing import assess
from sitesift.workers.labelling import Labeller, wish_for
from sitesift.workers.learn import Learning, learning_is_due
from sitesift.workers.material import Crawl
from sitesift.workers.shift import Shift

on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def taught(lesson):
    return {sample.capture.final_url for sample in (*lesson.labelled, *lesson.unlabelled)}


def test_a_better_model_is_promoted_and_judges_the_stored_pages_again(school):
    school.label_some()
    (unlabelled,) = school.crawl("casino", 1)
    version, ruling, _ = school.train(rounds=1)
    assert (ruling.decision, ruling.figures["new"]["macro_f1"], ruling.figures["bad"]) == ("promoted", 1, 3)
    history = school.sql("SELECT version, is_active, parent, decision, figures FROM model_history")
    starter = school.versions.starter
    assert history == [
        (starter, False, None, None, None),
        (version, True, starter, "promoted", ruling.figures),
    ]
    votes = {"html": {"label": "gambling", "confidence": 0.5}, "image": None}
    assert school.sql("SELECT * FROM pseudo_labelled_sites") == [(unlabelled, version, 1, "gambling", votes)]

    school.analyse()
    now = "SELECT label, label_origin, model, count(*) FROM labelled_sites GROUP BY 1, 2, 3 ORDER BY 1, 2"
    assert school.sql(now) == [
        ("gambling", "import", version, 10),
        ("gambling", "model", version, 1),
        ("normal", "import", version, 10),
    ]
    assert school.train()[1].reason.startswith(f"no better than {version}")
    assert school.versions.active() == version


@on_sqlite
def test_a_model_with_more_false_alarms_is_refused_however_good(school):
    school.crawl("casino", 20, Label.GAMBLING)
    school.crawl("bakery", 20, Label.NORMAL)
    school.crawl("news", 20, Label.NORMAL)
    school.recipe.corrupt = {"news": "gambling"}
    ruling = school.train().ruling
    assert ruling.figures["new"]["macro_f1"] > ruling.figures["active"]["macro_f1"]
    assert (ruling.decision, school.versions.active()) == ("refused", school.versions.starter)
    assert school.sql("SELECT id FROM jobs") == []


@on_sqlite
def test_without_a_frozen_set_nothing_is_promoted(school):
    school.crawl("bakery", 10, Label.NORMAL)
    school.crawl("casino", 10, Label.GAMBLING, text=prose("one template"))
    assert school.train().ruling.decision == "undecided"
    assert school.versions.active() == school.versions.starter


@on_sqlite
def test_the_frozen_set_only_grows_and_no_training_sees_its_mirrors(school):
    school.label_some()
    school.train()
    first = school.frozen()
    mirrors = school.crawl("casino", 1, text=prose(min(first)))
    mirrors += school.crawl("casino", 1, Label.GAMBLING, text=prose(max(first)))
    pool = school.crawl("casino", 3)
    school.label_some()
    school.train(rounds=1, seed=7)
    assert first < school.frozen()
    assert set(pool) < taught(school.recipe.lessons[-1])
    for lesson in school.recipe.lessons:
        assert not taught(lesson) & {*school.frozen(), *mirrors}


@on_sqlite
def test_evaluation_leaves_out_all_that_the_model_learnt_from(school):
    school.label_some()
    (guessed,) = school.crawl("casino", 1)
    model = school.versions.load(school.train(rounds=1).version)
    list(Labeller(school.engine, Origin.PERSON, "test").grant([wish_for(guessed, Label.GAMBLING)]))
    school.crawl(
        "bakery", 1, Label.NORMAL, text=school.recipe.lessons[0].labelled[0].capture.document.visible_text
    )
    school.crawl("casino", 2, Label.PORN)
    school.crawl("casino", 5)
    assessment, _ = assess(
        school.engine, model, Crawl(school.engine, lambda *_: None), school.settings, lambda *_: None
    )
    scores = {row.name: (row.pages, row.figures[2].value) for row in assessment.scores}
    overall = (8, pytest.approx(2 / 3))
    assert scores == {
        assessment.version: overall,
        "html": overall,
        "normal": (3, 1),
        "gambling": (3, 1),
        "porn": (2, 0),
    }


def test_too_few_labels_says_how_many_more_and_that_many_will_do(school):
    school.crawl("bakery", 10, Label.NORMAL)
    school.crawl("casino", 2, Label.GAMBLING)
    school.scan("https://gone.example/", capture=DEAD)
    wishes = [wish_for(url, Label.GAMBLING) for url in ("gone.example", "unseen.example")]
    list(Labeller(school.engine, Origin.PERSON, "test", queue=False).grant(wishes))
    with pytest.raises(SitesiftError, match=r"it needs 4 more gambling$"):
        school.train()
    assert school.said[0].startswith("2 labels have no usable page yet")
    school.crawl("casino", 4, Label.GAMBLING)
    assert school.train().pages == 7 + 5


@on_sqlite
def test_the_pool_is_a_seeded_sample(school):
    school.label_some()
    school.crawl("news", 30)
    for seed in (0, 0, 1):
        school.train(rounds=1, pool=5, seed=seed)
    pools = [{sample.id for sample in lesson.unlabelled} for lesson in school.recipe.lessons]
    assert pools[0] == pools[1] != pools[2]
    assert len(pools[0]) == 5


@on_sqlite
def test_a_promotion_by_hand_during_a_training_stands(school):
    school.label_some()
    school.recipe.corrupt = {"casino": "normal"}
    other = school.train().version
    school.recipe.corrupt, school.recipe.meanwhile = {}, lambda: school.versions.promote(other)
    assert (school.train().ruling.decision, school.versions.active()) == ("undecided", other)


KILLED = """
import os, pytest, teaching
from sitesift.db import shelf
from sitesift.db.engine import open_database
from sitesift.db.trainings import sole_trainer
from sitesift.settings import load_settings
school = teaching.School(open_database(load_settings()), teaching.stand_in(pytest.MonkeyPatch()))
promote = shelf.promote
shelf.promote = lambda *arguments: (promote(*arguments), os.kill(os.getpid(), 9))
with sole_trainer(school.engine):
    school.train(rounds=1)
"""


def test_a_trainer_killed_at_the_last_moment_leaves_nothing_behind(school):
    school.label_some()
    school.crawl("casino", 2)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}
    assert subprocess.run([sys.executable, "-c", KILLED], env=environment).returncode == -signal.SIGKILL
    assert school.sql("SELECT version, is_active FROM model_history") == [(school.versions.starter, True)]
    assert school.sql("SELECT * FROM pseudo_labelled_sites") == []
    with sole_trainer(school.engine):
        assert school.train().ruling.decision == "promoted"


def test_the_learn_role_trains_once_for_each_lot_of_new_pages(school):
    settings = school.settings.model_copy(update={"learn_after": 25})
    with Shift(school.engine, "learn", None) as shift:
        step = Learning(shift, settings).step
        school.crawl("casino", 25)
        assert not school.do(learning_is_due, 25)
        school.label_some()
        with sole_trainer(school.engine):
            assert step() == 0
            with pytest.raises(TrainerAtWork), sole_trainer(school.engine):
                pass
        assert (step(), step()) == (14 + 25, 0)
        assert shift.note.endswith(f"{school.versions.active()} promoted")
        school.crawl("news", 24)
        assert not school.do(learning_is_due, 25)
        school.crawl("news", 1)
        assert step() > 0
    with pytest.raises(SitesiftError, match="its file is not kept"):
        school.versions.promote(school.versions.history()[-1]["version"])


def test_the_learn_role_tries_a_broken_training_again_but_not_without_end(school):
    def crash():
        raise MemoryError

    settings = school.settings.model_copy(update={"learn_after": 20})
    school.label_some()
    school.recipe.meanwhile = crash
    with Shift(school.engine, "learn", None) as shift:
        step = Learning(shift, settings).step
        for _ in range(MAX_ATTEMPTS):
            with pytest.raises(MemoryError):
                step()
        assert step() == 0


@on_sqlite
def test_the_learn_role_says_once_that_labels_are_lacking(school):
    school.crawl("bakery", 20, Label.NORMAL)
    with Shift(school.engine, "learn", None) as shift:
        assert Learning(shift, school.settings.model_copy(update={"learn_after": 20})).step() == 0
        assert shift.note.endswith("more gambling")
    assert not school.do(learning_is_due, 20)


def test_the_casino_behind_a_hijacked_site_is_not_learnt_as_normal(school):
    school.label_some()
    casino = replace(PAGE, document=Document("casino"), screenshot=b"")
    for url, label in (("https://school.example/", Label.NORMAL), ("https://door.example/", Label.GAMBLING)):
        school.add(url)
        (job,) = school.claim(1, Stage.CAPTURE)
        school.do(store_capture, job, replace(casino, final_url=f"https://to-{label}.example/"), "direct")
        school.analyse()
        list(Labeller(school.engine, Origin.PERSON, "test").grant([wish_for(url, label)]))
    material = Crawl(school.engine, lambda *_: None)
    assert Counter(page.label for page in material.pages) == {Label.NORMAL: 10, Label.GAMBLING: 11}
    assert material.notes == ["Left out, as labelled normal but leading to another site: 1"]
