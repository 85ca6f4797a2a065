"""Tests a model on the real labels that it never learnt from."""

from sqlalchemy import Engine

from sitesift.errors import SitesiftError
from sitesift.models.analyser import Analyser
from sitesift.models.assessment import Assessment
from sitesift.models.evaluation import results_of
from sitesift.models.holdout import unseen
from sitesift.models.origin import story_of
from sitesift.models.pretrained import Pretrained
from sitesift.models.recipes.base import ModelFile, Progress
from sitesift.models.report import render_report
from sitesift.settings import Settings, cores
from sitesift.workers.active import equip
from sitesift.workers.material import Material
from sitesift.workers.table import Table


def assess(
    engine: Engine, model: ModelFile, material: Material, settings: Settings, progress: Progress
) -> tuple[Assessment, str]:
    """Also returns the HTML report. What is left out is added to the material's notes."""
    labelled = [
        page for page in material.pages if page.label and (page.frozen or not isinstance(material, Table))
    ]
    pages = unseen(labelled, model)
    if known := len(labelled) - len(pages):
        material.notes.append(f"{known:,} labelled pages are left out: the model learnt from their families")
    if not pages:
        wanted = (
            "no row is in the test split" if isinstance(material, Table) else "add some with `sitesift label`"
        )
        raise SitesiftError(f"there are no labels to evaluate on: {'; '.join(material.notes) or wanted}")

    progress("Loading the models", 0, 1)
    pretrained = equip(Pretrained.load(settings, cores()), engine)
    analyser = Analyser(model, pretrained, full_ocr=settings.full_ocr)
    verdicts = material.judge(pages, analyser, pretrained, progress)
    assessment = Assessment(analyser.version, results_of(pages, verdicts), verdicts, story_of(model).rounds)
    return assessment, render_report(assessment, lambda place: material.capture(pages[place]), material.notes)
