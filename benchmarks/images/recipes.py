"""Compares the published networks, each with and without augmentation, by a Friedman test.

Each is trained on all but one of some grouped folds of the spam pictures, improved set included, and tested
on that one. The folds are the test's blocks.
"""

import argparse
import zlib
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import friedmanchisquare, rankdata

from benchmarks.images.corpus import pictures_in
from sitesift.errors import SitesiftError
from sitesift.models.published.image_networks import PRETRAINED
from sitesift.models.tasks.spam import TASK

QUICK_STEP = 24


class Entrant(NamedTuple):
    recipe: str
    augment: bool
    tuning: str


@cache
def _pictures(data: Path, quick: bool) -> list[tuple[Any, bool, str]]:
    from sitesift.models.images.published import shrunk

    chosen = [one for one in pictures_in(data) if one.source in ("spam", "improved")]
    return [
        (shrunk(one.image), one.label == "spam", one.group) for one in chosen[:: QUICK_STEP if quick else 1]
    ]


def _accuracy(arguments: argparse.Namespace, job: tuple[Entrant, int]) -> float:
    from sitesift.models.images.published import Options, torch, train_network

    torch.set_num_threads(1)
    (recipe, augment, tuning), fold = job
    rows = _pictures(arguments.data, arguments.quick)
    held = [zlib.crc32(group.encode()) % arguments.folds == fold for *_, group in rows]
    taught, tested = (
        [row for row, is_held in zip(rows, held, strict=True) if is_held == side] for side in (0, 1)
    )
    options = Options.of({"augment": augment, "tuning": tuning, "epochs": 1 if arguments.quick else 10})
    pictures, bad = [row[0] for row in taught], [row[1] for row in taught]
    network = train_network(recipe, options, pictures, bad, fold, arguments.device, lambda *_: None)
    return float(np.mean((network.logits([row[0] for row in tested]) > 0) == [row[1] for row in tested]))


def _tuning(recipe: str) -> str:
    try:
        return "frozen" if recipe in PRETRAINED and PRETRAINED[recipe].folder() else "scratch"
    except SitesiftError:
        return "scratch"


def _report(entrants: Sequence[Entrant], scores: Any) -> None:
    ranks = rankdata(-scores, axis=0).mean(axis=1)
    print("| network | weights | augmented | accuracy | worst fold | mean rank |\n|---|---|---|---|---|---|")
    for (recipe, augment, tuning), its, rank in zip(entrants, scores, ranks, strict=True):
        weights = (
            "ImageNet" if tuning == "frozen" else "none" if recipe == "cnn" else "not to be had: from scratch"
        )
        cells = (
            recipe,
            weights,
            "yes" if augment else "no",
            f"{its.mean():.3f}",
            f"{its.min():.3f}",
            f"{rank:.1f}",
        )
        print("|", " | ".join(cells), "|")
    test = friedmanchisquare(*scores)
    print(f"Friedman, {scores.shape[1]} folds: chi-squared {test.statistic:.1f}, p = {test.pvalue:.2g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the corpus folder")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument(
        "--quick", action="store_true", help="one epoch on a few pictures, to see that it runs"
    )
    arguments = parser.parse_args()
    tunings = {recipe: _tuning(recipe) for recipe in TASK.recipes if recipe != "default"}
    entrants = [
        Entrant(recipe, augment, tunings[recipe]) for recipe, augment in product(tunings, (False, True))
    ]
    with ProcessPoolExecutor(arguments.processes, get_context("spawn")) as pool:
        scores = list(pool.map(partial(_accuracy, arguments), product(entrants, range(arguments.folds))))
    _report(entrants, np.reshape(scores, (len(entrants), -1)))


if __name__ == "__main__":
    main()
