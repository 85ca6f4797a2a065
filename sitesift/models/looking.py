"""Runs the image and ocr views over the pictures of a page."""

from collections.abc import Sequence

from sitesift.models.fusion import Odds, SeenPicture, picture_features, picture_odds
from sitesift.models.model import NGRAM_ANSWER, Model
from sitesift.models.passages import Encoder, read_passages
from sitesift.models.pictures import Crop, Screenshot
from sitesift.models.views.image import ImageView
from sitesift.models.views.ocr import OcrView, worth_reading
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, OcrLine

MIN_LETTERS = 2
# One picture this bad settles the page, so the rest need no OCR.
SETTLED = 0.999


class Looker:
    def __init__(
        self, model: Model, encoder: Encoder, image: ImageView, ocr: OcrView, *, full_ocr: bool
    ) -> None:
        self._model, self._encoder, self._image, self._ocr = model, encoder, image, ocr
        self._full_ocr = full_ocr
        self._vocabulary = Vocabulary(run_together=True)

    def look_at(self, capture: Capture) -> list[SeenPicture]:
        if not capture.screenshot:
            return []
        screenshot = Screenshot(capture)
        crops = screenshot.pictures()
        collage = screenshot.collage(crops)
        looks = self._image.look([*crops, collage] if collage else crops)
        seen: dict[int, SeenPicture] = {}
        for place in worth_reading(crops, looks[: len(crops)]):
            seen[place] = self._weigh(crops[place], looks[place], self._ocr.read(crops[place]))
            if seen[place].odds.bad >= SETTLED:
                break
        pictures = [seen.get(i) or self._weigh(crop, looks[i], ()) for i, crop in enumerate(crops)]
        if collage:
            pictures.append(self._weigh(collage, looks[-1], ()))
        samples = capture.document.font_samples
        if (
            screen := screenshot.whole()
            if self._full_ocr
            else self._ocr.behind_lying_font(screenshot, samples)
        ):
            pictures.append(self._weigh(screen, None, self._ocr.read(screen, every_line=True)))
        return [picture for picture in pictures if picture.look is not None or picture.text]

    def _weigh(self, crop: Crop, look: float | None, lines: Sequence[OcrLine]) -> SeenPicture:
        text, words, ngram_logit = None, None, 0.0
        if legible := text_of(lines):
            (text,) = read_passages([legible], self._encoder, self._vocabulary)
            (words,) = self._model.words.weigh([text])
            ngram_logit = words[NGRAM_ANSWER]
        together = None if look is None else self._model.picture(picture_features(look, text, ngram_logit))[0]
        odds = picture_odds(together, words)
        return SeenPicture(crop, look, lines, text, None if words is None else Odds.of(words), odds)


def text_of(lines: Sequence[OcrLine]) -> str:
    text = " ".join(line.text for line in lines)
    return text if sum(map(str.isalpha, text)) >= MIN_LETTERS else ""
