"""One training, from the stored labels to the gate's decision."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest

from sitesift.db.lessons import store_sides
from sitesift.db.trainings import begin_training, end_training
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.models import gate
from sitesift.models.analyser import Analyser
from sitesift.models.evaluation import results_of
from sitesift.models.holdout import Page, freeze, shortfall, unseen
from sitesift.models.modelfile import from_bytes, to_bytes, version_of
from sitesift.models.origin import Story, with_origin
from sitesift.models.pretrained import Pretrained
from sitesift.models.recipes import recipe_named
from sitesift.models.recipes.base import Lesson, ModelFile, Progress, Trained
from sitesift.records import Decision, Label
from sitesift.settings import Settings, cores
from sitesift.workers.active import equip
from sitesift.workers.concluding import Report, conclude
from sitesift.workers.material import Crawl, Material, counted
from sitesift.workers.table import Table
from sitesift.workers.versions import Versions

# A recipe holds its pages in memory, screenshots included.
MAX_LABELLED = 10_000


@dataclass(frozen=True)
class Plan:
    recipe: str = "default"
    rounds: int = 0
    seed: int = 0
    options: Mapping[str, str] = field(default_factory=dict)
    pool: int = 2000
    from_scratch: bool = False
    table: str | None = None
    keep_unpromoted: bool = True


class Training:
    """The caller holds `sole_trainer`. Until the one transaction at the end, no model changes."""

    def __init__(
        self,
        versions: Versions,
        settings: Settings,
        plan: Plan,
        progress: Progress,
        say: Callable[[str], None],
    ) -> None:
        self._versions, self._settings, self._plan, self._progress = versions, settings, plan, progress
        self._engine, self._recipe = versions.engine, recipe_named(plan.recipe)
        self._say = say
        self._rival_version = versions.active()
        self._rival = versions.load(self._rival_version)
        self._base = None if plan.from_scratch else versions.base_for(plan.recipe)

    def run(self) -> Report:
        number = begin_training(self._engine, uses_crawl=self._plan.rounds > 0 and not self._plan.table)
        try:
            return self._run(number)
        except SitesiftError as error:  # Another try would end the same way.
            transact(self._engine, partial(end_training, training=number, guesses=(), reason=str(error)))
            raise

    def _run(self, number: int) -> Report:
        plan = self._plan
        material, pages = self._gather()
        self._progress("Loading the models", 0, 1)
        pretrained = equip(Pretrained.load(self._settings, cores()), self._engine)
        labelled = _balanced(
            [page for page in pages if page.label and not page.frozen], MAX_LABELLED, plan.seed
        )
        pool = [page for page in pages if not (page.label or page.frozen)] if plan.rounds else []
        pool = _balanced(pool, plan.pool, plan.seed)
        frozen = sum(bool(page.label and page.frozen) for page in pages)
        self._say(
            f"Pages: {len(labelled):,} labelled to train on, {frozen:,} frozen, {len(pool):,} unlabelled."
        )
        trained = self._train(material, labelled, pool, pretrained)
        content = to_bytes(trained.model)
        model = from_bytes(content, "that was trained")  # The gate tests what the workers would load.
        ruling = self._test(model, material, pages, pretrained)
        kept = content if ruling.decision is Decision.PROMOTED or plan.keep_unpromoted else b""
        # A table's rows are not sites.
        trained = replace(trained, model=model, pseudo_labels=() if plan.table else trained.pseudo_labels)
        ruling = transact(
            self._engine,
            lambda c: conclude(c, self._versions, number, self._rival_version, trained, kept, ruling),
        )
        if ruling.decision is Decision.PROMOTED:
            self._versions.queue_refresh()
        return Report(version_of(model), ruling, len(labelled) + len(pool))

    def _gather(self) -> tuple[Material, list[Page]]:
        """Every page is on its side, and the sides are stored, before any is learnt from."""
        plan = self._plan
        needed = self._recipe.labels_needed(plan.options)
        material: Material
        if plan.table:
            material = Table(plan.table, self._settings, self._progress)
        else:
            material = Crawl(self._engine, self._progress, plan.pool if plan.rounds else 0, plan.seed)
        for note in material.notes:
            self._say(f"{note}.")
        pages = material.pages if plan.table else freeze(material.pages, self._rival)
        if lacking := shortfall(pages, needed, freezing=not plan.table):
            wanted = ", ".join(f"{more} more {label}" for label, more in lacking.items())
            raise SitesiftError(f"too few labels for the {plan.recipe} recipe: it needs {wanted}")
        if not any(page.label and not page.frozen for page in pages):
            raise SitesiftError("there are no labels to train on: add some with `sitesift label`")
        if not plan.table:
            sides = {page.id: bool(page.frozen) for page in pages if page.label}
            transact(self._engine, partial(store_sides, frozen=sides))
        return material, pages

    def _train(
        self, material: Material, labelled: list[Page], pool: list[Page], pretrained: Pretrained
    ) -> Trained:
        plan = self._plan
        samples = [
            material.sample(page, pretrained, whole_screen=self._recipe.reads_whole_screen)
            for page in counted("Reading pages", [*labelled, *pool], self._progress)
        ]
        lesson = Lesson(
            samples[: len(labelled)],
            samples[len(labelled) :],
            plan.rounds,
            self._base,
            plan.seed,
            plan.options,
        )
        trained = self._recipe.train(lesson, pretrained, self._progress)
        guessed = {guess.sample for guess in trained.pseudo_labels}
        learnt = [page.marks for page in (*labelled, *(page for page in pool if page.id in guessed))]
        parent = version_of(self._base) if self._base else None
        counts = Counter(str(page.label) for page in labelled if page.label)
        story = Story(parent, plan.seed, dict(plan.options), dict(counts), tuple(trained.rounds))
        return replace(trained, model=with_origin(trained.model, story, self._base, learnt))

    def _test(
        self, model: ModelFile, material: Material, pages: list[Page], pretrained: Pretrained
    ) -> gate.Ruling:
        new, rival = (
            Analyser(each, pretrained, full_ocr=self._settings.full_ocr) for each in (model, self._rival)
        )
        new.prove()
        tests = [page for page in unseen(pages, model, self._rival) if page.label and page.frozen]
        ours, theirs = (
            results_of(tests, material.judge(tests, analyser, pretrained, self._progress))
            for analyser in (new, rival)
        )
        ruling = gate.rule(ours, theirs, self._rival_version)
        if self._plan.table:
            return gate.Ruling(
                Decision.UNDECIDED, "trained on a table, so never promoted by itself", ruling.figures
            )
        return ruling


def _balanced(pages: Sequence[Page], limit: int, seed: int) -> list[Page]:
    """A seeded sample that takes from each label in turn, so that the rare ones are kept."""
    shuffled = random.Random(seed).sample(list(pages), len(pages))
    each = ([page for page in shuffled if page.label == label] for label in (*Label, None))
    return sorted(
        [page for turn in zip_longest(*each) for page in turn if page][:limit], key=lambda page: page.id
    )
