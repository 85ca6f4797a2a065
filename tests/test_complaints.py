"""The complaint classifier, its recipes, and its command and API."""

import csv
import io
import json
import logging
import random
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from consoles import console_fixture  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from xgboost import XGBClassifier

from sitesift.cli import main
from sitesift.crawler.lists.prose import read_prose
from sitesift.errors import SitesiftError
from sitesift.models import trees
from sitesift.models.complaints import calibration, fitting
from sitesift.models.complaints.answers import FITS_BOTH, HARASSMENT, NO_COMPLAINT
from sitesift.models.complaints.features import Reading
from sitesift.models.modelfile import from_bytes, read_starter, to_bytes
from sitesift.models.tasks.base import Course
from sitesift.models.tasks.complaint import TASK
from sitesift.workers.datasets import Dataset

FRAUD = "Sir, a caller took my OTP, and Rs.9000 was debited"
OBSCENE = "he sends me Vulgarr pictures"
RAMBLING = "I teach at a school and we were away for the holidays. My uncle told me to write to you. " * 20
TOPICS = {
    "66C": "stole my password and signed in",
    "354D": "follows me everywhere and watches my house",
    "420": "sold me a plot that does not exist",
}
WHO = ["a neighbour", "some man", "my cousin", "an agent", "a classmate", "his friend", "our tenant"]


@pytest.fixture(scope="module")
def starter():
    return TASK.load(read_starter("complaint"), None)


@pytest.fixture
def course(monkeypatch):
    few = fitting.composed()[::20]
    monkeypatch.setattr(fitting, "composed", lambda: few)
    monkeypatch.setattr(calibration, "FOLDS", 2)
    rows = [(f"{who} {deed}", label) for label, deed in TOPICS.items() for who in WHO]
    return Course(TASK.examples(*zip(*rows, strict=True), None))


def run(*arguments, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == 0, result.stderr
    return result


@pytest.mark.parametrize(
    ("text", "label", "word"),
    [
        (FRAUD, "66", "debited"),
        ("my acount was HAKCED yesterday", "66", "HAKCED"),
        ("bhaiya upi se 8000 ki thagi ho gayi", "66", "thagi"),
        (OBSCENE, "67", "Vulgarr"),
        ("wo ladka mujhe ashleeel video bhejta hai", "67", "ashleeel"),
        ("वह मुझे अश्लील फोटो भेजता है", "67", "अश्लील"),
        (f"{RAMBLING} Somebody put up naked pictures of me. {RAMBLING}", "67", "naked"),
    ],
    ids=range(7),
)
def test_section_and_words_as_written(starter, text, label, word):
    (said,) = starter.classify([text])
    assert (said.label, said.needs_review) == (label, False)
    assert word in said.words


def test_review(starter):
    texts = ["", "🙂", "The bus was late again", RAMBLING, "They hacked my page and filled it with porn"]
    answers = starter.classify(texts)
    assert [said.reason for said in answers] == [NO_COMPLAINT] * 4 + [FITS_BOTH]
    assert max(said.confidence for said in answers) < 0.75


def test_harassment_goes_to_review_unless_it_comes_with_an_offence(starter):
    hounded = ["Someone spreads rumuors about me on Facebook", "kisi ne whatsapp pe dhamki di"]
    answers = starter.classify([*hounded, f"{hounded[0]} after hacking my account"])
    assert [said.reason for said in answers] == [HARASSMENT, HARASSMENT, None]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text(st.characters() | st.sampled_from("İ₹²0 \u200d\ud800a"), max_size=30))
def test_any_text_gets_the_same_answer_in_any_company(starter, text):
    assert starter.classify([FRAUD, text])[1] == starter.classify([text])[0]


@pytest.mark.parametrize("recipe", TASK.recipes)
def test_recipes_learn_any_sections_and_refuse_damage(recipe, course):
    model = from_bytes(to_bytes(TASK.train(recipe, course, None, lambda *_: None)), "")
    answers = TASK.load(model, None).classify([f"somebody {deed}" for deed in TOPICS.values()])
    assert [said.label for said in answers] == list(TOPICS)
    assert not any(said.reason == NO_COMPLAINT for said in answers)
    cut = {name: array[:1] if not name.startswith("signs") else array for name, array in model.arrays.items()}
    with pytest.raises(SitesiftError, match="model"):
        TASK.load(replace(model, arrays=cut), None)


def test_what_one_complaint_alone_says_is_not_learnt(starter, course):
    named = replace(course.examples[0], item=f"Zyxqwv {course.examples[0].item}")
    taught = fitting.adapt(starter, [named, *course.examples[1:]], 0)
    buckets = Reading.of(["Zyxqwv"]).grams.indices
    unknown = buckets[~starter.sections.weights[buckets].any(axis=1)]
    assert len(unknown) > 10
    assert not taught.sections.weights[unknown].any()


