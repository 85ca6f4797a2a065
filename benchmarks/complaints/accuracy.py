"""Each complaint model on the same 5x5 grouped cross-validation, then on the model-written check."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.complaints.starter import argument_parser, real_complaints
from sitesift.models.complaints.fitting import fit_starter, numbered
from sitesift.models.complaints.published import bags
from sitesift.models.complaints.published_fitting import LEARNERS, Table, commonest
from sitesift.models.complaints.written import BOTH, NONE, SECTIONS, read_written, with_slips
from sitesift.models.evaluation import Result, accuracy, calibration_error, estimate
from sitesift.models.heads import Floats
from sitesift.models.tasks.base import Example

REPEATS = FOLDS = 5
CHECK = Path(__file__).with_name("check.tsv")

type Examples = Sequence[Example[str]]
type Method = Callable[[Examples, Examples], list[Result]]


def default(taught: Examples, held: Examples) -> list[Result]:
    answers = fit_starter(taught).classify([one.item for one in held])
    return [
        Result(one.label, said.label, said.confidence, one.group, needs_review=said.needs_review)
        for one, said in zip(held, answers, strict=True)
    ]


def published(recipe: str, taught: Examples, held: Examples) -> list[Result]:
    """With every word, as in the paper; `train` leaves out those of a single complaint."""
    labels, truth = numbered(taught)
    counts, groups = bags([one.item for one in taught]), [one.group for one in taught]
    buckets = commonest(counts, groups, least=1)
    ensemble = LEARNERS[recipe](Table(counts[:, buckets], truth, np.array(groups), 0))
    scores = ensemble(bags([one.item for one in held])[:, buckets].toarray())
    return _results(held, [labels[best] for best in scores.argmax(axis=1)])


def minilm(taught: Examples, held: Examples) -> list[Result]:
    texts = [one.item for one in (*taught, *held)]
    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    ngrams.fit(texts[: len(taught)])
    rows = hstack([ngrams.transform(texts), np.array(list(map(_embedding, texts)))], format="csr")
    learner = LogisticRegression(alpha=0.1, max_iter=300).fit(
        rows[: len(taught)], [one.label for one in taught]
    )
    return _results(held, learner.predict(rows[len(taught) :]).tolist())


@cache
def _encoder() -> Callable[[Sequence[str]], Floats]:
    from sitesift.models.encoders import TextEncoder

    return TextEncoder("cpu", 1).encode


@cache
def _embedding(text: str) -> Floats:
    return np.asarray(_encoder()([text])[0])


def _results(held: Examples, labels: Sequence[str]) -> list[Result]:
    return [Result(one.label, label, None, one.group) for one, label in zip(held, labels, strict=True)]


METHODS: dict[str, Method] = {
    "default": default,
    "written-only": lambda _, held: default([], held),
    "minilm": minilm,
    **{recipe: partial(published, recipe) for recipe in LEARNERS},
}


def cross_validate(method: Method, real: Examples) -> list[Result]:
    labels, groups, results = [one.label for one in real], [one.group for one in real], []
    for seed in range(REPEATS):
        for taught, held in StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed).split(
            labels, labels, groups
        ):
            results += method([real[place] for place in taught], [real[place] for place in held])
    return results


def report(name: str, results: Sequence[Result]) -> None:
    plain = [result for result in results if result.truth in SECTIONS]
    print(f"{name}: accuracy {estimate(accuracy, plain):.4f}", end="")
    if plain[0].confidence is not None:
        sure = [result for result in plain if not result.needs_review]
        print(
            f"; ECE {calibration_error(plain):.3f}; to review {1 - len(sure) / len(plain):.1%};"
            f" the rest {fmean(result.label == result.truth for result in sure):.3f}",
            end="",
        )
        for kind in (BOTH, NONE):
            if marked := [result.needs_review for result in results if result.truth == kind]:
                print(f"; {kind} to review {sum(marked)} of {len(marked)}", end="")
    print(flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    real, check, chance = real_complaints(arguments.data), read_written(CHECK), random.Random(1)
    sloppy = [replace(one, item=with_slips(with_slips(one.item, chance), chance)) for one in check]
    for name in arguments.methods:
        method = METHODS[name]
        report(
            f"{name}, Ensem_SLDR",
            method([], real) if name == "written-only" else cross_validate(method, real),
        )
        report(f"{name}, model-written", method(real, check))
        report(f"{name}, model-written with more typos", method(real, sloppy))


if __name__ == "__main__":
    main()
