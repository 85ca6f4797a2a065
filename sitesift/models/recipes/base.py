"""What every recipe is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

from sitesift.errors import SitesiftError
from sitesift.records import PAGE, Capture, Label, PseudoLabel, Round, Sample, Verdict

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

Progress = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is done, and how much there is."""


@dataclass(frozen=True, eq=False)
class ModelFile:
    """Numbers and plain JSON, so that loading one cannot run code."""

    recipe: str
    arrays: Mapping[str, NDArray[Any]]
    facts: Mapping[str, Any] = field(default_factory=dict)

    @property
    def task(self) -> str:
        return str(self.facts.get("task", PAGE))


@dataclass(frozen=True)
class Lesson:
    """It never holds a family of the frozen set. A recipe makes its own validation split, by family."""

    labelled: Sequence[Sample]
    unlabelled: Sequence[Sample] = ()
    rounds: int = 0
    base: ModelFile | None = None
    """The model to build on, for a recipe that can. None starts from the pretrained encoders alone."""
    seed: int = 0
    options: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Trained:
    model: ModelFile
    rounds: Sequence[Round] = ()
    pseudo_labels: Sequence[PseudoLabel] = ()


def refuse_options(options: Mapping[str, str]) -> None:
    if options:
        raise SitesiftError(f"this recipe has no option {next(iter(options))!r}: it has none")


class PageJudge(Protocol):
    def judge(self, captures: Sequence[Capture]) -> list[Verdict]: ...


class Recipe(Protocol):
    reads_whole_screen: bool
    """Whether it needs `Capture.screen_lines`."""
    usual_rounds: int
    """When the user names no number."""

    def labels_needed(self, options: Mapping[str, str]) -> Mapping[Label, int]:
        """The fewest of each label that it can train on. Refuses an option that it does not have."""

    def train(self, lesson: Lesson, pretrained: Pretrained, progress: Progress) -> Trained: ...

    def load(self, model: ModelFile, pretrained: Pretrained, *, full_ocr: bool) -> PageJudge: ...
