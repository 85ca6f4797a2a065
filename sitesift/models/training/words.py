"""Trains the parts of a model that read words, in three layers: readers, text judge, page judge.

Each layer learns from what the layer below said about families that it had not seen.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitesift.models.heads import Floats
from sitesift.models.model import SUBJECT_EVIDENCE, Judge, Readers, Words
from sitesift.models.passages import Encoder, Passage, find_cues
from sitesift.models.training.composing import with_written
from sitesift.models.training.examples import Example, Origin
from sitesift.models.training.fitting import (
    Mask,
    Targets,
    fit_kernel,
    fit_linear,
    fit_ngrams,
    fit_stack,
    fold_of,
    out_of_fold,
)
from sitesift.models.views import html
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Label

JUDGE_WEIGHTS = {
    Origin.PAGE: 1,
    Origin.TEXT: 1,
    Origin.SNIPPET: 0.1,
    Origin.WRITTEN: 0.25,
    Origin.COMPOSED: 0.4,
}
PAGE_WEIGHTS = {Origin.PAGE: 2, Origin.SNIPPET: 0}
HEADING_WEIGHT = 0.4
STRANGER_WEIGHT = 0.3
# Half of the written normal rows were written to mislead, so calibration leans on the real ones.
WRITTEN_TRUST = 0.2
LANGUAGE_FOLDS = 4


@dataclass(frozen=True)
class Rows:
    """What is known of each row of features. A weight of zero keeps a row from teaching."""

    examples: Sequence[Example]
    weights: Floats

    @property
    def folds(self) -> NDArray[Any]:
        return np.array([fold_of(example.group) for example in self.examples])

    @property
    def trust(self) -> Floats:
        written = [example.origin in (Origin.WRITTEN, Origin.COMPOSED) for example in self.examples]
        return np.where(written, WRITTEN_TRUST, 1).astype(np.float32)

    def questions(self) -> list[Targets]:
        labels = np.array([example.label for example in self.examples])
        bad = labels != Label.NORMAL
        has_subject = bad & (labels != Label.ATTRACTION)
        has_role = bad & np.array([example.origin is not Origin.SNIPPET for example in self.examples])
        return [
            (bad, self.weights),
            (labels == Label.PORN, self.weights * has_subject),
            (labels == Label.ATTRACTION, self.weights * has_role),
        ]


@dataclass(frozen=True)
class Trained:
    words: Words
    weighed: Floats
    """Words.weigh of each example's whole text, out of fold; the real examples first."""


def train_words(real: Sequence[Example], encoder: Encoder, without: Collection[str] = ()) -> Trained:
    """`without` names languages whose model-written texts and vocabulary are not to be used."""
    examples, vocabulary = with_written(real, without), Vocabulary(without)
    pages = html.read_pages([example.document for example in examples], encoder, vocabulary)
    families = Counter((example.origin, example.group) for example in examples)
    family_weights = np.array([families[e.origin, e.group] ** -0.5 for e in examples], np.float32)
    judge_weights = family_weights * np.array([JUDGE_WEIGHTS[e.origin] for e in examples], np.float32)

    passages = [page.whole for page in pages] + [page.heading for page in pages]
    twice = [*examples, *examples]
    shares = np.array(
        [_share(e, page, p) for e, page, p in zip(twice, pages * 2, passages, strict=True)], np.float32
    )
    # Composed pages repeat other rows' words, some under another label: they are for the judges alone.
    original = np.array([example.origin is not Origin.COMPOSED for example in twice])
    reading = Rows(twice, np.tile(family_weights, 2) * shares * original)
    evidence = out_of_fold(
        reading.folds, lambda train, held: _fit_readers(passages, reading, train)(_pick(passages, held))
    )
    strangers = _as_strangers(passages, reading, without)
    weights = np.tile(judge_weights, 2) * shares
    text_rows = Rows(twice * 2, np.concatenate([weights, weights * STRANGER_WEIGHT]))
    text, answers = _fit_judge(np.vstack([evidence, strangers]), text_rows, SUBJECT_EVIDENCE)

    wholes, headings = np.split(np.hstack([answers[: len(passages)], evidence]), 2)
    features = html.features(pages, headings, wholes)
    page_weights = judge_weights * np.array([PAGE_WEIGHTS.get(e.origin, 1) for e in examples], np.float32)
    page, page_answers = _fit_judge(features, Rows(examples, page_weights), html.SUBJECT_FEATURES)
    readers = _fit_readers(passages, reading, np.ones(len(passages), bool))
    page_rows = Rows(examples, page_weights * np.array([e.origin is not Origin.PAGE for e in examples]))
    bad, bad_weights = page_rows.questions()[0]
    bare = fit_linear(page_answers[:, :1], (bad, bad_weights * page_rows.trust**2), 100)
    return Trained(Words(readers, text, page, bare), wholes)


