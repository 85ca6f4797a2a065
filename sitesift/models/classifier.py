"""Labels bare text, as a page that has nothing else."""

from collections.abc import Sequence
from typing import Self

from sitesift.models import reasons
from sitesift.models.adaptation import Adaptation
from sitesift.models.encoders import TextEncoder
from sitesift.models.evidence import of_document
from sitesift.models.fusion import Odds
from sitesift.models.judging import unpack
from sitesift.models.model import Words
from sitesift.models.passages import Encoder
from sitesift.models.recipes.base import ModelFile
from sitesift.models.sights import Sight
from sitesift.models.states import notice_head
from sitesift.models.views.html import PageText, read_pages
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Document, State, Verdict
from sitesift.settings import Settings


class TextClassifier:
    def __init__(
        self, words: Words, encoder: Encoder, vocabulary: Vocabulary, adaptation: Adaptation | None = None
    ) -> None:
        self._words, self._encoder, self._vocabulary = words, encoder, vocabulary
        self._adaptation = adaptation

    @classmethod
    def load(cls, model: ModelFile, settings: Settings, threads: int) -> Self:
        starter, adaptation = unpack(model)
        return cls(starter.words, TextEncoder(settings.device, threads), Vocabulary(), adaptation)

    def classify(self, texts: Sequence[str]) -> list[Verdict]:
        pages = read_pages([Document(visible_text=text) for text in texts], self._encoder, self._vocabulary)
        answers, wholes = self._words.judge(pages)
        answers[:, :1] = self._words.bare(answers[:, :1])
        sights = list(map(Sight, pages, answers, wholes[:, :3], strict=True))
        if self._adaptation:
            sights = [self._adaptation.correct(sight, of_document(sight)) for sight in sights]
        return [self._verdict(sight.page, Odds.of(sight.document)) for sight in sights]

    def _verdict(self, page: PageText, odds: Odds) -> Verdict:
        if not any(character.isalpha() for character in page.whole.words):
            return Verdict(State.EMPTY, ("it has no words",))
        notice = notice_head()(page.whole)
        if notice.sure:
            return Verdict(notice.state, (notice.reason,))
        doubts = notice.doubts(odds.label)
        why = (*reasons.about_document(page, odds), *doubts)
        needs_review = odds.doubtful or page.leaves_unproven(odds.label) or bool(doubts)
        return Verdict(State.OK, why, odds.label, odds.confidence, needs_review)
