"""What a short text advertises, by the headline classifier and the vocabulary together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

import regex

from sitesift.models.headlines.answers import HeadlineAnswer, HeadlineClassifier
from sitesift.models.links import Advertised, advertised_by
from sitesift.models.memo import Memo
from sitesift.models.passages import size_of
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.wording import UNSPACED, normalise
from sitesift.records import Subject

MAX_TEXTS = 400
LIKELY, SURE, CERTAIN, BLATANT = 0.6, 0.9, 0.99, 0.999
MAX_KEYWORDS = 8
SPAM = (Subject.GAMBLING, Subject.PORN, Subject.OTHER)

_is_unspaced = regex.compile(f"[{UNSPACED}]").match


@dataclass(frozen=True, slots=True)
class Pitch:
    subject: Subject = Subject.OTHER
    """What it advertises, if it does."""
    chance: float = 0
    words: str = ""
    """Those that do the advertising."""
    listed: bool = False
    """They are in the vocabulary."""
    jargon: bool = False
    """A headline about the subject would not use them."""
    blatant: bool = False
    """It is a few keywords, and beyond doubt."""

    @property
    def likely(self) -> bool:
        return self.chance >= LIKELY

    @property
    def sure(self) -> bool:
        return self.chance >= SURE

    @property
    def grade(self) -> int:
        """Of a likely one: 2 if it is plain spam, and 1 if it is probable. Names have general terms too."""
        if self.chance >= CERTAIN or (self.sure and self.jargon):
            return 2
        return int(self.sure or self.listed)


class PitchReader:
    def __init__(self, headlines: HeadlineClassifier, vocabulary: Vocabulary) -> None:
        self._headlines, self._vocabulary = headlines, vocabulary
        self._known = Memo[Pitch](20_000)

    def read(self, texts: Iterable[str]) -> dict[str, Pitch]:
        """Only the first MAX_TEXTS different ones."""
        return self._read(_first(texts))

    def read_ahead(self, lists: Iterable[Iterable[str]]) -> None:
        """A call of the classifier costs as much as many texts, so it gets several lists at once."""
        self._read(list(dict.fromkeys(chain.from_iterable(map(_first, lists)))))

    def _read(self, wanted: Sequence[str]) -> dict[str, Pitch]:
        def weigh(new: list[str]) -> Iterable[Pitch]:
            return map(self._weigh, new, self._headlines.classify(new), strict=True)

        return dict(zip(wanted, self._known.recall(wanted, wanted, weigh), strict=True))

    def read_address(self, address: str) -> Pitch:
        """The classifier knows headlines, not addresses."""
        found = advertised_by(address, self._vocabulary)
        return _listed(found, SURE if found.jargon else LIKELY) if found else Pitch()

    def _weigh(self, text: str, answer: HeadlineAnswer) -> Pitch:
        chance = 1 - answer.scores[Subject.NORMAL]
        found = advertised_by(text, self._vocabulary)
        # Undoing a disguise can turn an honest name into a term.
        if not found and chance >= CERTAIN:
            found = advertised_by(answer.read_as, self._vocabulary)
        # The vocabulary has many more languages than the classifier was taught.
        pitch = (
            _listed(found, max(chance, LIKELY if found.jargon else 0))
            if found
            else Pitch(max(SPAM, key=answer.scores.__getitem__), chance, text)
        )
        return replace(pitch, blatant=True) if chance >= BLATANT and self._is_keywords(text) else pitch

    def _is_keywords(self, text: str) -> bool:
        """Not a sentence, a sponsor's name, or only an offer that a bank would make too."""
        words = sum(token.isalpha() for token in tokens_of(text))
        terms = self._vocabulary.find(normalise(text))
        only_offers = terms["gambling"] and terms["gambling"] <= terms["offer"]
        return words >= (2 if text.islower() else 3) and size_of(text) <= MAX_KEYWORDS and not only_offers


def _first(texts: Iterable[str]) -> list[str]:
    return list(islice(filter(None, dict.fromkeys(texts)), MAX_TEXTS))


def _listed(found: Advertised, chance: float) -> Pitch:
    return Pitch(Subject(found.label), chance, found.terms, listed=True, jargon=found.jargon)


def tokens_of(text: str) -> list[str]:
    """Words, or pairs of characters in a script without spaces."""
    return [
        token
        for word in normalise(text).split()
        for token in (map("".join, pairwise(word)) if _is_unspaced(word) else [word] * (len(word) > 2))
    ]
