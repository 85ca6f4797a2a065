"""The published recipes, shrunk, from labels to verdicts."""

import io
import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from sitesift.errors import SitesiftError
from sitesift.models.analyser import Analyser
from sitesift.models.modelfile import from_bytes, to_bytes, version_of
from sitesift.models.pretrained import Pretrained
from sitesift.models.recipes import recipe_named
from sitesift.models.recipes.base import Lesson
from sitesift.records import Box, Capture, Document, Label, Link, OcrLine, Sample, State
from sitesift.settings import Settings

TINY = {"backbone": "cnn5", "size": "64", "epochs": "4", "tokens": "24", "width": "16", "text_epochs": "15"}
TOPICS = {
    Label.NORMAL: ("white", "school garden library choir pupils uniform bakery village museum concert"),
    Label.GAMBLING: ("darkred", "casino slots jackpot baccarat roulette deposit bonus spins wager poker"),
    Label.ATTRACTION: ("navy", "directory bookmakers ranking mirror portal compare partners best sites list"),
}
BOX = Box(20, 20, 600, 40)


def page(label, number):
    colour, words = TOPICS[label]
    text = " ".join(random.Random(number).choices(words.split(), k=20))
    screen = Image.new("RGB", (640, 200), colour)
    ImageDraw.Draw(screen).text(BOX[:2], text[:40], "grey", ImageFont.load_default(28))
    screen.save(jpeg := io.BytesIO(), "JPEG")
    return Capture(
        f"https://site{number}.example/",
        State.OK,
        document=Document(visible_text=text),
        screenshot=jpeg.getvalue(),
        screen_lines=(OcrLine(BOX, text, 0.9),),
    )


def samples(numbers):
    labels = [list(TOPICS)[number % 3] for number in numbers]
    return [Sample(n, page(label, n), f"family {n}", label) for n, label in zip(numbers, labels, strict=True)]


LABELLED, HIDDEN, UNSEEN = samples(range(60)), samples(range(60, 72)), samples(range(72, 81))


@pytest.fixture(scope="module")
def pretrained():
    return Pretrained.load(Settings(device="cpu"), 1)


@pytest.fixture(scope="module")
def train(pretrained):
    @cache
    def train(name, rounds=1, seed=0, **options):
        pool = [replace(sample, label=None) for sample in HIDDEN]
        lesson = Lesson(LABELLED, pool, rounds, seed=seed, options=TINY | options)
        return recipe_named(name).train(lesson, pretrained, lambda *_: None)

    return train


@pytest.fixture(scope="module")
def judge(train, pretrained):
    analyser = Analyser(train("medal").model, pretrained)
    return lambda capture: analyser.judge([capture])[0]


@pytest.mark.parametrize(
    ("name", "options", "views"),
    [
        ("itsa", {"labels": "four"}, ["image", "ocr", "attention"]),
        ("medal", {}, ["html", "image", "ocr"]),
        ("tri-training", {}, ["html", "image", "ocr"]),
        ("co-training", {"views": "html+image"}, ["html", "image"]),
    ],
)
def test_a_recipe_learns_and_its_file_serves(train, pretrained, name, options, views):
    content = to_bytes(train(name, **options).model)
    assert b"jackpot" not in content
    analyser = Analyser(from_bytes(content, name), pretrained)
    analyser.prove()
    verdicts = analyser.judge([sample.capture for sample in UNSEEN])
    assert [verdict.label for verdict in verdicts] == [sample.label for sample in UNSEEN]
    assert list(verdicts[1].scores) == views
    assert any("gambling terms" in reason for reason in verdicts[1].reasons)


def test_binary_itsa_knows_two_labels_and_weighs_only_the_parts_of_each_combination(train):
    facts = train("itsa").model.facts
    assert facts["labels"] == ["normal", "gambling"]
    assert facts["weights"]["SA"] == {"attention": 1}
    assert list(facts["weights"]["IT"]) == ["image", "ocr"]
    assert [sum(weights.values()) for weights in facts["weights"].values()] == pytest.approx([1] * 7)


