"""The banner model as it would be without some of the corpus.

The picture heads are trained as the page starter's are. Its word heads take too long to train for each fold,
and the shipped ones have read every banner. So an n-gram head stands in for them, fitted on the other
pictures and the model-written texts, and words alone convict nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.images.corpus import Shown
from sitesift.models.heads import Floats, NgramHead
from sitesift.models.images.classifier import Starter
from sitesift.models.model import NGRAM_ANSWER, Model
from sitesift.models.ngrams import hashed_ngrams
from sitesift.models.passages import Passage, read_passages
from sitesift.models.pictures import Crop
from sitesift.models.pretrained import Pretrained
from sitesift.models.training.examples import PictureExample, written_rows
from sitesift.models.training.fitting import Mask, fit_ngrams, fold_of, out_of_fold
from sitesift.models.training.starter import train_picture_heads
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.weighing import Weigher, text_of
from sitesift.models.wording import normalise

LANGUAGES = ("en", "id", "zh")
NEVER = -20


@dataclass(frozen=True)
class _NgramsAlone:
    head: NgramHead

    def weigh(self, passages: Sequence[Passage]) -> Floats:
        logits = self.head([(one.buckets, one.counts) for one in passages])[:, :1]
        return np.hstack([np.full((len(passages), NGRAM_ANSWER), NEVER, np.float32), logits])


def banner_starter(pictures: Sequence[Shown], pretrained: Pretrained) -> Starter:
    pictures = [one for one in pictures if one.label != "spam"]
    lines = [
        pretrained.ocr.read_all([Crop.of(one.image)], every_line=one.source != "banners")[0]
        for one in pictures
    ]
    texts = read_passages(list(map(text_of, lines)), pretrained.text, Vocabulary(run_together=True))
    written = [
        row for language, row in written_rows() if language in LANGUAGES and row["label"] != "nocontent"
    ]
    rows = [(text.buckets, text.counts) for text in texts]
    rows += [hashed_ngrams(normalise(f"{row['title']} {row['body']}"[:200])) for row in written]
    bad = np.array(
        [one.label == "gambling" for one in pictures] + [row["label"] != "normal" for row in written]
    )

    def fit(chosen: Mask) -> NgramHead:
        weights = np.concatenate([chosen * [bool(text.words) for text in texts], np.full(len(written), 0.5)])
        return fit_ngrams(rows, [(bad, weights)])

    folds = np.array([fold_of(one.group) for one in pictures])
    logits = out_of_fold(folds, lambda train, held: fit(train)([rows[i] for i in np.flatnonzero(held)])[:, 0])
    examples = [PictureExample(one.image, one.label == "gambling", one.group, "") for one in pictures]
    words: Any = _NgramsAlone(fit(np.ones(len(pictures), bool)))
    return Weigher(Model(words, *train_picture_heads(examples, texts, logits, pretrained)), pretrained).see
