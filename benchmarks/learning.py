"""Compares the recipes on composed pages, with real labels hidden to form the unlabelled pool.

Each finished training is kept in the cache's `learning` folder, and is not run again.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.composed import load_composed
from benchmarks.corpus import argument_parser
from benchmarks.learning_runs import ANSWERS, FUSED, Answers, Run
from benchmarks.remembering import remembering_pages
from benchmarks.training import remembering_pretrained
from sitesift.models import gate
from sitesift.models.evaluation import Confusion, accuracy, confusion, false_alarms, macro_f1
from sitesift.records import Decision

ROUNDS, FEW, SEEDS = 3, 0.1, 5
SHRUNK = {"backbone": "resnet18", "tuning": "frozen", "epochs": "30", "width": "64"}
ITSA = {"I": ".930", "T": ".977", "IT": ".981", "SA": ".972", "ISA": ".972", "TSA": ".983", "ITSA": ".993"}
ALONE = {"html": ".906", "image": ".956", "ocr": ".980"}
PAIRS = ("html+image", "html+ocr", "image+ocr")

ALL_LABELS, FEW_LABELS = Run("default", 1), Run("default", FEW)
FEW_WITH_ROUNDS = Run("default", FEW, ROUNDS)
CORRUPTED = replace(FEW_WITH_ROUNDS, corrupted=0.3)


class Line(NamedTuple):
    name: str
    run: Run
    published: str = ""
    part: str = FUSED


def lines(options: Mapping[str, str]) -> list[Line]:
    def paper(recipe: str, labelled: float = 0.5, rounds: int = ROUNDS, **own: str) -> Run:
        return Run(recipe, labelled, rounds, {**options, **own})

    return [
        *(Line(f"{view} alone", paper("medal", rounds=0), ALONE[view], view) for view in ALONE),
        Line("their vote, no rounds", paper("medal", rounds=0)),
        *(Line(f"ITSA: {part}", paper("itsa", rounds=0, labels="four"), ITSA[part], part) for part in ITSA),
        *(Line(f"co-training, {p}", paper("co-training", views=p), ".943 to .954") for p in PAIRS),
        Line("tri-training", paper("tri-training"), ".986 (F1 .979)"),
        Line("MEDAL", paper("medal"), ".996 (F1 .993)"),
        Line("default, no rounds", Run("default")),
        Line("default", Run("default", rounds=ROUNDS)),
        Line("MEDAL, no rounds", paper("medal", FEW, rounds=0)),
        Line("MEDAL", paper("medal", FEW)),
        Line("MEDAL, more epochs", paper("medal", FEW, epochs="100", text_epochs="60")),
        Line("default, no rounds", FEW_LABELS),
        Line("default", FEW_WITH_ROUNDS),
        Line("default, 30% of pseudo-labels corrupted", CORRUPTED),
        Line("default, no rounds", ALL_LABELS),
    ]


def bad_or_not(counts: Confusion) -> float:
    """The accuracy of the binary answer, which is what ITSA published."""
    return float((counts[0, 0] + counts[1:, 1:-1].sum()) / counts.sum())


def print_table(table: Sequence[Line], answers: Callable[[Run], list[Answers]]) -> None:
    print(
        "| composed pages | labels | accuracy | macro-F1 | bad or not | normal flagged | published accuracy |"
    )
    print("|---" * 7 + "|")
    for name, run, published, part in table:
        counts = [confusion(each[part]) for each in answers(run)]
        right, binary, alarms = (np.mean(list(map(f, counts))) for f in (accuracy, bad_or_not, false_alarms))
        f1 = np.array(list(map(macro_f1, counts)))
        spread = f" ± {f1.std():.3f}" if len(f1) > 1 else ""
        shares = f"{right:.3f} | {f1.mean():.3f}{spread} | {binary:.3f}".replace("0.", ".")
        print(f"| {name} | {run.labelled:.0%} | {shares} | {alarms:.1%} | {published} |")


def print_rounds(answers: Callable[[Run], list[Answers]]) -> None:
    few, taught, whole = (
        np.mean([macro_f1(confusion(each[FUSED])) for each in answers(run)])
        for run in (FEW_LABELS, FEW_WITH_ROUNDS, ALL_LABELS)
    )
    print(f"\nThe rounds win back {(taught - few) / (whole - few):.0%} of the gap to all labels.")
    for name, new, active in (
        ("clean rounds against no rounds", FEW_WITH_ROUNDS, FEW_LABELS),
        ("corrupted rounds against no rounds", CORRUPTED, FEW_LABELS),
        ("corrupted rounds against clean rounds", CORRUPTED, FEW_WITH_ROUNDS),
    ):
        pairs = zip(answers(new), answers(active), strict=True)
        rulings = [gate.rule(ours[FUSED], theirs[FUSED], "the active model") for ours, theirs in pairs]
        refused = sum(ruling.decision is Decision.REFUSED for ruling in rulings)
        print(f"\nThe gate, {name}: refuses {refused} of {len(rulings)}")
        print(*(f"  {ruling.reason}" for ruling in rulings), sep="\n")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--seeds", type=int, default=1, help=f"of a published recipe; the default has {SEEDS}"
    )
    parser.add_argument("--full-size", action="store_true", help="the papers' networks, which need a GPU")
    arguments = parser.parse_args()
    data, pretrained = load_composed(arguments.data, arguments.cache), remembering_pretrained()
    folder = arguments.cache / "learning"
    folder.mkdir(exist_ok=True)

    def answers(run: Run) -> list[Answers]:
        seeds = SEEDS if run.recipe == "default" else arguments.seeds
        paths = [run.stored_at(folder, seed) for seed in range(seeds)]
        for seed, path in enumerate(paths):
            if not path.exists():
                print(f"{run}, seed {seed}", file=sys.stderr)
                path.write_bytes(ANSWERS.dump_json(run.measure(data, pretrained, seed)))
        return [ANSWERS.validate_json(path.read_bytes()) for path in paths]

    with remembering_pages():
        print_table(lines({} if arguments.full_size else SHRUNK), answers)
        print_rounds(answers)


if __name__ == "__main__":
    main()
