"""The banner model: is a picture a gambling advertisement, by its look and its words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sitesift.models.fusion import Odds, SeenPicture, picture_features, picture_odds
from sitesift.models.heads import Floats
from sitesift.models.model import NGRAM_ANSWER, Model
from sitesift.models.passages import Encoder, Passage, read_passages
from sitesift.models.pictures import Crop
from sitesift.models.stored_lines import Readings
from sitesift.models.views.image import ImageView, Looks
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import OcrLine

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

MIN_LETTERS = 2
# What earns a picture more attention: a term of one of these kinds, or words this likely to be bad.
TELLING_TERMS, TELLING_WORDS = ("gambling", "porn", "hint", "offer", "referral"), 0.3


class Weigher:
    """For a page's pictures and for files alike."""

    def __init__(self, model: Model, pretrained: Pretrained) -> None:
        self._model, self._encoder = model, pretrained.text
        self.image = ImageView(pretrained.image, model.glance, model.close_look)
        self._vocabulary = Vocabulary(run_together=True)

    def see(self, readings: Readings) -> list[SeenPicture]:
        return list(self.weigh(readings, self.image.look(list(readings))).values())

    def weigh(self, readings: Readings, looks: Looks) -> dict[Crop, SeenPicture]:
        """A picture whose words tell is not judged by a glimpse."""
        texts = passages_of(readings, self._encoder, self._vocabulary)
        words = dict(zip(texts, self._model.words.weigh(list(texts.values())), strict=True)) if texts else {}
        telling = [crop for crop in texts if crop in looks and tells(texts[crop], Odds.of(words[crop]))]
        looks = looks | self.image.look(telling)
        return {
            crop: self._see(crop, looks.get(crop), lines, texts.get(crop), words.get(crop))
            for crop, lines in readings.items()
        }

    def _see(
        self,
        crop: Crop,
        look: float | None,
        lines: Sequence[OcrLine],
        text: Passage | None,
        words: Floats | None,
    ) -> SeenPicture:
        ngram_logit = 0.0 if words is None else words[NGRAM_ANSWER]
        together = None if look is None else self._model.picture(picture_features(look, text, ngram_logit))[0]
        odds = picture_odds(together, words)
        return SeenPicture(crop, look, lines, text, None if words is None else Odds.of(words), odds)


def tells(text: Passage | None, words: Odds | None) -> bool:
    return bool(text and words and (words.bad >= TELLING_WORDS or any(map(text.terms.get, TELLING_TERMS))))


def passages_of(readings: Readings, encoder: Encoder, vocabulary: Vocabulary) -> dict[Crop, Passage]:
    """Of the pictures that have words."""
    legible = {crop: text for crop, lines in readings.items() if (text := text_of(lines))}
    return dict(zip(legible, read_passages(list(legible.values()), encoder, vocabulary), strict=True))


def text_of(lines: Sequence[OcrLine]) -> str:
    text = " ".join(line.text for line in lines)
    return text if sum(map(str.isalpha, text)) >= MIN_LETTERS else ""