def test_missing_xgboost_is_named(course, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(SitesiftError, match=r"pip install .* xgboost-cpu"):
        TASK.train("xgboost", course, None, lambda *_: None)


@pytest.mark.parametrize("width", [2, 3])
def test_stored_trees_agree_with_their_libraries(width):
    rows = np.random.default_rng(0).integers(0, 3, (80, 5)).astype(np.float32)
    truth = np.array([random.Random(sum(row[:2].tolist()) * 7).randrange(99) for row in rows]) % width
    truth[:width] = range(width)
    for learner, store in (
        (RandomForestClassifier(5, random_state=0), lambda model: trees.from_forest(model.estimators_)),
        (AdaBoostClassifier(n_estimators=9, random_state=0), trees.from_adaboost),
        (GradientBoostingClassifier(n_estimators=5, init="zero"), trees.from_gradient_boosting),
        (XGBClassifier(n_estimators=5, base_score=0.5, n_jobs=1), trees.from_xgboost),
    ):
        assert (store(learner.fit(rows, truth))(rows).argmax(axis=1) == learner.predict(rows)).all()


def workbook(*sheets):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(packed)
    return packed.getvalue()


A, B = "He rang, and I paid", "two\n\nparagraphs of it"


@pytest.mark.parametrize(
    ("name", "content", "column", "texts"),
    [
        ("a.txt", f"{A}\r\n\r\n#1 complaint, details\r\n", None, [A, "#1 complaint, details"]),
        ("a.txt", f"{A}\ncomplaint\n{A}", None, [A, "complaint", A]),
        (
            "-",
            "I paid\nSir, complaint, urgent\nHe left",
            None,
            ["I paid", "Sir, complaint, urgent", "He left"],
        ),
        ("a.csv", f'Complaint\n{A}\n"{B}"\n', None, [A, B]),
        ("a.csv", f'"{A}"\n"{B}"\n', None, [A, B]),
        ("-", f'Complaint ID,Complaint text\n1,"{A}"\n2,\n#3,"{B}"\n', None, [A, "", B]),
        ("a.csv", f'Complaints;;\n\nNo;Incident details;Name\n1;{A};x\n;;\n2;"{B}";y\n', None, [A, B]),
        ("a.csv", f'sep=;\nNo;Story\n1;{A}\n2;"{B}"\n', "story", [A, B]),
        ("-", f'```csv\nNo,Complaint\n1,"{A}"\n```\n', None, [A]),
        ("-", f"```\n{A}\n```\n", None, [A]),
        ("a.tsv", f"1\t{A}\n2\t{A}\n", "2", [A, A]),
        (
            "a.xlsx",
            workbook([["Notes"]], [["Complaints"], ["No", "Description"], [1, A], [2, B]]),
            None,
            [A, B],
        ),
        ("a.xlsx", workbook([[A], [B]]), None, [A, B]),
    ],
    ids=range(13),
)
def test_files(name, content, column, texts):
    stream = io.BytesIO(content.encode("utf-16") if isinstance(content, str) else content)
    assert [text for _, text in read_prose(stream, name, column, print)] == texts


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        (f'No,Story\n1,"{A}"\n', None, "--column"),
        (f'Case,Story\n1,"{A}"\n', None, "--column"),
        (f'No,Story\n1,"{A}"\n', "text", "names the column 'text'"),
        (f'No,Story\n1,"{A}"\n', "3", "no column 3"),
        (f"No,Text,Desk\n1,{A},north\n", None, "line 2 has more cells"),
    ],
)
def test_doubtful_tables_are_refused_unquoted(content, column, cause):
    with pytest.raises(SitesiftError, match=cause) as refusal:
        list(read_prose(io.BytesIO(content.encode()), "a.csv", column, print))
    assert "rang" not in str(refusal.value)


def test_a_training_table_keeps_hashtags_and_knows_a_section_however_written(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "text,section\n# a note, no row\n#MeToo he sent it,Section 67\nhacked,66.0\ncheated,u/s 66D\n"
    )
    examples = Dataset("complaint", str(path), None).examples
    assert [(one.item, one.label) for one in examples] == [
        ("#MeToo he sent it", "67"),
        ("hacked", "66"),
        ("cheated", "66D"),
    ]


def test_the_end_of_an_unquoted_complaint_is_not_taken_for_its_section(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"text,section\n{A},66\n")
    with pytest.raises(SitesiftError, match="line 2 has more cells") as refusal:
        Dataset("complaint", str(path), None)
    assert "paid" not in str(refusal.value)
    with pytest.raises(SitesiftError, match="cannot read"):
        Dataset("complaint", str(tmp_path), None)


def test_command_queues_urls_and_keeps_no_text(home):
    lines = f"{FRAUD} at http://me:hunter2@pay.example/a\n\n{OBSCENE} from pics[.]example, 10.0.0.1/x\n"
    rows = list(
        csv.DictReader(io.StringIO(run("classify", "complaint", "-", "--format=csv", input=lines).stdout))
    )
    assert [(row["line"], row["label"]) for row in rows] == [("1", "66"), ("3", "67")]
    assert not home.exists()
    result = run("classify", "complaint", "-", "--queue", "--list=desk", "--format=jsonl", input=lines)
    assert json.loads(result.stdout.splitlines()[0])["urls"] == ["http://pay.example/a"]
    assert "2 queued, 1 rejected" in result.stderr
    kept = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()) + result.stderr.encode()
    assert b"https://pics.example/" in kept
    assert not any(word in kept for word in (b"hunter2", b"debited", b"Vulgarr"))


def test_api(console, caplog):
    caplog.set_level(logging.DEBUG)
    asked = {"texts": [OBSCENE, f"{FRAUD} on pay.example"], "queue": True}
    first, second = console.api("classify/complaint", asked)
    assert (first["label"], first["queued"], second["label"]) == ("67", [], "66")
    assert [(each["url"], each["outcome"]) for each in second["queued"]] == [
        ("https://pay.example/", "queued")
    ]
    assert console.api("classify/complaint", {"texts": []}) == []
    for bad in ({"texts": FRAUD}, {"texts": [FRAUD * 1000]}, {"text": FRAUD}, [FRAUD]):
        assert "debited" not in console.api("classify/complaint", bad, status=422)["detail"]
    assert "debited" not in caplog.text
