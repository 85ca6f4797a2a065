"""What the banner and spam tasks have in common: all but their labels and their starter."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sitesift.models.arrays import Arrays, arrays_of
from sitesift.models.modelfile import read_model
from sitesift.models.recipes.base import ModelFile, Progress
from sitesift.models.tasks.base import Course, Example

if TYPE_CHECKING:
    from sitesift.models.images.classifier import ImageClassifier, Starter
    from sitesift.models.pretrained import Pretrained


class ImageTask(ABC):
    starter: Path
    labels: Sequence[str]
    """The harmless one, then the bad one."""
    recipes: Sequence[str] = ("default", "cnn", "vgg16", "vgg19", "resnet50", "inception_v3")

    @abstractmethod
    def _starter_in(self, arrays: Arrays, pretrained: Pretrained) -> Starter: ...

    def examples(
        self, items: Sequence[Path], labels: Sequence[str], progress: Progress
    ) -> list[Example[Path]]:
        from sitesift.models.images.duplicates import distinct

        return distinct(items, labels, progress)

    def train(
        self, recipe: str, course: Course[Path], pretrained: Pretrained, progress: Progress
    ) -> ModelFile:
        if recipe != "default":
            return self._train_published(recipe, course, pretrained, progress)
        from sitesift.models.images.revising import PREFIX
        from sitesift.models.images.teaching import teach

        starter = read_model(self.starter)
        correction = teach(self.load(starter, pretrained), course, progress)
        return ModelFile(recipe, {**starter.arrays, **arrays_of(correction, PREFIX)})

    def _train_published(
        self, recipe: str, course: Course[Path], pretrained: Pretrained, progress: Progress
    ) -> ModelFile:
        """An animation teaches by its last frame that is kept."""
        from sitesift.models.images.files import frames_of
        from sitesift.models.images.published import Options, shrunk, train_network

        options = Options.of(course.options)
        pictures = [shrunk(frames_of(example.item)[-1]) for example in course.examples]
        bad = [example.label == self.labels[1] for example in course.examples]
        report = partial(progress, "Training")
        network = train_network(recipe, options, pictures, bad, course.seed, pretrained.start_torch(), report)
        return ModelFile(recipe, network.arrays())

    def load(self, model: ModelFile, pretrained: Pretrained) -> ImageClassifier:
        from sitesift.models.images.classifier import ImageClassifier, unjudged
        from sitesift.models.images.revising import load_reviser

        starter = self._starter_in(model.arrays, pretrained) if model.recipe == "default" else unjudged
        return ImageClassifier(self.labels, starter, load_reviser(model, pretrained), pretrained)
