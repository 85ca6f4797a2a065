"""The text of a link: normal, gambling, porn or other spam."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sitesift.models.recipes.base import ModelFile, Progress, refuse_options
from sitesift.models.tasks.base import Course, Example
from sitesift.records import Subject

if TYPE_CHECKING:
    from sitesift.models.headlines.answers import HeadlineClassifier
    from sitesift.models.pretrained import Pretrained

NEURAL = ("fused", "bert", "resnet")
BASELINES = ("cart", "gbdt", "random-forest", "bigrams")


class HeadlineTask:
    starter = Path(__file__).parents[1] / "starter" / "headline.safetensors"
    recipes: Sequence[str] = ("default", *NEURAL, *BASELINES)
    labels: Sequence[str] | None = tuple(Subject)

    def examples(self, items: Sequence[str], labels: Sequence[str], progress: Progress) -> list[Example[str]]:
        """Headlines are near copies if they differ only in their numbers, symbols or style."""
        from sitesift.models.headlines.letters import plain

        letters = ("".join(filter(str.isalpha, plain(item))) or item for item in items)
        groups = (hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16] for text in letters)
        return list(map(Example, items, labels, groups, strict=True))

    def train(
        self, recipe: str, course: Course[str], pretrained: Pretrained, progress: Progress
    ) -> ModelFile:
        if recipe in NEURAL:
            from sitesift.models.headlines.published import neural

            return neural.train(recipe, course, pretrained, progress)
        refuse_options(course.options)
        if recipe in BASELINES:
            from sitesift.models.headlines.published import baselines

            return baselines.train(recipe, course)
        from sitesift.models.headlines.classifier import NgramClassifier
        from sitesift.models.headlines.fitting import adapt
        from sitesift.models.modelfile import read_model

        texts, labels = [e.item for e in course.examples], [e.label for e in course.examples]
        return adapt(NgramClassifier.load(read_model(self.starter)), texts, labels).as_file()

    def load(self, model: ModelFile, pretrained: Pretrained) -> HeadlineClassifier:
        if model.recipe in NEURAL:
            from sitesift.models.headlines.published import neural

            return neural.load(model, pretrained)
        if model.recipe in BASELINES:
            from sitesift.models.headlines.published import baselines

            return baselines.load(model)
        from sitesift.models.headlines.classifier import NgramClassifier

        return NgramClassifier.load(model)


TASK = HeadlineTask()
