"""Finds the pages that have a state and no label: failures, notices, and those that show nothing."""

from collections.abc import Sequence
from dataclasses import replace

from sitesift.models.fusion import SURELY_BAD, Odds, SeenPicture
from sitesift.models.passages import Passage, size_of
from sitesift.models.signs import find_signs, makes_a_pitch
from sitesift.models.states import NO_NOTICE, POSSIBLE, SURE, Notice, notice_head
from sitesift.records import SHUT_OUT, Capture, State

# Characters that a page must show before it can be called normal; more if it was only a stop on the way.
MIN_SHOWN, MIN_SHOWN_BEFORE_DEAD_END = 12, 100
MIN_HIDDEN = 200
# A picture of this many pixels is what the page shows, not a spinner, a logo or an advertisement beside it.
MAIN_PICTURE = 100_000
# What each sign adds to the logit of a notice. Anyone can copy a mark into a casino, so that is no proof.
MARKED, TURNED_AWAY, LOGIN, OFFERED, CERTAIN = 5, 1.5, -2, 2, 100
NOTICE_STATUSES = (403, 429, 503)
# In words. Some parking pages are a list of paid links, and say nothing of themselves.
MAX_ADVERTISEMENTS_SIZE = 60
# Terms that make a pitch. A block notice may name some games, and say how to withdraw a deposit.
PITCH, PITCH_IF_BLOCKED = 3, 4


def find_notice(capture: Capture, text: Passage, pictures: Sequence[SeenPicture]) -> Notice:
    """The notice that the page is most like, by its words and by its signs."""
    signs, in_pictures = find_signs(capture), _texts_of(pictures)
    if signs.host:
        return Notice(*signs.host, CERTAIN)
    if _is_bare(capture, in_pictures) and not _is_pictured(capture, pictures):
        if signs.mark:
            return Notice(*signs.mark, CERTAIN)
        if signs.captcha and not signs.login and not text.terms["gambling"] + text.terms["porn"]:
            return Notice("challenge", "it shows a captcha and nothing else", CERTAIN)
    texts = [text, *in_pictures] if _is_bare(capture) else [text]
    notice = max(map(notice_head(), texts), key=lambda notice: notice.logit)
    logit = notice.logit + TURNED_AWAY * (capture.status in NOTICE_STATUSES) + LOGIN * signs.login
    logit += OFFERED * bool(signs.nameless and text.terms["parked"])
    if SHUT_OUT in capture.notes and notice.kind == "blocked" and not (text.terms["blocked"] or signs.mark):
        return NO_NOTICE  # An age gate, too, says who may not come in.
    # A parking page's advertisements may run on outside their links.
    for_sale = logit >= SURE and notice.kind == "parked" and signs.domain_in_title
    min_terms = PITCH_IF_BLOCKED if notice.kind == "blocked" else PITCH
    if not for_sale and makes_a_pitch(capture.document, text, min_terms):
        logit = min(logit, POSSIBLE)
    elif signs.mark:
        logit += MARKED
    elif signs.nameless and logit < POSSIBLE and not signs.login and _may_be_advertisements(text, pictures):
        return Notice("parked", "its title is only a domain name", POSSIBLE)
    if signs.mark:
        # A parking or block page may read as a casino on an innocent domain. A bot check does not.
        return Notice(*signs.mark, logit if signs.mark.kind == "challenge" else max(logit, POSSIBLE))
    return replace(notice, logit=logit)


def why_no_label(
    capture: Capture, notice: Notice, odds: Odds, pictures: Sequence[SeenPicture]
) -> tuple[State, str] | None:
    if capture.state is not State.OK:
        says_more = notice.sure and capture.state is State.HTTP_ERROR and notice.state is not State.HTTP_ERROR
        return (notice.state, notice.reason) if says_more else (capture.state, capture.notes[0])
    if notice.sure and notice.state is State.CHALLENGE and capture.dead_end:
        return capture.dead_end, "the page is only a stop on the way"
    if notice.sure:
        return notice.state, notice.reason
    if (
        _is_bare(capture, _texts_of(pictures))
        and not _is_pictured(capture, pictures)
        and odds.bad < SURELY_BAD
    ):
        return capture.dead_end or State.EMPTY, "the page shows next to nothing"
    return None


def is_a_front(capture: Capture, state: State, pictures: Sequence[SeenPicture]) -> bool:
    """Operators put a notice in the HTML, and their pitch in a picture. A block page may picture a casino."""
    return (
        capture.state is State.OK
        and state in (State.PARKED, State.HTTP_ERROR, State.CHALLENGE)
        and _pictures_a_pitch(pictures)
    )


def _may_be_advertisements(text: Passage, pictures: Sequence[SeenPicture]) -> bool:
    return size_of(text.words) < MAX_ADVERTISEMENTS_SIZE and not _pictures_a_pitch(pictures)


def _pictures_a_pitch(pictures: Sequence[SeenPicture]) -> bool:
    return any(p.odds.bad >= SURELY_BAD and p.crop.area >= MAIN_PICTURE for p in pictures)


def _texts_of(pictures: Sequence[SeenPicture]) -> list[Passage]:
    return [picture.text for picture in pictures if picture.text]


def _is_pictured(capture: Capture, pictures: Sequence[SeenPicture]) -> bool:
    return any(p.odds.bad >= 0.5 or (p.crop.area >= MAIN_PICTURE and not capture.dead_end) for p in pictures)


def _is_bare(capture: Capture, in_pictures: Sequence[Passage] = ()) -> bool:
    document = capture.document
    in_links = (link.text for link in document.links if link.offsite and not link.hidden)
    shown = sum(map(len, (document.visible_text, *in_links, *(text.words for text in in_pictures))))
    return (
        shown < (MIN_SHOWN_BEFORE_DEAD_END if capture.dead_end else MIN_SHOWN)
        and len(document.hidden_text) < MIN_HIDDEN
    )
