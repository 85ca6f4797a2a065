"""What is said of a complaint, and when a person should look at it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sitesift.models.complaints.written import SECTIONS
from sitesift.models.heads import Floats

SURE = 0.8
MAX_WORDS = 5
# A word that weighs less than this share of the weightiest did not decide anything.
MIN_SHARE = 0.3
NO_COMPLAINT = "it does not read as a cybercrime complaint"
FITS_BOTH = "it fits both sections"
HARASSMENT = "it reads as stalking, threats or defamation, which may fall under neither section"
UNSURE = "the section is in doubt"


class Sign(NamedTuple):
    complaint: float
    """The chance that it is one."""
    both: float
    """The lesser of the chances of a computer offence and of obscene material."""
    is_harassment_alone: bool


@dataclass(frozen=True, slots=True)
class ComplaintAnswer:
    label: str
    confidence: float
    reason: str | None
    """Why it needs review."""
    words: tuple[str, ...]

    @property
    def needs_review(self) -> bool:
        return self.reason is not None


def answer(labels: Sequence[str], chances: Floats, sign: Sign, words: dict[str, float]) -> ComplaintAnswer:
    confidence, reason, doubt = float(chances.max()), None, 0.0
    if sign.complaint < 0.5:
        reason, doubt = NO_COMPLAINT, 1 - sign.complaint
    elif sign.both > 0.5 and set(SECTIONS) <= set(labels):
        reason, doubt = FITS_BOTH, sign.both
    elif sign.is_harassment_alone and all(label.startswith(SECTIONS) for label in labels):
        reason = HARASSMENT
    elif confidence < SURE:
        reason = UNSURE
    # The chances assume that exactly one section fits.
    confidence += doubt * (1 / len(labels) - confidence)
    ranked = sorted(words, key=words.__getitem__, reverse=True)[:MAX_WORDS]
    deciding = tuple(word for word in ranked if words[word] > max(0, MIN_SHARE * words[ranked[0]]))
    return ComplaintAnswer(labels[int(chances.argmax())], round(confidence, 4), reason, deciding)
