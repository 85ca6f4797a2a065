"""Tells notices from sites: parked domains, block pages, bot checks, and error pages that answer 200."""

from dataclasses import dataclass

import numpy as np

from sitesift.models.heads import Floats, Linear
from sitesift.models.passages import Passage, size_of
from sitesift.records import State

KINDS = {
    "challenge": (State.CHALLENGE, "a bot check"),
    "blocked": (State.BLOCKED, "a block notice"),
    "parked": (State.PARKED, "a parked or placeholder page"),
    "error": (State.HTTP_ERROR, "an error page"),
}
# Losing a real site's label is the worse mistake, so it takes more than even odds.
MIN_LOGIT = 0.75
MEANING_WEIGHT = 4
OPENING_CHARACTERS = 120


@dataclass(frozen=True)
class NoticeHead:
    is_notice: Linear
    kind: Linear
    """A logit for each of KINDS."""

    def __call__(self, text: Passage) -> tuple[State, str] | None:
        """The state and the reason, if the text is a notice."""
        row = notice_features(text)
        if self.is_notice(row)[0] < MIN_LOGIT:
            return None
        key = list(KINDS)[int(self.kind(row).argmax())]
        state, name = KINDS[key]
        return state, f'{name}: it says "{next(iter(text.terms[key]), text.words[:100])}"'


def notice_features(text: Passage) -> Floats:
    """A notice says at once what it is, and little else. A site merely quotes one of its phrases."""
    size = size_of(text.words)
    phrases = [len(text.terms[key]) for key in KINDS]
    subjects = len(text.terms["jargon"]) + len(text.terms["offer"]) + len(text.terms["discussion"])
    opening = sum(term in text.words[:OPENING_CHARACTERS] for key in KINDS for term in text.terms[key])
    counts = np.log1p([*phrases, sum(phrases), opening, subjects, size / 100])
    density = min(np.sqrt(sum(phrases) * 100 / (size + 10)), 2)
    return np.concatenate([MEANING_WEIGHT * text.meaning, counts, [density]]).astype(np.float32)
