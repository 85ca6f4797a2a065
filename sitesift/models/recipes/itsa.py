"""ITSA: a screenshot's pixels (I), its text (T) and self-attention over both (SA), in a weighted sum."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, get_args

import numpy as np
from pydantic import Field

from sitesift.models.device import loading_libraries
from sitesift.models.heads import Floats
from sitesift.models.published.fusing import Fused, best_weights, weigh
from sitesift.models.published.inputs import document_text, screen_text, token_ids
from sitesift.models.published.loop import RATE, fit, run
from sitesift.models.published.options import Backbone, Options, TextNetwork
from sitesift.models.published.recipe import PublishedRecipe, Views, Weights
from sitesift.models.published.text_networks import SkipGram
from sitesift.models.published.views import Classifier, NetworkView, Opinions, build_view
from sitesift.models.recipes.base import Lesson
from sitesift.models.training.rounds import Rounds
from sitesift.records import Capture, Label

with loading_libraries():
    import torch
    from torch import nn

Combination = Literal["I", "T", "IT", "SA", "ISA", "TSA", "ITSA"]
LETTERS = {"image": "I", "ocr": "T", "attention": "SA"}
WORD2VEC_RATE = 5e-3


class ItsaOptions(Options):
    labels: Literal["binary", "four"] = "binary"
    backbone: Backbone = "resnet34"
    text: TextNetwork = "lstm"
    tokens: int = Field(default=200, ge=8, le=1000)
    word_epochs: int = Field(default=5, ge=1, le=1000)
    combination: Combination = "ITSA"


class SelfAttention(nn.Module):
    """Over two tokens, the image's feature and the text's, which are first brought to one width."""

    width = 256

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self._widths = widths
        self.tokens = nn.ModuleList(nn.Linear(width, self.width) for width in widths)
        self.dense = nn.Sequential(nn.Flatten(), nn.Linear(len(widths) * self.width, self.width), nn.ReLU())

    def forward(self, joined: torch.Tensor) -> torch.Tensor:
        features = zip(self.tokens, joined.split(self._widths, 1), strict=True)
        x = torch.stack([token(feature) for token, feature in features], 1)
        return self.dense(nn.functional.scaled_dot_product_attention(x, x, x))


class Itsa(PublishedRecipe[ItsaOptions]):
    name, options = "itsa", ItsaOptions

    def build(self, options: ItsaOptions, labels: Sequence[Label], *, to_train: bool) -> Views:
        image, ocr = (build_view(name, options, labels, to_train=to_train) for name in ("image", "ocr"))
        ocr.rates = {ocr.network.body.layers: RATE}
        body = SelfAttention([view.network.body.width for view in (image, ocr)])
        joined = partial(_joined_features, (image, ocr))
        # Views learn in this order, so attention sees the features of the trained networks.
        attention = NetworkView(Classifier(body, labels), joined, {body: RATE}, options.text_epochs)
        return {"image": image, "ocr": ocr, "attention": attention}

    def teach(self, rounds: Rounds, views: Views, lesson: Lesson, options: ItsaOptions) -> None:
        """The pages' documents stand in for the news that the paper's Word2Vec read first."""
        word2vec = SkipGram(views["ocr"].network.body.words)
        report = partial(rounds.progress, "training Word2Vec")
        for text_of in (document_text, screen_text):
            rows = (token_ids(text_of(s.capture), options.tokens) for s in (*lesson.labelled, *rounds.pool))
            if texts := [(row,) for row in rows if row is not None]:
                fit(word2vec, {word2vec: WORD2VEC_RATE}, texts, options.word_epochs, report)
        rounds.start()

    def find_weights(self, opinions: Opinions, truth: Sequence[int]) -> Weights:
        return {
            combination: best_weights(opinions, [v for v in LETTERS if LETTERS[v] in combination], truth)
            for combination in get_args(Combination)
        }

    def fuse(self, opinions: Opinions, weights: Weights, options: ItsaOptions) -> Fused:
        return weigh(opinions, weights.get(options.combination, {}))


def _joined_features(views: Sequence[NetworkView], capture: Capture) -> Floats | None:
    rows = [view.read(capture) for view in views]
    if any(row is None for row in rows):
        return None
    features = [run(view.network.body, [row])[0] for view, row in zip(views, rows, strict=True)]
    return np.concatenate(features, dtype=np.float32)


RECIPE = Itsa()
