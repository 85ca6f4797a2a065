"""Tells notices from sites by their words: parked domains, block pages, bot checks and error pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import regex
from safetensors.numpy import load_file, save

from sitesift.models.arrays import arrays_of, build
from sitesift.models.heads import Floats, KernelHead, Linear, NgramHead, Stack
from sitesift.models.ngrams import hashed_ngrams
from sitesift.models.passages import Passage, size_of
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Label, State

NOTICE_HEAD = Path(__file__).with_name("starter") / "notices.safetensors"
WORDS = NOTICE_HEAD.with_suffix("")
KINDS = {
    "challenge": (State.CHALLENGE, "a bot check"),
    "blocked": (State.BLOCKED, "a block notice"),
    "parked": (State.PARKED, "a parked or placeholder page"),
    "error": (State.HTTP_ERROR, "an error page"),
}
WORD_KEYS = (
    *("person", "checking", "barred", "pointing", "trade", "unfinished", "failure"),
    *("explaining", "serving", "evading"),
)
SUBJECT_KEYS = ("jargon", "general", "offer", "referral", "discussion")
# From the first logit a text has a state. From the second, a person should check it before it is blocked.
SURE, POSSIBLE = -0.5, -2.5
OPENING_CHARACTERS = 120
# A text of more words is a site unless it has one of the vocabulary's phrases, and is not weighed.
MAX_SIZE_WITHOUT_PHRASE = 300

# A parked page has nothing but its domain name for a title. The dots are gone from normalised text.
_NAMED = regex.compile(r"^(\w+ ){1,3}(com|net|org|info|io|co)\b")
_OFFERED = regex.compile(r"^(\w+ ){2,7}(is for sale|may be for sale|is available for|steht zum verkauf)")


@dataclass(frozen=True)
class Notice:
    kind: str
    evidence: str
    logit: float

    @property
    def state(self) -> State:
        return KINDS[self.kind][0]

    @property
    def reason(self) -> str:
        return f"{KINDS[self.kind][1]}: {self.evidence}"

    @property
    def sure(self) -> bool:
        return self.logit >= SURE

    def doubts(self, label: Label) -> tuple[str, ...]:
        """About a page that keeps its label."""
        return (f"it may be {self.reason}",) if self.logit >= POSSIBLE and label is not Label.NORMAL else ()


NO_NOTICE = Notice("error", "", -np.inf)


@dataclass(frozen=True)
class NoticeReaders:
    ngrams: NgramHead
    meaning: KernelHead
    """Is it a notice; then a score for each of KINDS."""

    def __call__(self, texts: Sequence[Passage]) -> Floats:
        return np.hstack(
            [
                self.meaning(np.stack([text.meaning for text in texts])),
                self.ngrams([(text.buckets, text.counts) for text in texts]),
                self.ngrams([hashed_ngrams(text.words[:OPENING_CHARACTERS]) for text in texts]),
                np.stack([_cues(text) for text in texts]),
            ]
        )


@dataclass(frozen=True)
class NoticeHead:
    readers: NoticeReaders
    is_notice: Stack
    kind: Linear
    """A logit for each of KINDS."""

    def __call__(self, text: Passage) -> Notice:
        """The notice that the text is most like, however little."""
        if size_of(text.words) > MAX_SIZE_WITHOUT_PHRASE and not any(text.terms[kind] for kind in KINDS):
            return NO_NOTICE
        evidence = self.readers([text])
        kind = list(KINDS)[int(self.kind(evidence).argmax())]
        quoted = next(iter(text.terms[kind]), text.words[:100])
        return Notice(kind, f'it says "{quoted}"', float(self.is_notice(evidence)[0]))

    def save(self, path: Path) -> None:
        path.write_bytes(save(arrays_of(self)))


@cache
def notice_head() -> NoticeHead:
    """It is no part of a model, since no label teaches it: every model has that of the installed release."""
    return build(NoticeHead, load_file(NOTICE_HEAD))


def _cues(text: Passage) -> Floats:
    """A notice says at once what it is, and little else. A site merely quotes one of its phrases."""
    size, opening = size_of(text.words), text.words[:OPENING_CHARACTERS]
    phrases = [phrase for kind in KINDS for phrase in text.terms[kind]]
    counts = [len(text.terms[key]) for key in (*KINDS, *SUBJECT_KEYS)]
    counts += [len(phrases), sum(phrase in opening for phrase in phrases)]
    words, first_words = _words().find(text.words), _words().find(opening)
    counts += [len(found[key]) for found in (words, first_words) for key in WORD_KEYS]
    totals = np.array([len(phrases), *(words[key].total() for key in WORD_KEYS)])
    densities = np.sqrt(totals * 100 / (size + 10)).clip(max=5)
    named = [bool(pattern.search(opening)) for pattern in (_NAMED, _OFFERED)]
    return np.array([*np.log1p([*counts, size]), *densities, *named], np.float32)


@cache
def _words() -> Vocabulary:
    return Vocabulary(folder=WORDS)
