"""Training and keeping the classifiers of single items, with headlines as the example."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from teaching import school_fixture  # noqa: F401

from sitesift.cli import main
from sitesift.errors import SitesiftError
from sitesift.models.modelfile import read_starter, to_bytes
from sitesift.records import Label
from sitesift.workers.datasets import Dataset
from sitesift.workers.versions import Versions


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def rows(*arguments):
    result = run(*arguments, "--format=jsonl")
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def slang(seed, label):
    """In an invented language, where one word marks gambling."""
    dice = random.Random(seed)
    words = ["".join(dice.choices("bdfgklmnprtvaeiou", k=7)) for _ in range(3)]
    return " ".join([*words, "zorbakwim"] if label == "gambling" else words)


@pytest.fixture
def table(tmp_path):
    lines = [f"{slang(n, label)};{label.upper()}" for n, label in enumerate(["normal", "gambling"] * 30)]
    (path := tmp_path / "headlines.csv").write_text("\r\n".join(["Text;Label", *lines]), "utf-16")
    return path


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_table_teaches_a_model_that_can_be_moved_and_rolled_back(school, table, tmp_path):
    (unseen := tmp_path / "unseen.txt").write_text(slang(99, "gambling"))

    def label():
        return rows("classify", "headline", unseen)[0]["label"]

    assert label() == "normal"
    (trained,) = rows("train", "--task", "headline", "--table", table)
    version = trained["version"]
    assert (trained["decision"], label()) == ("promoted", "gambling")
    assert school.sql("SELECT task, version FROM model_history WHERE is_active ORDER BY task") == [
        ("headline", version),
        ("page", school.versions.starter),
    ]
    overall, *_ = rows("evaluate", "--model", version, "--table", table)
    assert (overall["examples"], overall["f1"]) == (18, trained["figures"]["new"]["macro_f1"])

    school.crawl("casino", 1, Label.GAMBLING)
    assert version in str(school.sql("SELECT reasons FROM labelled_sites"))

    assert run("models", "export", version, file := tmp_path / "model.safetensors").exit_code == 0
    assert b"zorbakwim" not in file.read_bytes()
    assert "nothing to roll back" in run("models", "rollback").stderr
    assert run("models", "rollback", "--task", "headline").exit_code == 0
    assert label() == "normal"
    assert run("models", "import", file).stdout.strip() == version
    assert run("models", "promote", version).exit_code == 0
    assert (label(), school.versions.active()) == ("gambling", school.versions.starter)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_damaged_model_is_not_imported(engine, tmp_path):
    starter = read_starter("headline")
    damaged = replace(starter, arrays={name: np.ones(1, np.float32) for name in starter.arrays})
    (file := tmp_path / "model.safetensors").write_bytes(to_bytes(damaged))
    assert run("models", "import", file).exit_code == 1
    assert [row["task"] for row in Versions(engine).history()] == ["page"]


def test_a_test_row_takes_its_group_out_of_training(tmp_path):
    lines = [f"{slang(n, 'normal')},normal,{g},{s}" for n, (g, s) in enumerate(("at", "a-", "b-"))]
    text = "\n".join(["text,label,group,split", *lines]).replace(",t\n", ",test\n").replace(",-", ",train")
    (path := tmp_path / "table.csv").write_text(text)
    assert [page.frozen for page in Dataset("headline", str(path), lambda *_: None).pages] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\nfine,normal\nodd,casino", "line 3: 'casino' is not one of the labels"),
        ("text,label\n,normal", "line 2: it has no text"),
        ("text,label,split\nfine,normal,later", "line 2: the split must be"),
        ("words\nfine", "no header row that names the columns text and label"),
        ("text,label\n", "nothing to learn from"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, content, message):
    (path := tmp_path / "table.csv").write_text(content)
    with pytest.raises(SitesiftError, match=message):
        Dataset("headline", str(path), lambda *_: None)


def test_folders_give_labels_and_splits(tmp_path):
    names = (
        "train/Spam/a.png",
        "train/ham/deep/b.png",
        "test/ham/c.png",
        "train/ham/.hidden.png",
        "loose.png",
    )
    for seed, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.default_rng(seed).integers(256, size=(64, 64), dtype=np.uint8)).save(
            tmp_path / name
        )
    data = Dataset("spam", str(tmp_path), lambda *_: None)
    assert sorted(
        (one.item.name, one.label, page.frozen) for one, page in zip(data.examples, data.pages, strict=True)
    ) == [
        ("a.png", "spam", False),
        ("b.png", "ham", False),
        ("c.png", "ham", True),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--task", "headline"), "needs --table"),
        (("--task", "headline", "--folder", "."), "--folder is for"),
        (("--task", "headline", "--table", "x", "--recipe", "medal"), "'medal' is not one of default"),
        (("--task", "headline", "--table", "x", "--rounds", "2"), "for pages only"),
    ],
)
def test_options_that_do_not_fit_the_task_are_refused(arguments, message):
    result = run("train", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
