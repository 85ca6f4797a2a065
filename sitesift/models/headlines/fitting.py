"""Fits the default model: the starter from a corpus, and a user's model from the starter."""

import zlib
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import softmax

from sitesift.models.headlines.answers import SUBJECTS
from sitesift.models.headlines.classifier import NgramClassifier, blank_weights
from sitesift.models.headlines.features import BUCKETS, features
from sitesift.models.headlines.letters import plain
from sitesift.models.headlines.spelling import learn_spelling
from sitesift.models.headlines.written import Taught, written_headlines, written_prose, written_titles
from sitesift.models.heads import Floats, Linear
from sitesift.models.logistic import refit
from sitesift.records import Subject

PENALTY = 0.04
CLEAN_WEIGHT, GUESSED_WEIGHT, SPLICED_WEIGHT, REHEARSED_WEIGHT = 0.15, 0.5, 0.4, 0.2
SURE = 0.85
PLAIN_LINKS_PER_KEPT = 8
SPLICED = 1000


def train_starter(
    real: Sequence[Taught], clean_links: Sequence[str], other_links: Sequence[str], prose: Sequence[str]
) -> NgramClassifier:
    """All of it is `plain` text. The links have no labels, but those of clean pages are nearly all normal."""
    taught = [*real, *written_headlines(), *written_titles()]
    spelling = learn_spelling([*sorted({*prose, *written_prose()}), *(one.text for one in taught)])
    taught += _spliced(real, clean_links)
    rows, links = features([one.text for one in taught]), [*clean_links, *other_links]
    first, link_rows = _fit(blank_weights(), rows, taught), features(links)
    chances = softmax(first(link_rows), axis=1)
    has_terms = link_rows[:, BUCKETS:].sum(axis=1) > 0
    guessed = {}
    for number, (link, its) in enumerate(zip(links, chances, strict=True)):
        is_clean, is_spam = number < len(clean_links), its[0] < 1 - SURE
        is_telling = its[0] < SURE or zlib.crc32(link.encode()) % PLAIN_LINKS_PER_KEPT == 0
        if is_clean and is_telling and not (is_spam and has_terms[number]):
            guessed[number] = Taught(link, Subject.NORMAL, CLEAN_WEIGHT)
        elif is_spam and not is_clean:
            guessed[number] = Taught(link, SUBJECTS[its.argmax()], GUESSED_WEIGHT)
    rows = vstack([rows, link_rows[list(guessed)]], format="csr")
    return NgramClassifier(spelling, _fit(blank_weights(), rows, [*taught, *guessed.values()]))


def adapt(starter: NgramClassifier, texts: Sequence[str], labels: Sequence[str]) -> NgramClassifier:
    """The written headlines are rehearsed, so that subjects and languages that the user lacks are kept."""
    taught = [Taught(text, Subject(label)) for text, label in zip(starter.read(texts), labels, strict=True)]
    taught += [one._replace(weight=REHEARSED_WEIGHT) for one in written_headlines()]
    rows = features([one.text for one in taught])
    return NgramClassifier(starter.spelling, _fit(starter.linear, rows, taught))


def _spliced(real: Sequence[Taught], links: Sequence[str]) -> Iterator[Taught]:
    """Doorways pad their keywords with a copied headline. Padding alone must mean nothing."""
    random, padding = Random(0), [link for link in links if len(link) >= 12]
    for one in random.sample(real, min(SPLICED, len(real))) if padding else ():
        yield Taught(plain(f"{one.text} {random.choice(padding)}"), one.label, SPLICED_WEIGHT)


def _fit(base: Linear, rows: csr_array, taught: Sequence[Taught]) -> Linear:
    truth = np.array([SUBJECTS.index(one.label) for one in taught])
    weights: Floats = np.array([one.weight for one in taught], np.float32)
    return refit(base, rows, truth, weights, PENALTY)
