"""Tells notices from sites: parked domains, block pages, bot checks, and error pages that answer 200."""

from sitesift.models.passages import Passage, size_of
from sitesift.records import State

# A notice is short. Each of its phrases vouches for so many words; a long page merely quotes one.
NOTICES = {
    "challenge": (State.CHALLENGE, 70, "a bot check"),
    "blocked": (State.BLOCKED, 120, "a block notice"),
    "parked": (State.PARKED, 150, "a parked or placeholder page"),
    "error": (State.HTTP_ERROR, 50, "an error page"),
}


def find_notice(text: Passage) -> tuple[State, str] | None:
    """The state and the reason, if the text is a notice."""
    for key, (state, reach, name) in NOTICES.items():
        phrases = text.terms[key]
        if phrases and size_of(text.words) <= reach * min(phrases.total(), 5):
            return state, f'{name}: it says "{next(iter(phrases))}"'
    return None
