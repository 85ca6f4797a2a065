"""The banner model: is a picture a gambling advertisement, by its look and its words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sitesift.models.fusion import Odds, SeenPicture, picture_features, picture_odds
from sitesift.models.model import NGRAM_ANSWER, Model
from sitesift.models.passages import Encoder, Passage, read_passages
from sitesift.models.pictures import Crop
from sitesift.models.stored_lines import Readings
from sitesift.models.views.image import ImageView
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import OcrLine

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

MIN_LETTERS = 2

Looks = dict[Crop, float | None]


class Weigher:
    """For a page's pictures and for files alike."""

    def __init__(self, model: Model, pretrained: Pretrained) -> None:
        self._model, self._encoder = model, pretrained.text
        self._image = ImageView(pretrained.image, model.glance, model.close_look)
        self._vocabulary = Vocabulary(run_together=True)

    def see(self, readings: Readings) -> list[SeenPicture]:
        return list(self.weigh(readings, self.look(list(readings))).values())

    def look(self, crops: Sequence[Crop]) -> Looks:
        return dict(zip(crops, self._image.look(crops), strict=True))

    def weigh(self, readings: Readings, looks: Looks) -> dict[Crop, SeenPicture]:
        texts = passages_of(readings, self._encoder, self._vocabulary)
        return {
            crop: self._see(crop, looks.get(crop), lines, texts.get(crop)) for crop, lines in readings.items()
        }

    def _see(
        self, crop: Crop, look: float | None, lines: Sequence[OcrLine], text: Passage | None
    ) -> SeenPicture:
        words = self._model.words.weigh([text])[0] if text else None
        ngram_logit = 0.0 if words is None else words[NGRAM_ANSWER]
        together = None if look is None else self._model.picture(picture_features(look, text, ngram_logit))[0]
        odds = picture_odds(together, words)
        return SeenPicture(crop, look, lines, text, None if words is None else Odds.of(words), odds)


def passages_of(readings: Readings, encoder: Encoder, vocabulary: Vocabulary) -> dict[Crop, Passage]:
    """Of the pictures that have words."""
    legible = {crop: text for crop, lines in readings.items() if (text := text_of(lines))}
    return dict(zip(legible, read_passages(list(legible.values()), encoder, vocabulary), strict=True))


def text_of(lines: Sequence[OcrLine]) -> str:
    text = " ".join(line.text for line in lines)
    return text if sum(map(str.isalpha, text)) >= MIN_LETTERS else ""
