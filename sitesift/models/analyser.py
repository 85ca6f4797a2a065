"""Holds the models, loaded once, and turns captures into verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from sitesift.models.device import choose_device
from sitesift.models.encoders import ImageEncoder, TextEncoder
from sitesift.models.fusion import Odds
from sitesift.models.looking import Looker
from sitesift.models.model import STARTER, Model
from sitesift.models.ocr import Ocr
from sitesift.models.passages import Encoder
from sitesift.models.verdicts import decide
from sitesift.models.views import html
from sitesift.models.views.image import ImageView
from sitesift.models.views.ocr import OcrView
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, Verdict
from sitesift.settings import Settings


@dataclass(frozen=True)
class Pretrained:
    """The large parts, which every model shares."""

    device: str
    text: Encoder
    image: ImageEncoder
    ocr: OcrView

    @classmethod
    def load(cls, settings: Settings, threads: int) -> Self:
        device = settings.device
        ocr = OcrView(Ocr(device, threads, settings.ocr_dir))
        return cls(choose_device(device), TextEncoder(device, threads), ImageEncoder(device, threads), ocr)


class Analyser:
    recipe = "starter"

    def __init__(self, model: Model, pretrained: Pretrained, *, full_ocr: bool = False) -> None:
        self.version = f"{self.recipe}-{model.digest}"
        self.device = pretrained.device
        self._model, self._encoder = model, pretrained.text
        self._vocabulary = Vocabulary()
        image = ImageView(pretrained.image, model.glance, model.close_look)
        self._looker = Looker(model, pretrained.text, image, pretrained.ocr, full_ocr=full_ocr)

    @classmethod
    def load(cls, settings: Settings, threads: int) -> Self:
        return cls(
            Model.load(settings.model or STARTER),
            Pretrained.load(settings, threads),
            full_ocr=settings.full_ocr,
        )

    def judge(self, captures: Sequence[Capture]) -> list[Verdict]:
        pages = html.read_pages([capture.document for capture in captures], self._encoder, self._vocabulary)
        documents, wholes = self._model.words.judge(pages)
        seen = self._looker.look_at_all(captures)
        verdicts = (
            decide(capture, page, Odds.of(document), Odds.of(whole), pictures, self._model.words.find_notice)
            for capture, page, document, whole, pictures in zip(
                captures, pages, documents, wholes, seen, strict=True
            )
        )
        return [replace(verdict, model=self.version) for verdict in verdicts]
