"""Measures what 100 labels teach a starter about a language that it does not know, and what it forgets.

The shipped starter has seen the whole corpus, so one is trained here on `train` without two languages:
no rows, no model-written texts and no vocabulary. Labels are drawn from `train`, and scores are on `test`.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.corpus import Row, argument_parser, load_corpus
from benchmarks.remembering import remembering_pages
from benchmarks.training import Trainer
from sitesift.models import gate
from sitesift.models.arrays import arrays_of
from sitesift.models.evaluation import Results, caught, confusion, false_alarms, macro_f1, results_of
from sitesift.models.judging import unpack
from sitesift.models.modelfile import read_model
from sitesift.models.recipes.base import Lesson, ModelFile
from sitesift.models.recipes.default import Default
from sitesift.models.training.examples import Origin
from sitesift.models.training.words import train_words
from sitesift.records import Capture, Decision, Label, Sample, State

UNKNOWN = ("id", "zh")
LABELS_EACH = 50
MAX_NORMAL = 200
"""Of a language's normal rows in `train`: enough for the labels and a pool."""
FROZEN_EACH, DRAWS = 21, 20
"""As many as `train` freezes beside LABELS_EACH; and how many such sets are drawn from `test`."""
SEEDS = 3
ROUNDS = 3
RECIPE = Default(without=UNKNOWN)


def train_base(trainer: Trainer) -> ModelFile:
    corpus = trainer.corpus
    families = {row["group"] for row in (*corpus.pages, *corpus.texts) if row["lang"] in UNKNOWN}

    def known(row: Row) -> bool:
        return row["split"] == "train" and row["lang"] not in UNKNOWN and row["group"] not in families

    words = train_words(corpus.examples(known), trainer.pretrained.text, UNKNOWN).words
    return ModelFile("starter", arrays_of(replace(unpack(read_model())[0], words=words)))


def samples_of(trainer: Trainer, split: str, in_language: Callable[[str], bool]) -> list[Sample]:
    examples = trainer.corpus.examples(lambda row: row["split"] == split and in_language(row["lang"]))
    return [
        Sample(
            number, Capture(str(number), State.OK, document=example.document), example.group, example.label
        )
        for number, example in enumerate(examples)
        if example.origin is not Origin.SNIPPET
    ]


def lesson_of(samples: Sequence[Sample], base: ModelFile, seed: int) -> Lesson:
    """Half the labels are normal. The pool is the rest, without the labels' families."""
    dice = random.Random(seed)
    normal, bad = ([s for s in samples if (s.label is Label.NORMAL) == wanted] for wanted in (True, False))
    normal = random.Random(0).sample(normal, min(len(normal), MAX_NORMAL))
    labelled = dice.sample(normal, LABELS_EACH) + dice.sample(bad, LABELS_EACH)
    families = {sample.family for sample in labelled}
    pool = [replace(sample, label=None) for sample in (*normal, *bad) if sample.family not in families]
    return Lesson(labelled, pool, base=base, seed=seed)


def report(name: str, models: Sequence[ModelFile], test: Sequence[Sample], trainer: Trainer) -> list[Results]:
    captures = [sample.capture for sample in test]
    judges = (RECIPE.load(model, trainer.pretrained, full_ocr=False) for model in models)
    results: list[Results] = [results_of(test, judge.judge(captures)) for judge in judges]
    counts = list(map(confusion, results))
    cells = []
    for figure in (caught, false_alarms, macro_f1):
        values = [figure(each) for each in counts]
        cells.append(f"{np.mean(values):.3f} ({min(values):.3f} to {max(values):.3f})")
    print(f"{name:<40}{counts[0][1:].sum():>5}{counts[0][0].sum():>7}", *cells, sep="  ", flush=True)
    return results


def report_gate(models: Sequence[Results], base: Results) -> None:
    dice, pairs = random.Random(0), [list(zip(results, base, strict=True)) for results in models]
    promoted = 0
    for both in pairs * DRAWS:
        sides = ([p for p in both if (p[0].truth == Label.NORMAL) == wanted] for wanted in (True, False))
        new, old = zip(*(pair for side in sides for pair in dice.sample(side, FROZEN_EACH)), strict=True)
        promoted += gate.rule(new, old, "the base").decision is Decision.PROMOTED
    print(f"  the gate promotes it on {promoted} of {len(pairs) * DRAWS} frozen sets", flush=True)


def measure(trainer: Trainer, base: ModelFile) -> None:
    print(f"{'':<40}  bad normal  flagged of bad, flagged of normal, macro-F1: mean (range) over seeds")
    known = samples_of(trainer, "test", lambda language: language not in UNKNOWN)
    report("known languages, before", [base], known, trainer)
    for language in UNKNOWN:
        train, test = (samples_of(trainer, split, language.__eq__) for split in ("train", "test"))
        (before,) = report(f"{language}, before", [base], test, trainer)
        for rounds in (0, ROUNDS):
            lessons = (replace(lesson_of(train, base, seed), rounds=rounds) for seed in range(SEEDS))
            models = [RECIPE.train(lesson, trainer.pretrained, lambda *_: None).model for lesson in lessons]
            report_gate(report(f"{language}, {rounds} rounds", models, test, trainer), before)
            report(f"known languages, after {language}, {rounds} rounds", models, known, trainer)


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    trainer = Trainer(load_corpus(arguments.data, arguments.cache))
    with remembering_pages():
        measure(trainer, train_base(trainer))


if __name__ == "__main__":
    main()
