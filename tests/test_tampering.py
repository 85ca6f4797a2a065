"""What counts as planted, and who is a victim, with the real headline model and vocabulary."""

from dataclasses import replace

import numpy as np
import pytest

from sitesift.models.pretrained import Pretrained
from sitesift.models.tampering.inspector import Inspector
from sitesift.models.views.html import read_pages
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, Document, Link, State
from sitesift.settings import Settings

LIBRARY = Document(
    "Mill Lane Library",
    visible_text="Mill Lane Library lends books, maps and music to everyone who lives in the town. "
    "The reading room opens at nine on weekdays. Children can join the summer club, and volunteers help with "
    "homework on Tuesdays. Renew your loans at the desk or by telephone, and return them through the door.",
    links=tuple(Link(f"https://library.example/{n}", f"Shelf {n}", block="menu") for n in range(12)),
)
GAMBLING = ("slot gacor hari ini", "situs judi bola terpercaya", "真人百家乐", "online casino free spins")
OTHER = ("buy cheap viagra online", "cheap essay writing service", "replica rolex watches cheap")
PARTNERS = ("Town Council", "County Archive", "Riverside Museum", "Arts Trust", "Tourist Office")


class NoEncoder:
    def encode(self, texts):
        return np.zeros((len(texts), 1))


@pytest.fixture(scope="module")
def inspect():
    vocabulary = Vocabulary()
    inspector = Inspector.load(Pretrained(Settings(), 1), vocabulary)

    def inspect(*links, url="https://library.example/", flagged=False, **fields):
        document = replace(LIBRARY, links=LIBRARY.links + links, **fields)
        (page,) = read_pages([document], NoEncoder(), vocabulary)
        return inspector.inspect(Capture(url, State.OK, document=document), page, flagged=flagged)

    return inspect


def links(texts, hidden=None, **fields):
    fields = {"offsite": True, "place": "div#foot > a", "block": "foot"} | fields
    return [Link(f"https://site{n}.example/", text, hidden, **fields) for n, text in enumerate(texts)]


def test_a_finding_says_what_where_and_how(inspect):
    (finding,) = inspect(*links(GAMBLING[:1], "covered")).findings
    assert (finding.kind, finding.label, finding.text) == ("hidden_link", "gambling", GAMBLING[0])
    assert (finding.target, finding.hidden, finding.place) == (
        "https://site0.example/",
        "covered",
        "div#foot > a",
    )


@pytest.mark.parametrize(
    ("planted", "subject"),
    [
        (links(GAMBLING[:1], "not displayed"), "gambling"),
        (links(GAMBLING, "not displayed", folded=True), "gambling"),
        (links(GAMBLING, "in a comment"), "gambling"),
        (links(GAMBLING, "off-screen", offsite=False), "gambling"),
        (links([*GAMBLING, "home"], "invisible"), "gambling"),
        (links(["here"], "tiny", around="daftar slot gacor maxwin"), "gambling"),
        (links(["ｓｌｏｔ ｇ\u200bаcоr"], "same colour"), "gambling"),
        ([Link("https://slot-gacor.example/", "", "empty", True)], "gambling"),
        (links(GAMBLING[:1], "tiny", framed=True), "gambling"),
        (links(GAMBLING), "gambling"),
        (links(GAMBLING[:1]), "gambling"),
        (links(["buy viagra online without prescription"]), "other"),
        (links(["best betting sites uk"], "same colour"), "gambling"),
        (links(OTHER, "not displayed"), "other"),
        (links(PARTNERS, "off-screen"), "other"),
    ],
)
def test_planted_links(inspect, planted, subject):
    inspection = inspect(*planted)
    assert [(one.target, one.label) for one in inspection.findings] == [(one.url, subject) for one in planted]
    assert inspection.victim


@pytest.mark.parametrize(
    "honest",
    [
        links(PARTNERS),
        links(PARTNERS, "not displayed"),
        links(PARTNERS, "off-screen", folded=True),
        links(PARTNERS, "off-screen", offsite=False),
        links(GAMBLING, sponsored=True),
        links(["Bet365", "Sky Bet Championship"]),
        links(["No deposit mortgages explained", "Welcome bonus for new savers"]),
        links(["Grand Casino Lucerne"], "not displayed"),
        links([f"Mill Lane {name}" for name in PARTNERS], "off-screen"),
        [replace(link, url=f"https://{n}.example.gov/") for n, link in enumerate(links(PARTNERS, "clipped"))],
        links(["Casino owner fined", "Gambling addiction helpline"], "not displayed"),
        links(["Visitor counter"], "tiny", framed=True),
        [
            Link(f"https://{name}.com/us", name, "clipped", True)
            for name in ("x", "vk", "youtube", "facebook")
        ],
    ],
)
def test_honest_links(inspect, honest):
    assert inspect(*honest).findings == ()


def test_a_government_carries_no_such_advertisement(inspect):
    (finding,) = inspect(*links(["Bet365"]), url="https://example.go.id/").findings
    assert (finding.kind, finding.hidden) == ("visible_link", None)


def test_a_shop_may_fold_away_links_to_what_it_sells(inspect):
    text = f"{LIBRARY.visible_text} {' '.join(OTHER)}"
    assert inspect(*links(OTHER, "not displayed"), visible_text=text).findings == ()


def test_a_planted_title_and_one_that_a_script_takes_back(inspect):
    shown = inspect(title=GAMBLING[0], meta=GAMBLING[1], flagged=True)
    assert [(one.kind, one.hidden) for one in shown.findings] == [("title", None), ("meta", None)]
    assert shown.victim
    (served,) = inspect(served_title=GAMBLING[2]).findings
    assert (served.text, served.hidden) == (GAMBLING[2], "replaced by a script")
    assert inspect(served_title="Loading").findings == ()


def test_a_page_planted_in_a_template_keeps_the_name_of_the_site_and_a_doorway_has_none(inspect):
    text = f"{GAMBLING[2]} {LIBRARY.visible_text * 3}"
    assert inspect(title=f"{GAMBLING[2]} | {LIBRARY.title}", visible_text=text, flagged=True).victim
    assert not inspect(title=f"{GAMBLING[2]} | {GAMBLING[0]}", visible_text=text, flagged=True).victim


def test_a_farm_or_an_operator_is_no_victim(inspect):
    hidden = links(GAMBLING, "off-screen", block="hidden")
    assert not inspect(*links(GAMBLING * 10), *hidden, flagged=True).victim
    assert not inspect(*hidden, visible_text=" ".join(GAMBLING * 9), flagged=True).victim
    assert not inspect(*hidden, visible_text="Welcome", flagged=True).victim


def test_findings_are_cut_short_only_after_they_are_counted(inspect):
    inspection = inspect(*links(GAMBLING * 30), *links(GAMBLING * 50, "clipped", block="hidden"))
    assert (len(inspection.findings), inspection.victim) == (100, True)


def test_spam_is_found_behind_ten_thousand_harmless_links(inspect):
    padding = links([f"Branch {n}" for n in range(10_000)], "not displayed", block="menu", folded=True)
    assert len(inspect(*padding, *links(GAMBLING, "not displayed")).findings) == len(GAMBLING)
