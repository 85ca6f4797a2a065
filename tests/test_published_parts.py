"""The networks, inputs and fusion of the published recipes."""

import io
import random
from typing import get_args

import numpy as np
import pytest
import torch
from PIL import Image

from sitesift.models.published.fusing import best_weights, vote, weigh
from sitesift.models.published.image_networks import PRETRAINED, image_network
from sitesift.models.published.inputs import BUCKETS, pixels, token_ids
from sitesift.models.published.loop import fit, run
from sitesift.models.published.options import Options, TextNetwork
from sitesift.models.published.text_networks import SkipGram, text_network
from sitesift.models.published.views import build_view
from sitesift.records import Capture, Label, State


def test_any_text_gives_a_full_row_of_ids_or_none():
    chance = random.Random(0)
    for _ in range(300):
        text = "".join(chance.choices("ab 的百家乐ก1!\0\ud800\u200b😀", k=chance.randrange(40)))
        ids = token_ids(text, 8)
        assert ids is None or (len(ids) == 8 and ids[0] > 0 and ids.max() < BUCKETS)


def test_stop_words_go_and_chinese_is_cut_into_pairs():
    assert token_ids("The CASINO 的百家乐", 8).tolist() == token_ids("casino 百家 家乐", 8).tolist()
    assert token_ids("of the", 8) is None


@pytest.mark.parametrize("kind", get_args(TextNetwork))
def test_a_text_network_reads_the_words_and_not_the_padding(kind):
    torch.manual_seed(0)
    network = text_network(Options(text=kind, tokens=8, width=8))
    rows = [token_ids(text, 8) for text in ("casino bonus", "school garden choir")]
    before = run(network, rows)
    with torch.no_grad():
        network.words.weight[0] = 5
    assert before.shape == (2, network.width) and not np.allclose(*before)
    assert run(network, rows) == pytest.approx(before, abs=1e-5)


def test_word2vec_brings_together_words_with_the_same_neighbours():
    torch.manual_seed(0)
    words = text_network(Options(width=8)).words
    chance, topics = random.Random(0), (range(1, 6), range(6, 11))
    texts = [(np.array(chance.choices(topic, k=12)),) for topic in topics * 16]
    fit(word2vec := SkipGram(words), {word2vec: 0.05}, texts, 15, lambda *_: None)
    vectors = words.weight[1:11]
    nearest = torch.cdist(vectors, vectors).argsort()[:, :5] + 1
    assert [set(row) for row in nearest.tolist()] == [set(topic) for topic in topics for _ in topic]


@pytest.mark.parametrize(("tuning", "changes"), [("fine", True), ("frozen", False)])
def test_a_pretrained_backbone_changes_only_if_it_is_fine_tuned(tuning, changes):
    options = Options(backbone="resnet18", tuning=tuning, size=64)
    view = build_view("image", options, list(Label), to_train=True)
    Image.linear_gradient("L").save(jpeg := io.BytesIO(), "JPEG")
    capture = Capture("", State.OK, screenshot=jpeg.getvalue())
    before = run(view.network.body, [view.read(capture)])
    assert np.array_equal(before, run(image_network("resnet18", pretrained=True), [pixels(capture, 64)]))
    fit(view.network, view.rates | {view.network.head: 1e-3}, [(view.read(capture), 0)], 1, lambda *_: None)
    assert np.array_equal(before, run(view.network.body, [view.read(capture)])) != changes


@pytest.mark.parametrize("backbone", [*PRETRAINED, "cnn5", "cnn7"])
def test_a_backbone_gives_one_vector_for_each_picture(backbone):
    with torch.device("meta"):
        network = image_network(backbone, pretrained=False)
        assert network(torch.zeros(2, 3, 224, 224)).shape == (2, network.width)


def test_the_majority_wins_however_sure_the_other_view_is():
    opinions = {
        "html": np.array([[0.4, 0.6], [0.4, 0.6], [0, 0]]),
        "image": np.array([[0.4, 0.6], [0, 0], [0, 0]]),
        "ocr": np.array([[1, 0], [0.9, 0.1], [0.2, 0.8]]),
    }
    assert vote(opinions).choices.tolist() == [1, 0, 1]


def test_the_grid_search_trusts_the_view_that_is_right_and_others_stand_in_for_it():
    opinions = {"image": np.array([[0.1, 0.9], [0.9, 0.1]]), "ocr": np.array([[0.6, 0.4], [0.4, 0.6]])}
    weights = best_weights(opinions, ["image", "ocr"], [0, 1])
    assert weights == {"image": 0, "ocr": 1}
    assert weigh(opinions | {"ocr": np.zeros((2, 2))}, weights).chances == pytest.approx(opinions["image"])
