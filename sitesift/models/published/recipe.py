"""What the published recipes have in common: from a lesson to a model file, and from that to a judge."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Field

from sitesift.errors import SitesiftError
from sitesift.models.device import loading_libraries
from sitesift.models.families import split
from sitesift.models.published.fusing import TEMPERATURES, Fused, best_temperature
from sitesift.models.published.judging import PublishedJudge
from sitesift.models.published.options import LABELS_NEEDED, Options
from sitesift.models.published.pupils import Pupil
from sitesift.models.published.views import NetworkView, Opinions, ask
from sitesift.models.recipes.base import Lesson, ModelFile, Progress, Trained
from sitesift.models.training.policies import as_published
from sitesift.models.training.rounds import Rounds
from sitesift.records import Label, Sample

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

with loading_libraries():
    import torch

VALIDATION_SHARE = 0.2
Views = Mapping[str, NetworkView]
Weights = Mapping[str, Mapping[str, Annotated[float, Field(ge=0, le=1)]]]


class Facts(BaseModel):
    options: dict[str, Any]
    labels: list[Label] = Field(min_length=2, max_length=len(Label))
    weights: Weights = {}
    temperature: float = Field(default=1, ge=min(TEMPERATURES), le=max(TEMPERATURES))


class PublishedRecipe[Chosen: Options](ABC):
    reads_whole_screen = True
    usual_rounds = 0
    name: str
    options: type[Chosen]

    @abstractmethod
    def build(self, options: Chosen, labels: Sequence[Label], *, to_train: bool) -> Views: ...

    @abstractmethod
    def teach(self, rounds: Rounds, views: Views, lesson: Lesson, options: Chosen) -> None: ...

    @abstractmethod
    def fuse(self, opinions: Opinions, weights: Weights, options: Chosen) -> Fused: ...

    def find_weights(self, opinions: Opinions, truth: Sequence[int]) -> Weights:
        return {}

    def labels_needed(self, options: Mapping[str, str]) -> Mapping[Label, int]:
        self.options.of(options)
        return LABELS_NEEDED

    def train(self, lesson: Lesson, pretrained: Pretrained, progress: Progress) -> Trained:
        options = self.options.of(lesson.options)
        allowed = LABELS_NEEDED if options.labels == "binary" else Label
        labels = [label for label in allowed if any(s.label is label for s in lesson.labelled)]
        real, validation = split(
            [s for s in lesson.labelled if s.label in labels], VALIDATION_SHARE, lesson.seed
        )
        if not validation:
            raise SitesiftError("the labels come from too few site families to keep some for validation")
        torch.manual_seed(lesson.seed)
        views = self.build(options, labels, to_train=True)
        _networks(views).to(pretrained.start_torch())
        facts = Facts(options=options.model_dump(), labels=labels)

        def tune(samples: Sequence[Sample]) -> list[Label | None]:
            opinions = ask(views, [sample.capture for sample in samples])
            truth = [labels.index(Label(str(sample.label))) for sample in samples]
            facts.weights = self.find_weights(opinions, truth)
            fused = self.fuse(opinions, facts.weights, options)
            facts.temperature = best_temperature(fused, truth)
            return [labels[choice] for choice in fused.choices]

        pupils = {name: Pupil(name, view, real, labels, progress) for name, view in views.items()}
        rounds = Rounds(pupils, lesson.unlabelled, validation, tune, as_published, progress)
        self.teach(rounds, views, lesson, options)
        # Half precision is enough for weights, but not for batch norm's variances.
        state = _networks(views).cpu().state_dict()
        arrays = {name: (part.half() if part.ndim > 1 else part).numpy() for name, part in state.items()}
        model = ModelFile(self.name, arrays, facts.model_dump(mode="json"))
        return Trained(model, rounds.history, rounds.pseudo_labels)

    def load(self, model: ModelFile, pretrained: Pretrained, *, full_ocr: bool) -> PublishedJudge:
        try:
            facts = Facts.model_validate(model.facts)
            options = self.options.of(facts.options)
            views = self.build(options, facts.labels, to_train=False)
            networks = _networks(views)
            state = {name: torch.tensor(model.arrays[name]) for name in networks.state_dict()}
            if not all(part.isfinite().all() for part in state.values()):
                raise ValueError("a weight is not a number")
            networks.load_state_dict(state)
        except (ValueError, KeyError, RuntimeError, SitesiftError) as error:
            cause = " ".join(str(error).split())[:200]
            raise SitesiftError(f"this is not a whole {self.name} model: {cause}") from error
        networks.to(pretrained.start_torch())

        def fuse(opinions: Opinions) -> Fused:
            return self.fuse(opinions, facts.weights, options).softened(facts.temperature)

        return PublishedJudge(views, fuse, facts.labels, pretrained)


def _networks(views: Views) -> torch.nn.ModuleDict:
    return torch.nn.ModuleDict({name: view.network for name, view in views.items()})
