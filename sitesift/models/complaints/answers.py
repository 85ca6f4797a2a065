"""What is said of a complaint, and when a person should look at it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sitesift.models.complaints.written import SECTIONS
from sitesift.models.heads import Floats

SURE = 0.8
MAX_WORDS = 5
# A word that weighs less than this share of the weightiest did not decide anything.
MIN_SHARE = 0.3
NO_COMPLAINT = "it does not read as a cybercrime complaint"
FITS_BOTH = "it fits both sections"
UNSURE = "the section is in doubt"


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


def answer(labels: Sequence[str], chances: Floats, signs: Floats, words: dict[str, float]) -> ComplaintAnswer:
    """`signs` are the chances of a complaint, of a computer offence, and of obscene material."""
    complaint, *offences = signs.tolist()
    confidence, reason, doubt = float(chances.max()), None, 0.0
    if complaint < 0.5:
        reason, doubt = NO_COMPLAINT, 1 - complaint
    elif min(offences) > 0.5 and set(SECTIONS) <= set(labels):
        reason, doubt = FITS_BOTH, min(offences)
    elif confidence < SURE:
        reason = UNSURE
    # The chances assume that exactly one section fits.
    confidence += doubt * (1 / len(labels) - confidence)
    ranked = sorted(words, key=words.__getitem__, reverse=True)[:MAX_WORDS]
    deciding = tuple(word for word in ranked if words[word] > max(0, MIN_SHARE * words[ranked[0]]))
    return ComplaintAnswer(labels[int(chances.argmax())], round(confidence, 4), reason, deciding)
