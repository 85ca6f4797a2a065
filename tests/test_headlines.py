"""The headline classifier, its disguises, its recipes and its command."""

import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.headlines.disguises import FORESEEN
from sitesift.cli import main
from sitesift.errors import SitesiftError
from sitesift.models.headlines.letters import MAX_CHARACTERS
from sitesift.models.modelfile import from_bytes, read_starter, to_bytes
from sitesift.models.pretrained import Pretrained
from sitesift.models.tasks.base import Course
from sitesift.models.tasks.headline import BASELINES, TASK
from sitesift.settings import Settings

PLAIN = {
    "澳门赌场开户送彩金": "gambling",
    "online casino with free spins": "gambling",
    "situs slot gacor terpercaya": "gambling",
    "免费成人视频在线": "porn",
    "watch free porn movies": "porn",
    "nonton video bokep terbaru": "porn",
    "武汉代办假证": "other",
    "order cheap viagra": "other",
    "北京市教育委员会": "normal",
    "help with gambling addiction": "normal",
    "jadwal ujian semester": "normal",
}
TINY = {"backbone": "resnet18", "size": "64", "layers": "1", "width": "16"}


@pytest.fixture(scope="module")
def starter():
    return TASK.load(read_starter("headline"), None)


@pytest.fixture(scope="module")
def pretrained():
    return Pretrained(Settings(device="cpu"), 1)


def labels(classifier, texts):
    return [answer.label for answer in classifier.classify(list(texts))]


def trained(recipe, rows, pretrained, **options):
    course = Course(TASK.examples(list(rows), list(rows.values()), None), options=options)
    return from_bytes(to_bytes(TASK.train(recipe, course, pretrained, lambda *_: None)), recipe)


@pytest.mark.parametrize("kind", [None, *(kind for kind in FORESEEN if kind != "homophones")])
def test_a_disguise_changes_no_label(starter, kind):
    texts = [FORESEEN[kind](text, Random(text)) if kind else text for text in PLAIN]
    assert labels(starter, texts) == list(PLAIN.values())


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("奥门威尼撕人堵场", "澳门威尼斯人赌场"),
        ("贝者博网站", "赌博网站"),
        ("liu合彩", "六合彩"),
        ("金沙赌chang", "金沙赌场"),
        ("澳丶门丨赌赌场", "澳门赌场"),
        ("苝倞市", "北京市"),
        ("&#21338;&#24425;", "博彩"),
        ("B3st 0nl1ne c@sin0", "best online casino"),
        ("ρσкєя", "poker"),
        ("\u202eonisac\u202c bonus", "casino bonus"),
        ("c̶a̶s̶i̶n̶o̶", "casino"),
        ("\u200b" * 999 + "★" * 999 + "casino", "casino"),
        ("GARUDA55 pelangi4d", "garuda55 pelangi4d"),
        ("Windows 10 🇮🇩", "windows 10"),
        ("Новости спорта", "новости спорта"),
        ("Ειδήσεις", "ειδήσεις"),
        ("שלום", "שלום"),
    ],
    ids=range(17),
)
def test_it_reads_what_a_person_would(starter, text, reading):
    assert starter.read([text]) == [reading]


@pytest.mark.parametrize(
    "text", ["18", "Videos", "Login", "", "***", "Book a slot for your flu jab", "Timeslot"]
)
def test_harmless_words_are_normal(starter, text):
    assert labels(starter, [text]) == ["normal"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters() | st.sampled_from("rn|<贝者du 0\0\ud800"), max_size=12), max_size=4))
def test_any_text_gets_chances_that_do_not_depend_on_its_neighbours(starter, texts):
    together = starter.probabilities(texts)
    assert together.sum(axis=1) == pytest.approx(np.ones(len(texts)), abs=1e-4)
    for text, row in zip(texts, together, strict=True):
        assert starter.probabilities([text])[0] == pytest.approx(row, abs=1e-4)


def test_only_the_start_of_a_long_text_is_read(starter):
    assert len(starter.read(["word " * 200_000])[0]) <= MAX_CHARACTERS


def test_the_command_gives_a_row_for_each_line_in_order(tmp_path):
    (path := tmp_path / "links.txt").write_text("\r\n\r\n".join([*PLAIN, *PLAIN]), encoding="utf-16")
    result = CliRunner().invoke(main, ["classify", "headline", str(path), "--format", "jsonl"])
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["input"], row["label"]) for row in rows] == [*PLAIN.items()] * 2
    assert all(0.25 <= row["confidence"] <= 1 for row in rows)


def test_a_users_rows_add_to_the_starter(starter):
    rows = {f"{word} zorblat": "other" for word in ("blue", "northern", "little", "quiet", "old")}
    assert labels(starter, ["green zorblat"]) == ["normal"]
    taught = TASK.load(trained("default", rows, None), None)
    assert labels(taught, ["green z0rblat", *PLAIN]) == ["other", *PLAIN.values()]


def test_copies_in_disguise_share_a_group():
    first, second, third = TASK.examples(["Casino 88", "ｃａｓｉｎｏ★99", "Library"], ["gambling"] * 3, None)
    assert first.group == second.group != third.group


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        *((recipe, {}) for recipe in BASELINES),
        ("bert", TINY | {"rate": "0.01", "epochs": "20"}),
        ("resnet", TINY | {"tuning": "frozen", "rate": "0.01", "epochs": "20"}),
        *(
            ("fused", TINY | {"fusion": fusion, "tuning": "frozen", "rate": "0.01"})
            for fusion in ("concat", "gate", "attention", "both")
        ),
    ],
)
def test_each_published_recipe_learns_and_survives_its_file(recipe, options, pretrained):
    rows = {
        f"{text}{n}": label for text, label in (("ab", "normal"), ("赌博赌博", "other")) for n in range(8)
    }
    model = trained(recipe, rows, pretrained, **options)
    assert labels(TASK.load(model, pretrained), rows) == list(rows.values())
    if recipe == "fused":
        parts = {name.split(".")[1] for name in model.arrays if name.startswith("fusion.")}
        assert parts == {"concat": set(), "both": {"gate", "attention"}}.get(
            options["fusion"], {options["fusion"]}
        )
    with pytest.raises(SitesiftError, match="damaged"):
        TASK.load(replace(model, arrays=dict(list(model.arrays.items())[1:])), pretrained)


def test_fine_tuning_moves_the_backbone(pretrained):
    from sitesift.models.published.image_networks import image_network

    model = trained("fused", PLAIN, pretrained, **TINY, epochs="1")
    before = image_network("resnet18", pretrained=True).layers.conv1.weight.detach().numpy()
    assert 0 < np.abs(model.arrays["eye.0.backbone.layers.conv1.weight"] - before).max() < 0.01
    assert TASK.load(model, pretrained).probabilities(["赌"]).sum() == pytest.approx(1)


@pytest.mark.parametrize("recipe", ["default", "cart", "fused"])
def test_an_unknown_option_is_refused(recipe):
    with pytest.raises(SitesiftError, match="no option"):
        trained(recipe, PLAIN, None, colour="red")


def test_a_damaged_spelling_table_is_refused():
    model = read_starter("headline")
    with pytest.raises(SitesiftError, match="differ in length"):
        TASK.load(replace(model, arrays={**model.arrays, "spelling.costs": np.zeros(3, np.uint8)}), None)
