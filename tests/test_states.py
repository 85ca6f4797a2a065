"""Notices and their look-alikes, by their words and by the signs in a capture."""

from pathlib import Path

import pytest

from sitesift.models.encoders import TextEncoder
from sitesift.models.fusion import Odds
from sitesift.models.passages import read_passages
from sitesift.models.states import KINDS, NO_NOTICE, WORD_KEYS, WORDS, notice_head
from sitesift.models.training.notice_examples import SITE, WRITTEN_NOTICES, read_notices
from sitesift.models.unlabelled import find_notice, why_no_label
from sitesift.models.views.html import whole_text
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, Document, Hop, Label, Link, State

CHECK_SET = Path(__file__).parents[1] / "benchmarks" / "states" / "second.tsv"
CASINO = (
    "Slots, live roulette and blackjack. Deposit now for a 200% welcome bonus and 50 free spins. Join today."
)
ADVERTISEMENTS = "Related searches: Online Casino, Poker Games, Sports Betting, Slot Machines. Privacy Policy"
PAID_LINKS = ("Casino Bonus", "Free Spins", "Live Casino", "Welcome Bonus", "Online Slots", "No Deposit")
PARKING = '<script src="//www.sedoparking.com/frmpark/park.js"></script>'


@pytest.fixture(scope="module")
def read():
    encoder, vocabulary = TextEncoder("cpu", 1), Vocabulary()
    return lambda document: read_passages([whole_text(document)], encoder, vocabulary)[0]


@pytest.fixture(scope="module")
def judge(read):
    def judge(text="", *, title="", links=(), via=(), url="https://a.example/", state=State.OK, **fields):
        document, chain = (
            Document(title, visible_text=text, links=links),
            tuple(Hop(u, 200) for u in (*via, url)),
        )
        capture = Capture(url, state, ("a note",), document=document, chain=chain, **fields)
        notice = find_notice(capture, read(document), ())
        state, _ = why_no_label(capture, notice, Odds(0), ()) or (State.OK, "")
        return "for review" if state is State.OK and notice.doubts(Label.GAMBLING) else state

    return judge


def test_unseen_notices_get_their_state_and_look_alikes_keep_their_label(read):
    answers = [(one.kind, notice_head()(read(one.document))) for one in read_notices(CHECK_SET)]
    right = [notice.sure and notice.kind == kind for kind, notice in answers if kind != SITE]
    assert sum(right) >= 0.8 * len(right)
    assert sum(notice.sure for kind, notice in answers if kind == SITE) <= 3


@pytest.mark.parametrize(
    ("text", "fields", "state"),
    [
        ("We need to be sure that a person, not a program, is asking.", {}, "challenge"),
        ("", {"html": "<script>window._cf_chl_opt={}</script>"}, "challenge"),
        ("", {"html": '<div class="box cf-turnstile"></div>'}, "challenge"),
        ("", {"html": '<input type="password"><div class="g-recaptcha"></div>'}, "empty"),
        ("", {"html": '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'}, "empty"),
        ("", {"url": "https://a.example/cgi-sys/suspendedpage.cgi"}, "parked"),
        (ADVERTISEMENTS, {"html": PARKING}, "parked"),
        (CASINO, {"html": '<div class="g-recaptcha"></div>'}, "ok"),
        (CASINO, {"html": PARKING}, "for review"),
        (CASINO, {"html": "<!-- _cf_chl_opt -->"}, "ok"),
        (CASINO, {"title": "best-slots.example"}, "ok"),
        (f"This domain is for sale. {CASINO}", {"title": "Ruby Casino"}, "for review"),
        (f"This domain is for sale. {CASINO}", {"title": "best-slots.example"}, "parked"),
        (f"{CASINO} We left sedoparking.com.", {"html": "We left sedoparking.com."}, "ok"),
        (CASINO, {"html": PARKING, "links": (Link("https://sedoparking.com/", "x", offsite=True),)}, "ok"),
        (CASINO, {"url": "http://www.warning.or.kr:80/", "via": ["https://a.example/"]}, "blocked"),
        (CASINO, {"url": "https://notdan.com/", "via": ["https://a.example/"]}, "ok"),
        (CASINO, {"url": "https://www.dan.com/", "via": ["http://dan.com/"]}, "ok"),
        ("403 Forbidden nginx", {"state": State.HTTP_ERROR, "status": 403}, "http_error"),
        ("No players from your country.", {"state": State.HTTP_ERROR, "status": 403}, "blocked"),
    ],
)
def test_words_and_signs_decide_together(judge, text, fields, state):
    assert judge(text, **fields) == state


@pytest.mark.parametrize(
    ("words", "states"), [("", ("for review", "parked")), ("Buy this domain.", ("parked",))]
)
def test_offers_in_paid_links_are_no_pitch(judge, words, states):
    links = tuple(Link(f"https://a.example/?q={i}", text) for i, text in enumerate(PAID_LINKS))
    assert judge(" ".join((words, *PAID_LINKS)), title="Best-Slots.example", links=links) in states


def test_a_long_text_without_a_phrase_is_not_weighed(read):
    assert notice_head()(read(Document(visible_text=CASINO * 30))) is NO_NOTICE


def test_the_written_files_use_the_keys_that_the_head_knows():
    assert {one.kind for one in read_notices(WRITTEN_NOTICES)} == {*KINDS, SITE}
    text = "human verify blocked this site escrow hosting error tutorial password mirror"
    assert set(Vocabulary(folder=WORDS).find(text)) == set(WORD_KEYS)
