"""Labels bare text, with no page around it."""

from collections.abc import Sequence

from sitesift.models import reasons
from sitesift.models.encoders import TextEncoder
from sitesift.models.fusion import Odds
from sitesift.models.model import STARTER, Model
from sitesift.models.passages import Encoder, Passage, read_passages
from sitesift.models.states import find_notice
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import State, Verdict
from sitesift.settings import Settings


class TextClassifier:
    def __init__(self, model: Model, encoder: Encoder, vocabulary: Vocabulary) -> None:
        self._model, self._encoder, self._vocabulary = model, encoder, vocabulary

    @classmethod
    def load(cls, settings: Settings, threads: int) -> "TextClassifier":
        return cls(Model.load(settings.model or STARTER), TextEncoder(settings.device, threads), Vocabulary())

    def classify(self, texts: Sequence[str]) -> list[Verdict]:
        passages = read_passages(texts, self._encoder, self._vocabulary)
        answers = self._model.answer(passages)
        return [_verdict(passage, Odds.of(answer)) for passage, answer in zip(passages, answers, strict=True)]


def _verdict(text: Passage, odds: Odds) -> Verdict:
    if not any(character.isalpha() for character in text.words):
        return Verdict(State.EMPTY, ("it has no words",))
    if notice := find_notice(text):
        return Verdict(notice[0], (notice[1],))
    return Verdict(
        State.OK, tuple(reasons.about_text(text, odds)), odds.label, odds.confidence, odds.doubtful
    )
