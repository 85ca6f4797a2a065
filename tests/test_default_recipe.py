"""The default recipe, with the real encoders and starter, on an invented language that neither knows."""

import io
import random
import string
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from teaching import pretrained_with

from benchmarks.training import Remembering
from sitesift.errors import SitesiftError
from sitesift.models.classifier import TextClassifier
from sitesift.models.encoders import ImageEncoder, TextEncoder
from sitesift.models.judging import unpack
from sitesift.models.modelfile import from_bytes, read_model, to_bytes
from sitesift.models.recipes import recipe_named
from sitesift.models.recipes.base import Lesson
from sitesift.models.training.caution import LIMIT, MARGIN, choose_caution
from sitesift.models.views.ocr import OcrView
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Box, Capture, Document, Label, Link, Picture, Sample, State
from tests.test_analyser import SCHOOL
from tests.test_classifier import TEXTS

NORMAL, GAMBLING, PORN, ATTRACTION = Label
RECIPE = recipe_named("default")


def words(subject, count, dice):
    letters = random.Random(subject)
    known = ["".join(letters.choices(string.ascii_lowercase, k=6)) for _ in range(12)]
    return dice.choices(known, k=count)


def invented(number, label, *, pictured=False):
    """Bad pages have words of their own, or with `pictured` only a picture of their own."""
    dice = random.Random(number)
    text = words("common", 8, dice) + words(NORMAL if pictured else label, 8, dice)
    dice.shuffle(text)
    document, screenshot = Document(" ".join(text[:3]), visible_text=" ".join(text)), io.BytesIO()
    if pictured:
        image = Image.new("RGB", (200, 200), "white")
        for x, y in (dice.sample(range(170), 2) for _ in range(12)):
            draw = ImageDraw.Draw(image)
            (draw.rectangle if label is NORMAL else draw.ellipse)(
                (x, y, x + 30, y + 30), "green" if label is NORMAL else "purple"
            )
        image.save(screenshot, "JPEG")
        document = replace(document, pictures=(Picture(Box(0, 0, 200, 200)),))
    capture = Capture(
        f"https://{number}.example/",
        State.OK,
        document=document,
        screenshot=screenshot.getvalue(),
        picture_lines=(),
    )
    return Sample(number, capture, str(number), label)


def pages(start, each, bad=GAMBLING, **options):
    return [invented(start + n, (NORMAL, bad)[n % 2], **options) for n in range(2 * each)]


LABELLED, UNSEEN = pages(0, 20), pages(100, 10)


@pytest.fixture(scope="module")
def pretrained():
    """It has no OCR, which captures that come with their lines must not need."""
    return pretrained_with(
        text=Remembering(TextEncoder("cpu", 1)), image=Remembering(ImageEncoder("cpu", 1)), ocr=OcrView(None)
    )


@pytest.fixture(scope="module")
def train(pretrained):
    def train(*arguments, **options):
        trained = RECIPE.train(Lesson(*arguments, **options), pretrained, lambda *_: None)
        return replace(trained, model=from_bytes(to_bytes(trained.model), "trained"))

    return train


@pytest.fixture(scope="module")
def adapted(train):
    return train(LABELLED, base=read_model()).model


@pytest.fixture(scope="module")
def judge(pretrained):
    return lambda model, captures: RECIPE.load(model, pretrained, full_ocr=False).judge(captures)


@pytest.fixture(scope="module")
def accuracy(judge):
    def accuracy(model, samples):
        verdicts = judge(model, [sample.capture for sample in samples])
        return np.mean([verdict.label is s.label for verdict, s in zip(verdicts, samples, strict=True)])

    return accuracy


def test_a_few_labels_teach_a_new_language(adapted, accuracy):
    assert accuracy(read_model(), UNSEEN) <= 0.6
    assert accuracy(adapted, UNSEEN) >= 0.95


@pytest.mark.parametrize(
    ("new", "mended", "normal", "caution"),
    [
        ([], 0, 50, MARGIN),
        ([0.25, 1.25], 0, 50, 1.3 + MARGIN),
        ([0.25, 1.25], 9, 50, 1.3 + MARGIN),
        ([0.25, 1.25], 0, 150, 1.3 + MARGIN),
        ([0.25, 1.25], 9, 150, 0.3 + MARGIN),
        ([9], 0, 50, LIMIT),
    ],
)
def test_caution_undoes_the_new_false_alarms(new, mended, normal, caution):
    """One of the starter's own alarms stays, whatever the caution."""
    logits = [np.inf, *[-1] * (normal - 1 - len(new)), *new]
    before = [page <= mended for page in range(normal)]
    assert choose_caution(lambda page, less: logits[page] > less, before) == pytest.approx(caution)


