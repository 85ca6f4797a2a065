"""Judges pages with a starter, and with what a user's labels have added to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sitesift.models.adaptation import Adaptation
from sitesift.models.evidence import gather
from sitesift.models.fusion import Odds
from sitesift.models.model import Model
from sitesift.models.recipes.base import ModelFile
from sitesift.models.rulings import Case
from sitesift.models.sights import Sight, Viewer
from sitesift.models.tampering.inspector import Inspector
from sitesift.models.verdicts import decide
from sitesift.records import Capture, Label, Verdict


def unpack(file: ModelFile) -> tuple[Model, Adaptation | None]:
    """Checks the file of a starter, or of the default recipe."""
    adaptation = None if file.recipe == "starter" else Adaptation.from_arrays(file.arrays)
    return Model.from_arrays(file.arrays), adaptation


@dataclass(frozen=True)
class AdaptedJudge:
    viewer: Viewer
    adaptation: Adaptation | None
    inspector: Inspector

    def judge(self, captures: Sequence[Capture]) -> list[Verdict]:
        sights = self.viewer.see(captures)
        if self.adaptation:
            gathered = gather(sights, self.viewer.pretrained.image)
            sights = list(map(self.adaptation.correct, sights, gathered, strict=True))
        self.inspector.read_ahead(captures, [seen.page for seen in sights])
        return list(map(self._decide, captures, sights, strict=True))

    def _decide(self, capture: Capture, seen: Sight) -> Verdict:
        html = Odds.of(seen.document)
        inspection = self.inspector.inspect(capture, seen.page, flagged=html.label is not Label.NORMAL)
        case = Case(seen.page, inspection, html, Odds.of(seen.text), seen.pictures)
        return decide(capture, case)
