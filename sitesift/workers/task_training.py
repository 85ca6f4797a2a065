"""Trains and tests the classifier of a task on a user's data set."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import batched

from sitesift.db.trainings import begin_training
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.models import gate
from sitesift.models.assessment import Assessment
from sitesift.models.evaluation import Result
from sitesift.models.holdout import Page, freeze, unseen
from sitesift.models.modelfile import from_bytes, to_bytes, version_of
from sitesift.models.origin import Story, with_origin
from sitesift.models.pretrained import Pretrained
from sitesift.models.recipes.base import ModelFile, Progress, Trained
from sitesift.models.tasks import task_named
from sitesift.models.tasks.base import Course
from sitesift.settings import Settings, cores
from sitesift.workers.concluding import Report, conclude
from sitesift.workers.datasets import Dataset
from sitesift.workers.training import Plan
from sitesift.workers.versions import Versions

MIN_EXAMPLES = 2
BATCH = 64


class TaskSchool:
    def __init__(
        self,
        versions: Versions,
        settings: Settings,
        source: str,
        progress: Progress,
        say: Callable[[str], None],
    ) -> None:
        self._versions, self._progress, self._say = versions, progress, say
        self._task, self._pretrained = task_named(versions.task), Pretrained(settings, cores())
        self._data = Dataset(versions.task, source, progress)
        for note in self._data.notes:
            say(f"{note}.")

    def train(self, plan: Plan) -> Report:
        """The caller holds `sole_trainer`."""
        versions, data = self._versions, self._data
        rival_version = versions.active()
        rival = versions.load(rival_version)
        pages = data.pages if data.has_splits else freeze(data.pages, rival)
        taught = [page for page in pages if not page.frozen]
        examples = [replace(data.examples[page.id], group=page.family) for page in taught]
        counts = Counter(example.label for example in examples)
        if sum(count >= MIN_EXAMPLES for count in counts.values()) < 2:
            found = ", ".join(f"{count} {label}" for label, count in counts.items()) or "none"
            raise SitesiftError(f"training needs {MIN_EXAMPLES} each of two labels, and there are {found}")
        self._say(f"Examples: {len(taught):,} to train on, {len(pages) - len(taught):,} frozen.")

        number = begin_training(versions.engine, uses_crawl=False)
        course = Course(examples, plan.seed, plan.options)
        model = self._task.train(plan.recipe, course, self._pretrained, self._progress)
        model = replace(model, facts={**model.facts, "task": versions.task})
        story = Story(seed=plan.seed, options=dict(plan.options), labels=dict(counts))
        content = to_bytes(with_origin(model, story, None, [page.marks for page in taught]))
        model = from_bytes(content, "that was trained")

        tests = [page for page in unseen(pages, model, rival) if page.frozen]
        ruling = gate.rule_for_task(self._results(model, tests), self._results(rival, tests), rival_version)
        trained = Trained(model)
        ruling = transact(
            versions.engine, lambda c: conclude(c, versions, number, rival_version, trained, content, ruling)
        )
        return Report(version_of(model), ruling, len(taught))

    def assess(self, model: ModelFile) -> Assessment:
        candidates = [page for page in self._data.pages if page.frozen is not False]
        if not (pages := unseen(candidates, model)):
            cause = "the model has learnt from them all" if candidates else "none is in the test split"
            raise SitesiftError(f"there are no examples to evaluate on: {cause}")
        if known := len(candidates) - len(pages):
            self._say(f"{known:,} examples are left out: the model learnt from them, or from their like.")
        return Assessment(version_of(model), self._results(model, pages), (), ())

    def _results(self, model: ModelFile, pages: Sequence[Page[str]]) -> list[Result]:
        classifier, results = self._task.load(model, self._pretrained), list[Result]()
        for batch in batched(pages, BATCH, strict=False):
            self._progress("Testing", len(results), len(pages))
            answers = classifier.classify([self._data.examples[page.id].item for page in batch])
            results += [
                Result(str(page.label), answer.label, answer.confidence, page.family)
                for page, answer in zip(batch, answers, strict=True)
            ]
        return results
