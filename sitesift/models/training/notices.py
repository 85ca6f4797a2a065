"""Trains the head that tells parked, blocked, challenge and error pages from sites."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sitesift.models.heads import Floats, Linear
from sitesift.models.passages import Encoder, Passage, read_passages
from sitesift.models.states import KINDS, NoticeHead, NoticeReaders
from sitesift.models.training.examples import Origin
from sitesift.models.training.fitting import (
    Mask,
    fit_kernel,
    fit_linear,
    fit_ngrams,
    fit_stack,
    fold_of,
    out_of_fold,
)
from sitesift.models.training.notice_examples import SITE, NoticeExample
from sitesift.models.views.html import whole_text
from sitesift.models.vocabulary import Vocabulary


def read_examples(examples: Sequence[NoticeExample], encoder: Encoder) -> list[Passage]:
    return read_passages([whole_text(example.document) for example in examples], encoder, Vocabulary())


def train_notices(examples: Sequence[NoticeExample], encoder: Encoder) -> tuple[NoticeHead, Floats]:
    """Also gives, out of fold, each example's logit of being a notice, then one for each of KINDS."""
    texts = np.array(read_examples(examples, encoder))
    kinds = np.array([example.kind for example in examples])
    folds = np.array([fold_of(example.group) for example in examples])
    weights, is_notice = _weights(examples), kinds != SITE
    questions = [(is_notice, weights), *((kinds == kind, weights * is_notice) for kind in KINDS)]

    def fit_readers(chosen: Mask) -> NoticeReaders:
        asked = [(answers[chosen], shares[chosen]) for answers, shares in questions]
        return NoticeReaders(
            fit_ngrams([(text.buckets, text.counts) for text in texts[chosen]], asked[:1]),
            fit_kernel(np.stack([text.meaning for text in texts[chosen]]), asked),
        )

    evidence = out_of_fold(folds, lambda train, held: fit_readers(train)(list(texts[held])))

    def fit_kinds(chosen: Mask) -> Linear:
        heads = [fit_linear(evidence, (answers, shares * chosen), 0.1) for answers, shares in questions[1:]]
        return Linear(np.hstack([head.weights for head in heads]), np.hstack([head.bias for head in heads]))

    everything = np.ones(len(examples), bool)
    stack, logits = fit_stack(evidence, questions[0], folds, np.ones_like(weights))
    kind_logits = out_of_fold(folds, lambda train, held: fit_kinds(train)(evidence[held]))
    head = NoticeHead(fit_readers(everything), stack, fit_kinds(everything))
    return head, np.column_stack([logits, kind_logits])


def _weights(examples: Sequence[NoticeExample]) -> Floats:
    """The more mirrors a real page has, the less each counts."""
    families = Counter(one.group for one in examples if one.origin in (Origin.PAGE, Origin.TEXT))
    return np.array([one.weight * families.get(one.group, 1) ** -0.5 for one in examples], np.float32)
