"""Compares the published networks, each with and without augmentation, by a Friedman test.

Each is trained on all but one of five grouped folds of the spam pictures, improved set included, and tested
on that one. The folds are the test's blocks. With --reduced, a backbone sees each picture only once, with
two altered copies, and one without pretrained weights is left out.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from scipy.stats import friedmanchisquare, rankdata

from benchmarks.images.corpus import pictures_in
from sitesift.errors import SitesiftError
from sitesift.models.images.augmenting import altered
from sitesift.models.images.published import Network, Options, body_of, planes, shrunk, train_network
from sitesift.models.published.image_networks import PRETRAINED
from sitesift.models.published.loop import RATE, fit, run
from sitesift.models.tasks.spam import TASK
from sitesift.models.training.fitting import FOLDS, fold_of

ALTERED_COPIES = 2


def _has_weights(recipe: str) -> bool:
    try:
        return recipe in PRETRAINED and bool(PRETRAINED[recipe].folder())
    except SitesiftError:
        return False


def _quietly(done: int, total: int) -> None:
    pass


def _accuracies(arguments: argparse.Namespace, recipe: str, has_weights: bool) -> Any:
    """A row without augmentation and one with it; a column for each fold."""
    import torch

    chosen = [one for one in pictures_in(arguments.data) if one.source in ("spam", "improved")]
    chosen = chosen[:: arguments.every]
    pictures, spam = [shrunk(one.image) for one in chosen], np.array([one.label == "spam" for one in chosen])
    folds, dice = np.array([fold_of(one.group) for one in chosen]), Random(0)

    def whole(taught: Any, tested: Any, augment: bool) -> Any:
        options = Options(augment=augment, tuning="frozen" if has_weights else "scratch")
        lesson = [pictures[i] for i in taught], spam[taught].tolist()
        network = train_network(recipe, options, *lesson, 0, arguments.device, _quietly)
        return network.logits([pictures[i] for i in tested])

    def from_features(taught: Any, tested: Any, augment: bool) -> Any:
        torch.manual_seed(0)
        head = Network(passing).to(arguments.device)
        draws = [(dice.choice(views) if augment else views[0])[i] for i in np.tile(taught, Options().epochs)]
        examples = list(zip(draws, np.tile(spam[taught], Options().epochs).tolist(), strict=True))
        fit(head, {head.head: RATE}, examples, 1, _quietly)
        return run(head, list(views[0][tested]))

    if cached := arguments.reduced and has_weights:
        body, passing = body_of(recipe, pretrained=True).to(arguments.device), torch.nn.Identity()
        passing.width = body.width
        copies = [[altered(picture, dice) for picture in pictures] for _ in range(ALTERED_COPIES)]
        views = [run(body, list(map(planes, some))) for some in (pictures, *copies)]
    scores = np.zeros((2, FOLDS))
    for augment, fold in np.ndindex(scores.shape):
        taught, tested = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        logits = (from_features if cached else whole)(taught, tested, bool(augment))
        scores[augment, fold] = np.mean((logits > 0) == spam[tested])
    return scores


def _report(weights: dict[str, bool], measured: Sequence[str], scores: Any) -> None:
    rows = zip(scores.mean(axis=1), rankdata(-scores, axis=0).mean(axis=1), strict=True)
    print(
        "| network | weights | accuracy | mean rank | augmented: accuracy | mean rank |",
        "|---" * 6 + "|",
        sep="\n",
    )
    for recipe, has_weights in weights.items():
        source = "ImageNet" if has_weights else "none" if recipe == "cnn" else "could not be downloaded"
        cells = [
            "{:.3f} | {:.1f}".format(*next(rows)) if recipe in measured else "not run |" for _ in range(2)
        ]
        print("|", " | ".join((recipe, source, *cells)), "|")
    test = friedmanchisquare(*scores)
    print(f"Friedman: chi-squared {test.statistic:.1f}, p = {test.pvalue:.2g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the corpus folder")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--processes", type=int, default=1, help="each takes one network at a time")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use only each Nth picture")
    parser.add_argument("--reduced", action="store_true", help="for a CPU")
    arguments = parser.parse_args()
    weights = {recipe: _has_weights(recipe) for recipe in TASK.recipes if recipe != "default"}
    measured = [name for name in weights if weights[name] or name == "cnn" or not arguments.reduced]
    with ProcessPoolExecutor(arguments.processes, get_context("spawn")) as pool:
        scores = list(pool.map(partial(_accuracies, arguments), measured, map(weights.get, measured)))
    _report(weights, measured, np.vstack(scores))


if __name__ == "__main__":
    main()
