"""The text of a link: normal, gambling, porn or other spam."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sitesift.models.recipes.base import ModelFile, Progress
from sitesift.models.tasks.base import Course, Example
from sitesift.records import Subject

if TYPE_CHECKING:
    from sitesift.models.headlines.answers import HeadlineClassifier
    from sitesift.models.pretrained import Pretrained


class HeadlineTask:
    starter = Path(__file__).parents[1] / "starter" / "headline.safetensors"
    recipes: Sequence[str] = ("default",)
    labels: Sequence[str] | None = tuple(Subject)

    def examples(self, items: Sequence[str], labels: Sequence[str], progress: Progress) -> list[Example[str]]:
        from sitesift.models.headlines.letters import bare, fold

        return [Example(item, label, bare(fold(item))) for item, label in zip(items, labels, strict=True)]

    def train(
        self, recipe: str, course: Course[str], pretrained: Pretrained, progress: Progress
    ) -> ModelFile:
        from sitesift.models.headlines.classifier import NgramClassifier
        from sitesift.models.headlines.features import features
        from sitesift.models.headlines.fitting import Taught, refit
        from sitesift.models.modelfile import read_model

        starter = NgramClassifier.load(read_model(self.starter))
        taught = [Taught(example.item, Subject(example.label)) for example in course.examples]
        rows = features(starter.read([one.text for one in taught]))
        return NgramClassifier(refit(starter.linear, rows, taught, 0.03)).as_file()

    def load(self, model: ModelFile, pretrained: Pretrained) -> HeadlineClassifier:
        from sitesift.models.headlines.classifier import NgramClassifier

        return NgramClassifier.load(model)


TASK = HeadlineTask()
