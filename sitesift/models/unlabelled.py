"""Finds the pages that have a state and no label: failures, notices, and those that show nothing."""

from collections.abc import Sequence

from sitesift.models.fusion import SURELY_BAD, Odds, SeenPicture
from sitesift.models.passages import Passage
from sitesift.models.states import NoticeHead
from sitesift.records import Capture, State

# Characters that a page must show before it can be called normal; more if it was only a stop on the way.
MIN_SHOWN, MIN_SHOWN_BEFORE_DEAD_END = 12, 100
MIN_HIDDEN = 200
# A picture of this many pixels is what the page shows, not a spinner, a logo or an advertisement beside it.
MAIN_PICTURE = 100_000


def why_no_label(
    capture: Capture, text: Passage, odds: Odds, pictures: Sequence[SeenPicture], find_notice: NoticeHead
) -> tuple[State, str] | None:
    in_pictures = [picture.text for picture in pictures if picture.text]
    texts = [text, *in_pictures] if _is_bare(capture) else [text]
    notice = next(filter(None, map(find_notice, texts)), None)
    if capture.state is not State.OK:
        says_more = notice and capture.state is State.HTTP_ERROR and notice[0] is not State.HTTP_ERROR
        return notice if says_more else (capture.state, capture.notes[0])
    if notice and notice[0] is State.CHALLENGE and capture.dead_end:
        return capture.dead_end, "the page is only a stop on the way"
    if notice:
        return notice
    pictured = any(
        p.odds.bad >= 0.5 or (p.crop.area >= MAIN_PICTURE and not capture.dead_end) for p in pictures
    )
    if _is_bare(capture, in_pictures) and not pictured and odds.bad < SURELY_BAD:
        return capture.dead_end or State.EMPTY, "the page shows next to nothing"
    return None


def is_a_front(capture: Capture, state: State, pictures: Sequence[SeenPicture]) -> bool:
    """Operators put a server's default or error text in the HTML, and their pitch in a picture."""
    return (
        capture.state is State.OK
        and state in (State.PARKED, State.HTTP_ERROR)
        and any(p.odds.bad >= SURELY_BAD and p.crop.area >= MAIN_PICTURE for p in pictures)
    )


def _is_bare(capture: Capture, in_pictures: Sequence[Passage] = ()) -> bool:
    document = capture.document
    in_links = (link.text for link in document.links if link.offsite and not link.hidden)
    shown = sum(map(len, (document.visible_text, *in_links, *(text.words for text in in_pictures))))
    return (
        shown < (MIN_SHOWN_BEFORE_DEAD_END if capture.dead_end else MIN_SHOWN)
        and len(document.hidden_text) < MIN_HIDDEN
    )