def test_caution_withholds_new_suspicion_and_no_other(adapted, judge):
    assert adapted.arrays["adaptation.own.caution"] >= MARGIN
    timid = replace(adapted, arrays=adapted.arrays | {"adaptation.own.caution": np.float32([100])})
    known = Capture("", State.OK, document=Document(visible_text=TEXTS["en"][0]))
    captures = [known, *(sample.capture for sample in UNSEEN)]
    assert [verdict.label for verdict in judge(timid, captures)] == [GAMBLING, *[NORMAL] * len(UNSEEN)]


def test_bare_text_gains_too_and_the_labels_that_were_not_given_are_kept(adapted, pretrained):
    starter, adaptation = unpack(adapted)
    before, after = (
        TextClassifier(starter.words, pretrained.text, Vocabulary(), its) for its in (None, adaptation)
    )
    verdicts = after.classify([sample.capture.document.visible_text for sample in UNSEEN])
    assert np.mean([verdict.label is s.label for verdict, s in zip(verdicts, UNSEEN, strict=True)]) >= 0.9
    known = [text for texts in TEXTS.values() for text in texts]
    known.append(
        "Best online casinos reviewed and ranked: compare welcome bonuses, "
        "then visit our top 10 partner sites"
    )
    labels = [verdict.label for verdict in before.classify(known)]
    assert set(labels) == set(Label)
    assert [verdict.label for verdict in after.classify(known)] == labels


def test_states_and_victims_are_judged_as_before(adapted, judge):
    spam = tuple(
        Link(f"https://{n}.example/", "online casino free spins", "off screen", True) for n in range(9)
    )
    documents = (
        replace(SCHOOL, links=spam),
        Document(visible_text="This domain is for sale. Buy this domain."),
        Document(),
    )
    hacked, parked, empty = judge(adapted, [Capture("", State.OK, document=one) for one in documents])
    assert (hacked.label, len(hacked.findings)) == (NORMAL, 9)
    assert (parked.state, parked.label, empty.state) == (State.PARKED, None, State.EMPTY)


def test_training_again_on_the_same_labels_gives_the_same_model(adapted, train):
    again = train(LABELLED, base=adapted).model
    assert again.arrays.keys() == adapted.arrays.keys()
    assert all(np.array_equal(array, adapted.arrays[name]) for name, array in again.arrays.items())


def test_new_labels_teach_pictures_and_keep_what_absent_labels_taught(adapted, train, accuracy, judge):
    model = train(pages(200, 10, PORN, pictured=True), base=adapted).model
    unseen = pages(300, 3, PORN, pictured=True)
    assert accuracy(model, unseen) == 1
    assert "looks like an adult picture" in judge(model, [unseen[1].capture])[0].reasons[0]
    assert accuracy(model, UNSEEN) >= 0.9
    assert len(to_bytes(model)) == len(to_bytes(adapted))


def test_rounds_without_a_starter_take_right_labels(train, accuracy):
    pool = pages(400, 20)
    trained = train(LABELLED, [replace(sample, label=None) for sample in pool], rounds=2)
    assert [one.phase for one in trained.rounds][-2:] == ["tri-training"] * 2
    assert len(trained.pseudo_labels) > 20
    assert {(one.sample, one.label) for one in trained.pseudo_labels} <= {(s.id, s.label) for s in pool}
    assert accuracy(trained.model, UNSEEN) >= 0.95


def test_without_a_starter_some_labels_must_be_bad(train):
    with pytest.raises(SitesiftError, match="4 more that are not normal"):
        train(LABELLED[:3])


def spoilt(place, value):
    def spoil(array):
        array = array.copy()
        array[place] = value
        return array

    return spoil


@pytest.mark.parametrize(
    ("name", "spoil", "fault"),
    [
        ("adaptation.own.html", lambda array: array[1:], "shape"),
        ("adaptation.inherited.ocr", spoilt(0, np.nan), "not a number"),
        ("adaptation.picture.bias", spoilt(0, 1e30), "too large"),
        ("adaptation.marks", lambda _: None, "has no"),
        ("glance.weights", np.ravel, "shape"),
        ("words.readers.meaning.centres", lambda array: array[1:], "centres"),
        ("words.page.bad.forest.children", lambda array: array.astype(np.float32), "type"),
        ("words.page.bad.forest.children", spoilt(1, 0), "never ends"),
        ("words.page.bad.forest.children", spoilt(1, -1), "leads nowhere"),
        ("words.page.bad.forest.features", spoilt(0, 255), "leads nowhere"),
        ("words.page.bad.forest.shares", lambda array: array[1:], "leads nowhere"),
    ],
)
def test_a_damaged_model_is_refused(adapted, name, spoil, fault):
    arrays = dict(adapted.arrays) | {name: spoil(adapted.arrays[name])}
    with pytest.raises(SitesiftError, match=f"damaged.*{fault}"):
        unpack(replace(adapted, arrays=arrays))
