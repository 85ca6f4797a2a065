"""Holds the models, loaded once, and turns captures into verdicts."""

import io
from collections.abc import Sequence
from dataclasses import replace

from PIL import Image, ImageDraw, ImageFont

from sitesift.errors import SitesiftError
from sitesift.models.device import release_memory
from sitesift.models.modelfile import blamed_on, version_of
from sitesift.models.origin import story_of
from sitesift.models.pretrained import Pretrained
from sitesift.models.recipes import recipe_named
from sitesift.models.recipes.base import ModelFile
from sitesift.records import PAGE, Box, Capture, Document, OcrLine, Picture, State, Verdict


class Analyser:
    def __init__(self, model: ModelFile, pretrained: Pretrained, *, full_ocr: bool = False) -> None:
        self.version, self._model = version_of(model), model
        if model.task != PAGE:
            raise SitesiftError(
                f"{self.version} is a model for the task {model.task}, and cannot judge pages"
            )
        self._aids = tuple(f"with the {t} model {version_of(m)}" for t, m in pretrained.promoted.items())
        recipe = recipe_named(model.recipe)
        self.reads_whole_screen = recipe.reads_whole_screen
        with blamed_on(self.version):
            self._judge = recipe.load(model, pretrained, full_ocr=full_ocr)

    def judge(self, captures: Sequence[Capture]) -> list[Verdict]:
        verdicts = self._judge.judge(captures)
        release_memory()
        return [
            replace(verdict, model=self.version, reasons=verdict.reasons + self._aids * bool(verdict.label))
            for verdict in verdicts
        ]

    def prove(self) -> None:
        """Refuses a model that loads, and would then fail in the workers."""
        with blamed_on(self.version):
            story_of(self._model)
            for verdict in self.judge(_trial_pages()):
                sound = verdict.label and 0 <= (verdict.confidence or -1) <= 1
                if bool(sound) != (verdict.state is State.OK):
                    raise ValueError(
                        f"it gives the label {verdict.label} with confidence {verdict.confidence}"
                    )


def _trial_pages() -> list[Capture]:
    words = "The bakery on Mill Street opens at seven, with fresh bread and cakes every day of the week."
    screen, box = Image.new("RGB", (640, 400), "white"), Box(0, 0, 640, 400)
    ImageDraw.Draw(screen).text((40, 40), "Fresh bread\nevery day", "black", ImageFont.load_default(60))
    screen.save(jpeg := io.BytesIO(), "JPEG")
    lines = (OcrLine(Box(40, 40, 400, 140), "Fresh bread every day", 0.9),)
    plain = Capture("https://bakery.example/", State.OK, document=Document("Bakery", visible_text=words))
    document = replace(plain.document, pictures=(Picture(box),))
    return [
        plain,
        replace(
            plain, document=document, screenshot=jpeg.getvalue(), picture_lines=lines, screen_lines=lines
        ),
    ]
