"""The default recipe: keeps a starter whole, and learns small corrections of its views from new labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sitesift.errors import SitesiftError
from sitesift.models.recipes.base import Lesson, ModelFile, PageJudge, Progress, Trained, refuse_options
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Label

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained
    from sitesift.models.training.rounds import Policy

MIN_LABELS = 5


@dataclass(frozen=True)
class Default:
    policy: Policy | None = None
    """Chooses pseudo-labels, in place of policies.guarded."""
    without: Collection[str] = ()
    """Languages whose model-written texts and vocabulary are not to be used."""
    reads_whole_screen = False
    usual_rounds = 0

    def labels_needed(self, options: Mapping[str, str]) -> Mapping[Label, int]:
        """A starter knows the bad labels, so its false alarms are enough to learn from."""
        refuse_options(options)
        return {Label.NORMAL: MIN_LABELS}

    def train(self, lesson: Lesson, pretrained: Pretrained, progress: Progress) -> Trained:
        from sitesift.models.training.adapting import adapt

        more = MIN_LABELS - sum(sample.label is not Label.NORMAL for sample in lesson.labelled)
        if lesson.base is None and more > 0:
            raise SitesiftError(
                f"too few labels to do without a starter: it needs {more} more that are not normal"
            )
        return adapt(lesson, pretrained, progress, self.policy, self.without)

    def load(self, model: ModelFile, pretrained: Pretrained, *, full_ocr: bool) -> PageJudge:
        from sitesift.models.judging import AdaptedJudge, unpack
        from sitesift.models.sights import Viewer
        from sitesift.models.tampering.inspector import Inspector

        starter, adaptation = unpack(model)
        vocabulary = Vocabulary(self.without)
        viewer = Viewer(starter, pretrained, vocabulary, full_ocr=full_ocr, alone=adaptation is None)
        return AdaptedJudge(viewer, adaptation, Inspector.load(pretrained, vocabulary))


RECIPE = Default()
