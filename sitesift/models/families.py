"""Site families, and splits that keep each on one side. Mirrors on both sides make any score meaningless."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sitesift.models.wording import normalise
from sitesift.records import Capture, Label, Sample

MAX_CHARACTERS = 4000
# Unrelated sites say the same few words, such as "Loading, please wait".
MIN_BYTES = 60
SHINGLE_BYTES = 12
# MinHash: texts that share 90% of their shingles meet in a band 99% of the time; at 50%, 1% of the time.
BANDS, ROWS = 12, 10
_MIXERS = np.random.RandomState(0).randint(2**63, size=SHINGLE_BYTES + BANDS * ROWS, dtype=np.uint64) * 2 + 1


Fingerprint = NDArray[np.int64]
"""A number for each band. Near-duplicates have one in common; a page of few words has only zeros."""


class Member(NamedTuple):
    domain: str
    """The registrable domain."""
    group: str | None
    fingerprint: Fingerprint


def fingerprint(capture: Capture) -> Fingerprint:
    in_pictures = " ".join(line.text for line in capture.picture_lines or ())
    text = f"{capture.document.title} {capture.document.visible_text} {in_pictures}"[:MAX_CHARACTERS]
    # Mirrors differ in their numbers: dates, phone numbers and the digits in their names.
    words = " ".join(word for word in normalise(text).split() if not word.isdigit()).encode()
    if len(words) < MIN_BYTES:
        return np.zeros(BANDS, np.int64)
    shingles = sliding_window_view(np.frombuffer(words, np.uint8), SHINGLE_BYTES) @ _MIXERS[:SHINGLE_BYTES]
    least = np.outer(_MIXERS[SHINGLE_BYTES:], shingles ^ (shingles >> np.uint64(29))).min(axis=1)
    return np.asarray(least.reshape(BANDS, ROWS).sum(axis=1).view(np.int64))


def find_families(pages: Iterable[Member]) -> list[str]:
    """Joins the pages that share a domain, a group or nearly all their text.

    A family is named after the first of its domains in the alphabet.
    """
    from scipy.cluster.hierarchy import DisjointSet  # Slow, and a scan does without it.

    domains: list[str] = []
    joined = DisjointSet()
    first_with: dict[Hashable, str] = {}
    for domain, group, bands in pages:
        domains.append(domain)
        joined.add(domain)
        for mark in filter(None, (group, *bands.tolist())):
            joined.merge(domain, first_with.setdefault(mark, domain))
    names = {joined[name]: name for name in map(min, joined.subsets())}
    return [names[joined[domain]] for domain in domains]


def deal(samples: Sequence[Sample], folds: int, seed: int) -> list[int]:
    """The fold of each sample. A family is in one fold, and each label is spread as evenly as that allows."""
    families: dict[str, Counter[Label | None]] = defaultdict(Counter)
    for sample in samples:
        families[sample.family][sample.label] += 1
    names = sorted(families)
    random.Random(seed).shuffle(names)
    held: list[Counter[Label | None]] = [Counter() for _ in range(folds)]
    fold_of = {}
    for name in sorted(names, key=lambda name: -families[name].total()):
        crowding = [sum(fold[label] * count for label, count in families[name].items()) for fold in held]
        fold_of[name] = crowding.index(min(crowding))
        held[fold_of[name]] += families[name]
    return [fold_of[sample.family] for sample in samples]


def split(samples: Sequence[Sample], share: float, seed: int) -> tuple[list[Sample], list[Sample]]:
    """Holds out about `share`, a half at most, as the second list. A label's only family is in the first."""
    last = round(1 / share) - 1
    dealt = list(zip(samples, deal(samples, last + 1, seed), strict=True))
    return [s for s, fold in dealt if fold != last], [s for s, fold in dealt if fold == last]
