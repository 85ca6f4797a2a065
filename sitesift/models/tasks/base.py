"""What a classifier of single items, such as headlines or pictures, is given and gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from sitesift.models.recipes.base import ModelFile, Progress

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained


@dataclass(frozen=True, slots=True)
class Example[Item]:
    item: Item
    label: str
    group: str
    """Copies and near copies share one, and stay on one side of a split."""


@dataclass(frozen=True)
class Course[Item]:
    """It never holds a group of the frozen set."""

    examples: Sequence[Example[Item]]
    seed: int = 0
    options: Mapping[str, str] = field(default_factory=dict)


class Answer(Protocol):
    """A task's own record may say more."""

    @property
    def label(self) -> str | None: ...

    @property
    def confidence(self) -> float | None: ...


class Classifier[Item, Said: Answer](Protocol):
    def classify(self, items: Sequence[Item]) -> list[Said]: ...


class Task[Item, Said: Answer](Protocol):
    starter: Path
    """The model file that is shipped."""
    recipes: Sequence[str]
    labels: Sequence[str] | None
    """None if a user may teach it any."""

    def examples(
        self, items: Sequence[Item], labels: Sequence[str], progress: Progress
    ) -> list[Example[Item]]:
        """A user's items, grouped with their near copies. Those not worth learning from are left out."""

    def train(
        self, recipe: str, course: Course[Item], pretrained: Pretrained, progress: Progress
    ) -> ModelFile:
        """Refuses an option that the recipe does not have."""

    def load(self, model: ModelFile, pretrained: Pretrained) -> Classifier[Item, Said]:
        """Refuses a damaged model."""
