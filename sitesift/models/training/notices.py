"""Trains the head that tells parked, blocked, challenge and error pages from sites."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sitesift.models.heads import Linear
from sitesift.models.passages import Encoder, Passage, read_passages, size_of
from sitesift.models.states import KINDS, NoticeHead, notice_features
from sitesift.models.training.examples import NoticeExample
from sitesift.models.training.fitting import fit_linear
from sitesift.models.vocabulary import Vocabulary

# A site of this many words has a subject of its own, whatever phrase it quotes.
MIN_QUOTING_SIZE = 50
QUOTING_SHARE = 0.1
REWORDED_WEIGHT = 0.15


def train_notices(
    notices: Sequence[NoticeExample], sites: Sequence[Passage], encoder: Encoder, vocabulary: Vocabulary
) -> NoticeHead:
    passages = read_passages([notice.text for notice in notices], encoder, vocabulary)
    sites = [*sites, *_quoting(sites, passages, vocabulary)]
    rows = np.stack([notice_features(p) for p in (*passages, *map(_reworded, passages), *sites)])
    families = Counter(notice.group for notice in notices)
    shares = np.array([families[notice.group] ** -0.5 for notice in notices])
    weights = np.concatenate([shares, shares * REWORDED_WEIGHT, np.ones(len(sites))]).astype(np.float32)
    kinds = np.array([notice.kind for notice in notices] * 2 + [""] * len(sites))
    is_notice = kinds != ""
    heads = [fit_linear(rows, (kinds == kind, weights * is_notice), 3, scale=False) for kind in KINDS]
    kind = Linear(np.hstack([head.weights for head in heads]), np.hstack([head.bias for head in heads]))
    return NoticeHead(fit_linear(rows, (is_notice, weights), 3, scale=False), kind)


def _reworded(notice: Passage) -> Passage:
    """As if the vocabulary had none of its phrases, which is how most new notices arrive."""
    terms = notice.terms.copy()
    terms.update({key: Counter() for key in KINDS})
    return replace(notice, terms=terms)


def _quoting(
    sites: Sequence[Passage], notices: Sequence[Passage], vocabulary: Vocabulary
) -> Iterator[Passage]:
    """Sites with a notice's phrase in them, as in an article on domain names or a form's small print."""
    dice = random.Random(0)
    phrases = [term for notice in notices for key in KINDS for term in notice.terms[key]]
    for site in sites:
        if size_of(site.words) >= MIN_QUOTING_SIZE and dice.random() < QUOTING_SHARE:
            cut = dice.randrange(len(site.words))
            words = f"{site.words[:cut]} {dice.choice(phrases)} {site.words[cut:]}"
            yield replace(site, words=words, terms=vocabulary.find(words))
