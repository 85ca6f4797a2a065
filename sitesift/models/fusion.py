"""Joins what the views saw into one probability for each label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sitesift.models.heads import Floats, logit, sigmoid
from sitesift.models.passages import Passage
from sitesift.models.pictures import Crop
from sitesift.records import Label, OcrLine

# A verdict is doubtful unless the page is surely bad or surely not, and its label is the likely one.
SURELY_NORMAL, SURELY_BAD, LIKELY_LABEL = 0.15, 0.9, 0.6
# Words alone must be this much surer in a picture than in a page, since OCR garbles them.
OCR_DOUBT = 1.5
# What illustrates a report, or was put there by an intruder, is at most a case for review.
EXCUSED = 0.4
MAX_CONFIDENCE = 0.9999


@dataclass(frozen=True)
class Odds:
    """The probability that a page is bad; that it is porn, if so; and that it only leads on, if so."""

    bad: float
    porn: float = 0
    attraction: float = 0

    @classmethod
    def of(cls, logits: Floats) -> Self:
        return cls(*sigmoid(logits[:3]).tolist())

    @property
    def logits(self) -> Floats:
        return logit(np.array([self.bad, self.porn, self.attraction]))

    @property
    def by_label(self) -> dict[Label, float]:
        operator = self.bad * (1 - self.attraction)
        return {
            Label.NORMAL: 1 - self.bad,
            Label.GAMBLING: operator * (1 - self.porn),
            Label.PORN: operator * self.porn,
            Label.ATTRACTION: self.bad * self.attraction,
        }

    @property
    def label(self) -> Label:
        """Bad or not comes first: doubt about which kind of bad does not make a page normal."""
        chances = self.by_label
        return Label.NORMAL if self.bad < 0.5 else max(list(chances)[1:], key=chances.__getitem__)

    @property
    def confidence(self) -> float:
        return round(min(self.by_label[self.label], MAX_CONFIDENCE), 4)

    @property
    def doubtful(self) -> bool:
        return SURELY_NORMAL < self.bad < SURELY_BAD or self.confidence < LIKELY_LABEL

    def scores(self) -> dict[str, float]:
        return {label.value: round(chance, 4) for label, chance in self.by_label.items()}


@dataclass(frozen=True, eq=False)
class SeenPicture:
    crop: Crop
    look: float | None
    lines: Sequence[OcrLine]
    text: Passage | None
    words: Odds | None
    """From its text alone."""
    odds: Odds

    @property
    def is_adult(self) -> bool:
        return self.odds.porn > 0.5


def picture_features(look: float, text: Passage | None, ngram_logit: float) -> Floats:
    counts = [np.log1p(len(text.terms[key])) if text else 0 for key in ("jargon", "general", "hint")]
    return np.array([look, ngram_logit if text else 0, text is not None, *counts], np.float32)


def picture_odds(together: float | None, words: Floats | None) -> Odds:
    """A picture is bad by its look and words together, or by its words alone, as plain lettering is."""
    porn = float(sigmoid(words[1])) if words is not None and words[0] > 0 else 0
    logits = [together, None if words is None else words[0] - OCR_DOUBT]
    return Odds(float(sigmoid(max((x for x in logits if x is not None), default=-20))), porn)


def pool(pictures: Sequence[Odds]) -> Odds | None:
    """The mean of the odds: one bad picture is enough, but among many it has to be surer."""
    if not pictures:
        return None
    odds = float(np.exp(logit(np.array([picture.bad for picture in pictures], np.float32))).mean())
    return Odds(odds / (1 + odds), max(pictures, key=lambda picture: picture.bad).porn)


def fuse(document: Odds, pictures: Odds | None, *, excused: bool) -> Odds:
    """Either can convict, since a harmless document is what a pitch in pictures hides behind."""
    if pictures is None or document.bad >= pictures.bad:
        return document
    if excused and document.bad < 0.5:
        return Odds(max(document.bad, min(pictures.bad, EXCUSED)), document.porn, document.attraction)
    kind = document if document.bad >= 0.5 else pictures
    return Odds(pictures.bad, kind.porn, kind.attraction)
