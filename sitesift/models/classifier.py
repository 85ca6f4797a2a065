"""Labels bare text, as a page that has nothing else."""

from collections.abc import Sequence
from typing import Self

from sitesift.models import reasons
from sitesift.models.encoders import TextEncoder
from sitesift.models.fusion import Odds
from sitesift.models.model import STARTER, Model, Words
from sitesift.models.passages import Encoder
from sitesift.models.views.html import PageText, read_pages
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Document, State, Verdict
from sitesift.settings import Settings


class TextClassifier:
    def __init__(self, words: Words, encoder: Encoder, vocabulary: Vocabulary) -> None:
        self._words, self._encoder, self._vocabulary = words, encoder, vocabulary

    @classmethod
    def load(cls, settings: Settings, threads: int) -> Self:
        words = Model.load(settings.model or STARTER).words
        return cls(words, TextEncoder(settings.device, threads), Vocabulary())

    def classify(self, texts: Sequence[str]) -> list[Verdict]:
        pages = read_pages([Document(visible_text=text) for text in texts], self._encoder, self._vocabulary)
        answers, _ = self._words.judge(pages)
        answers[:, :1] = self._words.bare(answers[:, :1])
        return [self._verdict(page, Odds.of(row)) for page, row in zip(pages, answers, strict=True)]

    def _verdict(self, page: PageText, odds: Odds) -> Verdict:
        if not any(character.isalpha() for character in page.whole.words):
            return Verdict(State.EMPTY, ("it has no words",))
        if notice := self._words.find_notice(page.whole):
            return Verdict(notice[0], (notice[1],))
        why = tuple(reasons.about_document(page, odds))
        unproven = page.leaves_unproven(odds.label)
        return Verdict(State.OK, why, odds.label, odds.confidence, odds.doubtful or unproven)
