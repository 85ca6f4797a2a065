"""Fits the default model: the starter from nothing, and a user's from the starter."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from sitesift.models.complaints.calibration import Places, best_scale, out_of_fold
from sitesift.models.complaints.concepts import concepts
from sitesift.models.complaints.default import DefaultClassifier, Signs, blank
from sitesift.models.complaints.features import BUCKETS, Reading, ones
from sitesift.models.complaints.written import BOTH, COMPUTER, NONE, OBSCENE, SECTIONS, composed
from sitesift.models.heads import Floats, Linear
from sitesift.models.logistic import refit
from sitesift.models.tasks.base import Example

PENALTY, SIGN_PENALTY = 0.05, 0.1
# A written text comes in three forms. As to the section, all three count for less than a real row.
WRITTEN_WEIGHT, WRITTEN_SECTION_WEIGHT = 1 / 3, 0.1
# What each sign says yes to. Real rows name one section and may fit the other too, so they never teach a no.
SIGNS = (SECTIONS, (COMPUTER,), (OBSCENE,))
# Concepts that name the offence itself start from this weight, and not from 0.
TELLING = {
    COMPUTER: ("intrusion", "malware", "fraud"),
    OBSCENE: ("obscene", "nudity", "intimate", "morphing"),
}
HEAD_START = 3


def fit_starter(real: Sequence[Example[str]]) -> DefaultClassifier:
    examples = [*real, *composed()]
    reading = Reading.of([one.item for one in examples])
    rarity = reading.rarity()
    rows, labels = reading.rows(rarity), np.array([one.label for one in examples])
    is_real = np.arange(len(examples)) < len(real)
    weights = np.where(is_real, 1, WRITTEN_WEIGHT).astype(np.float32)

    plain = np.flatnonzero(np.isin(labels, SECTIONS))
    truth, groups = (labels[plain] == OBSCENE).astype(np.intp), [examples[place].group for place in plain]
    counts = np.where(is_real, 1, WRITTEN_SECTION_WEIGHT).astype(np.float32)[plain]
    sections = _calibrated(_leaning([COMPUTER], [OBSCENE]), rows[plain], truth, counts, groups, 0)
    signs = []
    for yes in SIGNS:
        base, said = _leaning([], yes), np.isin(labels, [*yes, BOTH])
        taught = np.flatnonzero(said | ~is_real)
        signs.append(refit(base, rows[taught], said[taught].astype(np.intp), weights[taught], SIGN_PENALTY))
    return DefaultClassifier(list(SECTIONS), sections, Signs(rarity, _yes_minus_no(signs)))


def adapt(starter: DefaultClassifier, examples: Sequence[Example[str]], seed: int) -> DefaultClassifier:
    """A section such as 66C starts from what the starter knows of 66."""
    labels, truth = numbered(examples)
    groups, old = [one.group for one in examples], starter.sections
    rows = _without_rare(Reading.of([one.item for one in examples]).rows(starter.signs.rarity), groups)
    kin = np.array([[label.startswith(section) for label in labels] for section in SECTIONS], np.float32)
    base = Linear(old.weights @ kin, old.bias @ kin)
    sections = _calibrated(base, rows, truth, np.ones(len(truth), np.float32), groups, seed)
    return DefaultClassifier(labels, sections, signs_with(starter.signs, examples))


def signs_with(old: Signs, examples: Sequence[Example[str]]) -> Signs:
    """Whatever their sections, a user's rows show what a complaint is like."""
    written = composed()
    everything = [*examples, *written]
    rows = Reading.of([one.item for one in everything]).rows(old.rarity)
    rows = _without_rare(rows, [one.group for one in everything])
    truth = np.array([True] * len(examples) + [one.label != NONE for one in written], np.intp)
    # However many they are, they must not outweigh the few texts that are no complaint.
    share = min(1, WRITTEN_WEIGHT * len(written) / len(examples))
    weights = np.array([share] * len(examples) + [WRITTEN_WEIGHT] * len(written), np.float32)
    yes = np.array([0, 1], np.float32)
    heads = [
        Linear(slopes[:, None] * yes, bias * yes)
        for slopes, bias in zip(old.linear.weights.T, old.linear.bias, strict=True)
    ]
    return Signs(old.rarity, _yes_minus_no([refit(heads[0], rows, truth, weights, SIGN_PENALTY), *heads[1:]]))


def numbered(examples: Sequence[Example[str]]) -> tuple[list[str], Places]:
    labels, truth = np.unique([one.label for one in examples], return_inverse=True)
    return labels.tolist(), truth


def groups_with(rows: csr_array, groups: Sequence[str]) -> Floats:
    """For each column, how many groups have it."""
    names, numbers = np.unique(groups, return_inverse=True)
    by_group = ones(numbers[:, None], len(names)).T @ rows
    return np.asarray(by_group.sign().sum(axis=0), np.float32)


def _leaning(*columns: Sequence[str]) -> Linear:
    """Weights to start from, given the sections that each column stands for."""
    base = blank(len(columns))
    for column, sections in enumerate(columns):
        for name in (name for section in sections for name in TELLING[section]):
            base.weights[BUCKETS + concepts().names.index(name), column] = HEAD_START
    return base


def _without_rare(rows: csr_array, groups: Sequence[str]) -> csr_array:
    """What only one complaint says, such as a name, is not learnt."""
    kept = groups_with(rows, groups) > 1
    kept[BUCKETS:] = True
    return csr_array(rows.multiply(kept[None]))


def _calibrated(
    base: Linear, rows: csr_array, truth: Places, weights: Floats, groups: Sequence[str], seed: int
) -> Linear:
    def fit(taught: Places) -> Linear:
        return refit(base, rows[taught], truth[taught], weights[taught], PENALTY)

    held, scores = out_of_fold(lambda taught, held: fit(taught)(rows[held]), truth, groups, seed)
    scale, fitted = best_scale(scores, truth[held]), fit(np.arange(len(truth)))
    return Linear(scale * fitted.weights, scale * fitted.bias)


def _yes_minus_no(heads: Sequence[Linear]) -> Linear:
    weights = np.hstack([np.diff(head.weights) for head in heads])
    return Linear(weights, np.hstack([np.diff(head.bias) for head in heads]))
