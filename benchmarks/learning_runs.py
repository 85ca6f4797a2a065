"""One training on the composed pages, scored on their test split."""

import hashlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from benchmarks.composed import Composed
from sitesift.models.evaluation import Result, results_of
from sitesift.models.families import split
from sitesift.models.pretrained import Pretrained
from sitesift.models.published.fusing import weigh
from sitesift.models.recipes import recipe_named
from sitesift.models.recipes.base import Lesson, Recipe
from sitesift.models.recipes.default import Default
from sitesift.models.training.policies import guarded
from sitesift.models.training.rounds import Ballot, Policy
from sitesift.records import Label, Sample, Verdict

FUSED = "fused"
Answers = dict[str, list[Result]]
"""Of the whole model, of each view alone, and of each of ITSA's combinations."""
ANSWERS = TypeAdapter(Answers)


@dataclass(frozen=True)
class Run:
    recipe: str
    labelled: float = 0.5
    """The share of `train` that keeps its labels. The rest is the pool."""
    rounds: int = 0
    options: Mapping[str, str] = field(default_factory=dict)
    corrupted: float = 0

    def stored_at(self, folder: Path, seed: int) -> Path:
        return folder / f"{self.recipe}-{hashlib.sha256(repr(self).encode()).hexdigest()[:8]}-{seed}.json"

    def measure(self, data: Composed, pretrained: Pretrained, seed: int) -> Answers:
        hidden, labelled = split(data.train, self.labelled, seed) if self.labelled < 1 else ([], data.train)
        pool = [replace(sample, label=None) for sample in hidden]
        recipe: Recipe = recipe_named(self.recipe)
        if self.corrupted:
            recipe = Default(policy=_corrupting(self.corrupted, seed))
        lesson = Lesson(labelled, pool, self.rounds, seed=seed, options=self.options)
        model = recipe.train(lesson, pretrained, lambda *_: None).model
        verdicts = recipe.load(model, pretrained, full_ocr=False).judge([s.capture for s in data.test])
        parts = {view: {view: 1.0} for view in ("html", "image", "ocr")} | model.facts.get("weights", {})
        answers = {name: [_reweighed(v, weights) for v in verdicts] for name, weights in parts.items()}
        return {name: results_of(data.test, its) for name, its in (answers | {FUSED: verdicts}).items()}


def _reweighed(verdict: Verdict, weights: Mapping[str, float]) -> Verdict:
    """From these views only. If they abstain that is a mistake, so that all rows count the same pages."""
    given = {view: verdict.scores.get(view) for view in weights}
    opinions = {view: np.array([[s[label] for label in Label]]) for view, s in given.items() if s}
    return replace(verdict, label=list(Label)[weigh(opinions, weights).choices[0]] if opinions else None)


def _corrupting(share: float, seed: int) -> Policy:
    chance = random.Random(seed)

    def policy(
        pool: Sequence[Sample], ballots: Sequence[Ballot], teachers: Sequence[str]
    ) -> dict[int, Label]:
        taken = guarded(pool, ballots, teachers)
        for place in chance.sample(list(taken), round(share * len(taken))):
            wrong = {Label.NORMAL, Label.GAMBLING, Label.ATTRACTION} - {taken[place]}
            taken[place] = chance.choice(sorted(wrong))
        return taken

    return policy