def test_medal_assists_while_a_view_is_weak_and_records_its_pseudo_labels(train):
    weak = train("medal", tuning="frozen", epochs="1", repeats="2")
    assert weak.rounds[0].scores["image"] < 0.9 and weak.rounds[1].phase == "assistance"
    assert weak.rounds[-1].phase == "tri-training"
    last = {
        guess.sample: guess.label for guess in weak.pseudo_labels if guess.round == weak.rounds[-1].number
    }
    assert last == {sample.id: sample.label for sample in HIDDEN}
    assert [one.phase for one in train("tri-training").rounds] == ["labels", "tri-training"]


def test_the_seed_decides_the_model(train):
    quick = {"rounds": 0, "epochs": "1", "text_epochs": "1"}
    first, again, other = (train.__wrapped__("co-training", seed=seed, **quick).model for seed in (1, 1, 2))
    assert version_of(first) == version_of(again) != version_of(other)


def test_the_whole_screen_is_read_once_and_handed_back(judge):
    unread = replace(page(Label.NORMAL, 1), screen_lines=None)
    assert unread.document.visible_text.split()[0] in judge(unread).screen_lines[0].text
    given = page(Label.NORMAL, 1)
    assert judge(given).screen_lines == given.screen_lines


def test_a_view_without_its_input_abstains(judge):
    casino = page(Label.GAMBLING, 1)
    no_screen = judge(replace(casino, screenshot=b"", screen_lines=None))
    assert (no_screen.label, no_screen.scores["image"], no_screen.scores["ocr"]) == ("gambling", None, None)
    imported = judge(replace(casino, document=Document()))
    assert (imported.label, imported.scores["html"]) == ("gambling", None)


def test_parked_empty_and_failed_pages_have_a_state_and_no_label(judge):
    blank = replace(page(Label.GAMBLING, 1), document=Document(), screen_lines=())
    parked = Document("Domain for sale", visible_text="This domain is for sale. Buy this domain today.")
    verdicts = [
        judge(blank),
        judge(replace(blank, document=parked)),
        judge(replace(page(Label.NORMAL, 1), state=State.HTTP_ERROR, notes=("status 500",))),
    ]
    assert [(v.state, v.label) for v in verdicts] == [("empty", None), ("parked", None), ("http_error", None)]


def test_hidden_spam_makes_a_normal_page_tampered_and_a_flag_doubtful(judge):
    def hacked(capture):
        link = Link("https://spam.example/", "slot gacor hari ini", "off-screen", True)
        return replace(capture, document=replace(capture.document, links=(link,)))

    school, casino = (judge(hacked(page(label, 1))) for label in (Label.NORMAL, Label.GAMBLING))
    assert (school.label, [finding.target for finding in school.findings]) == (
        "normal",
        ["https://spam.example/"],
    )
    assert (casino.label, casino.findings, casino.needs_review) == ("gambling", (), True)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"colour": "red"}, "no option 'colour': it has labels, backbone"),
        ({"epochs": "many"}, "option epochs is wrong"),
        ({"backbone": "hf-hub:someone/model"}, "option backbone is wrong.*resnet18"),
        ({"backbone": "vit", "size": "64"}, "vit takes only 224"),
    ],
)
def test_a_wrong_option_is_refused_before_training(options, complaint):
    with pytest.raises(SitesiftError, match=complaint):
        recipe_named("medal").labels_needed(options)


def test_training_says_which_view_has_nothing_to_learn_from(pretrained):
    bare = [replace(s, capture=replace(s.capture, document=Document())) for s in LABELLED]
    with pytest.raises(SitesiftError, match="gives the html view anything"):
        recipe_named("medal").train(Lesson(bare, options=TINY), pretrained, lambda *_: None)


def test_a_damaged_file_is_refused(train, pretrained):
    model = train("medal").model

    def with_option(**option):
        return replace(model, facts=model.facts | {"options": model.facts["options"] | option})

    for damaged in (
        with_option(backbone="local-dir:/etc"),
        with_option(width=10**9),
        with_option(width=32),
        replace(model, facts={}),
        replace(model, arrays={}),
        replace(model, arrays=model.arrays | {"html.head.bias": np.full(3, np.nan, np.float32)}),
    ):
        with pytest.raises(SitesiftError, match="not a whole medal model"):
            Analyser(damaged, pretrained)
