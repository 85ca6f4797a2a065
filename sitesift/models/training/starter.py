"""Trains a whole model from real examples and the model-written ones."""

from collections.abc import Sequence

import numpy as np

from sitesift.models.encoders import CLOSE_SIDE, GLANCE_SIDE
from sitesift.models.fusion import picture_features
from sitesift.models.heads import Floats, Linear
from sitesift.models.model import NGRAM_ANSWER, Model
from sitesift.models.passages import Passage, read_passages
from sitesift.models.pictures import Crop
from sitesift.models.pretrained import Pretrained
from sitesift.models.training.examples import Example, Origin, PictureExample
from sitesift.models.training.fitting import Mask, Targets, fit_linear, fold_of, out_of_fold
from sitesift.models.training.words import train_words
from sitesift.models.views.image import describe, is_unclear
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.weighing import text_of
from sitesift.records import Document, Label


def train_starter(
    examples: Sequence[Example],
    pictures: Sequence[PictureExample],
    pretrained: Pretrained,
) -> Model:
    texts = [text_of(pretrained.ocr.read(Crop.of(p.image))) for p in pictures]
    snippets = [
        Example(
            Document(visible_text=text),
            Label.GAMBLING if p.gambling else Label.NORMAL,
            p.group,
            p.language,
            Origin.SNIPPET,
        )
        for p, text in zip(pictures, texts, strict=True)
    ]
    trained = train_words([*snippets, *examples], pretrained.text)
    passages = read_passages(texts, pretrained.text, Vocabulary(run_together=True))
    ngram_logits = trained.weighed[: len(pictures), NGRAM_ANSWER]
    return Model(trained.words, *train_picture_heads(pictures, passages, ngram_logits, pretrained))


def train_picture_heads(
    pictures: Sequence[PictureExample], texts: Sequence[Passage], ngram_logits: Floats, pretrained: Pretrained
) -> tuple[Linear, Linear, Linear]:
    """The logits must be out of fold."""
    glance, close_look, looks = _train_looks(pictures, pretrained)
    rows = [
        picture_features(look, text if text.words else None, ngram_logit)
        for look, text, ngram_logit in zip(looks, texts, ngram_logits, strict=True)
    ]
    return glance, close_look, fit_linear(np.stack(rows), _targets(pictures))


def _train_looks(pictures: Sequence[PictureExample], pretrained: Pretrained) -> tuple[Linear, Linear, Floats]:
    """Also gives each picture's look, out of fold."""
    gambling, weights = _targets(pictures)
    folds = np.array([fold_of(picture.group) for picture in pictures])

    def train(side: int) -> tuple[Linear, Floats]:
        rows = describe([picture.image for picture in pictures], pretrained.image, side)

        def fit(chosen: Mask | bool) -> Linear:
            return fit_linear(rows, (gambling, weights * chosen), 30, scale=False)

        return fit(True), out_of_fold(folds, lambda chosen, held: fit(chosen)(rows[held])[:, 0])

    (glance, glances), (close_look, close_looks) = train(GLANCE_SIDE), train(CLOSE_SIDE)
    return glance, close_look, np.where(is_unclear(glances), close_looks, glances)


def _targets(pictures: Sequence[PictureExample]) -> Targets:
    return np.array([picture.gambling for picture in pictures]), np.ones(len(pictures), np.float32)
