"""Trains the head that tells parked, blocked, challenge and error pages from sites."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sitesift.models.heads import Linear
from sitesift.models.passages import Encoder, Passage, read_passages
from sitesift.models.states import KINDS, NoticeHead, notice_features
from sitesift.models.training.examples import NoticeExample
from sitesift.models.training.fitting import fit_linear
from sitesift.models.vocabulary import Vocabulary


def train_notices(
    notices: Sequence[NoticeExample], sites: Sequence[Passage], encoder: Encoder, vocabulary: Vocabulary
) -> NoticeHead:
    passages = read_passages([notice.text for notice in notices], encoder, vocabulary)
    rows = np.stack([notice_features(passage) for passage in (*passages, *sites)])
    families = Counter(notice.group for notice in notices)
    weights = np.array(
        [*(families[notice.group] ** -0.5 for notice in notices), *[1] * len(sites)], np.float32
    )
    is_notice = np.arange(len(rows)) < len(notices)
    kinds = np.array([notice.kind for notice in notices] + [""] * len(sites))
    heads = [fit_linear(rows, (kinds == kind, weights * is_notice), 3, scale=False) for kind in KINDS]
    kind = Linear(np.hstack([head.weights for head in heads]), np.hstack([head.bias for head in heads]))
    return NoticeHead(fit_linear(rows, (is_notice, weights), 3, scale=False), kind)
