"""Trains a whole model from real examples and the model-written ones."""

from collections.abc import Collection, Sequence

import numpy as np

from sitesift.models.analyser import Pretrained
from sitesift.models.fusion import picture_features
from sitesift.models.heads import Floats, Linear
from sitesift.models.looking import text_of
from sitesift.models.model import Model
from sitesift.models.passages import read_passages
from sitesift.models.pictures import Crop
from sitesift.models.training.composing import compose
from sitesift.models.training.examples import Example, Origin, PictureExample, written_examples
from sitesift.models.training.fitting import fit_linear, fold_of, out_of_fold
from sitesift.models.training.words import train_words
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Box, Document, Label


def train_starter(
    examples: Sequence[Example],
    pictures: Sequence[PictureExample],
    pretrained: Pretrained,
    without: Collection[str] = (),
) -> Model:
    """`without` names languages whose model-written texts and vocabulary are not to be used."""
    texts = [text_of(pretrained.ocr.read(Crop(Box(0, 0, *p.image.size), p.image))) for p in pictures]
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
    written = [example for example in written_examples() if example.language not in without]
    words = train_words([*snippets, *examples, *written, *compose(written)], pretrained.text, without)
    look, picture = _train_pictures(pictures, texts, words.evidence[: len(pictures), 0], pretrained)
    return Model(words.readers, words.text, words.page, look, picture)


def _train_pictures(
    pictures: Sequence[PictureExample], texts: list[str], ngram_logits: Floats, pretrained: Pretrained
) -> tuple[Linear, Linear]:
    gambling = np.array([picture.gambling for picture in pictures])
    weights = np.ones(len(pictures), np.float32)
    vectors = pretrained.image.encode([picture.image for picture in pictures])

    def fit_look(train: Floats) -> Linear:
        return fit_linear(vectors, (gambling, train), 30, scale=False)

    folds = np.array([fold_of(picture.group) for picture in pictures])
    looks = out_of_fold(folds, lambda train, held: fit_look(weights * train)(vectors[held])[:, 0])
    passages = read_passages(texts, pretrained.text, Vocabulary(run_together=True))
    rows = [
        picture_features(look, passage if passage.words else None, ngram_logit)
        for look, passage, ngram_logit in zip(looks, passages, ngram_logits, strict=True)
    ]
    return fit_look(weights), fit_linear(np.stack(rows), (gambling, weights))
