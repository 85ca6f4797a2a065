"""Judges pages with a starter, and with what a user's labels have added to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sitesift.models.adaptation import Adaptation
from sitesift.models.evidence import gather
from sitesift.models.fusion import Odds
from sitesift.models.model import Model
from sitesift.models.recipes.base import ModelFile
from sitesift.models.sights import Viewer
from sitesift.models.verdicts import decide
from sitesift.records import Capture, Verdict


def unpack(file: ModelFile) -> tuple[Model, Adaptation | None]:
    """Checks the file of a starter, or of the default recipe."""
    adaptation = None if file.recipe == "starter" else Adaptation.from_arrays(file.arrays)
    return Model.from_arrays(file.arrays), adaptation


@dataclass(frozen=True)
class AdaptedJudge:
    viewer: Viewer
    adaptation: Adaptation | None

    def judge(self, captures: Sequence[Capture]) -> list[Verdict]:
        sights = self.viewer.see(captures)
        if self.adaptation:
            gathered = gather(sights, self.viewer.pretrained.image)
            sights = list(map(self.adaptation.correct, sights, gathered, strict=True))
        find_notice = self.viewer.model.words.find_notice
        return [
            decide(capture, seen.page, Odds.of(seen.document), Odds.of(seen.text), seen.pictures, find_notice)
            for capture, seen in zip(captures, sights, strict=True)
        ]