def _share(example: Example, page: html.PageText, passage: Passage) -> float:
    """How far an example's label is also true of one of its passages."""
    on_topic = passage.terms["jargon"] or passage.terms["general"]
    if example.tampered or (example.origin is Origin.COMPOSED and example.document.links):
        return 0
    if example.origin is Origin.PAGE and example.label is Label.ATTRACTION and not on_topic:
        return 0  # A link farm behind a harmless front.
    if not passage.words or (
        example.origin is Origin.SNIPPET
        and example.label is not Label.NORMAL
        and len(passage.words) < 12
        and not on_topic
    ):
        return 0  # The few letters on a gambling picture say nothing of gambling.
    if passage is page.heading:
        has_own = (
            example.document.title and example.document.visible_text and example.origin is not Origin.COMPOSED
        )
        return HEADING_WEIGHT if has_own else 0
    return 1


def _as_strangers(passages: list[Passage], rows: Rows, without: Collection[str]) -> Floats:
    """The evidence about each passage if its language were unknown, which teaches the judge to cope then."""
    sizes = Counter(example.language for example in rows.examples)
    folds = {language: rank % LANGUAGE_FOLDS for rank, (language, _) in enumerate(sizes.most_common())}

    def predict(train: Mask, held: Mask) -> Floats:
        vocabulary = Vocabulary({*without, *(example.language for example in _pick(rows.examples, held))})
        blind = [replace(p, cues=find_cues(p.words, vocabulary)[1]) for p in _pick(passages, held)]
        return _fit_readers(passages, rows, train)(blind)

    return out_of_fold(np.array([folds[example.language] for example in rows.examples]), predict)


def _fit_readers(passages: list[Passage], rows: Rows, train: Mask) -> Readers:
    used = train & (rows.weights > 0)
    chosen = _pick(passages, used)
    questions = [(answers[used], weights[used]) for answers, weights in rows.questions()]
    return Readers(
        fit_ngrams([(passage.buckets, passage.counts) for passage in chosen], questions),
        fit_kernel(np.stack([passage.meaning for passage in chosen]), questions),
    )


def _fit_judge(features: Floats, rows: Rows, subject: Sequence[int]) -> tuple[Judge, Floats]:
    """Also gives its out-of-fold answers."""
    bad, porn, attraction = rows.questions()
    is_bad, bad_answers = fit_stack(features, bad, rows.folds, rows.trust)
    leads_on, attraction_answers = fit_stack(features, attraction, rows.folds, rows.trust)
    # Only written rows are porn. Shown other columns, it would learn that whatever looks real is gambling.
    shown = np.zeros(features.shape[1], np.float32)
    shown[list(subject)] = 1
    is_porn = fit_linear(features * shown, porn, 0.3)
    answers = np.column_stack([bad_answers, is_porn(features), attraction_answers])
    return Judge(is_bad, is_porn, leads_on), answers


def _pick(items: Sequence[Any], mask: Mask) -> list[Any]:
    return [items[i] for i in np.flatnonzero(mask)]
