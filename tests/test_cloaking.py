"""What the visits of three profiles come to, given the model's verdict on each."""

from dataclasses import replace

import pytest
from queueing import words

from sitesift.models.tampering.pitches import Pitch
from sitesift.records import Capture, Document, Finding, Hop, Label, Link, Profile, State, Subject, Verdict
from sitesift.workers.cloaking import compare
from sitesift.workers.comparing import Seen

URL, ELSEWHERE = "https://www.school.example/", "https://casino.example/"
SPAM_LINK = Link(ELSEWHERE, "slot gacor", "off-screen", offsite=True)
SPAM = Finding("hidden_link", Subject.GAMBLING, "slot gacor", ELSEWHERE, "off-screen")


def page(name, label=Label.NORMAL, at=URL, links=(), findings=(), text=None, suspicion=None, doubtful=False):
    bad = float(label is not Label.NORMAL) if suspicion is None else suspicion
    scores = {"html": {"normal": 1 - bad, "gambling": bad, "porn": 0, "attraction": 0}}
    document = Document(name, visible_text=words(text or name), links=tuple(links))
    chain = tuple(Hop(url, 200) for url in dict.fromkeys((URL, at)))
    return (
        Capture(at, State.OK, status=200, chain=chain, document=document),
        Verdict(State.OK, (f"it is {name}",), label, 0.99, doubtful, scores, tuple(findings), model="v1"),
    )


def failure(state, status=None, at=URL, passing=False):
    chain = tuple(Hop(url, status) for url in dict.fromkeys((URL, at)))
    return Capture(at, state, ("it failed",), status, chain=chain, passing=passing), Verdict(
        state, ("it failed",)
    )


def read(texts):
    return {
        text: Pitch(Subject.GAMBLING, 0.99, jargon=True) if "gacor" in text else Pitch() for text in texts
    }


def judged(*visits):
    return compare(URL, [Seen(profile, *visit) for profile, visit in zip(Profile, visits, strict=True)], read)


def outcome(*visits):
    verdict = judged(*visits)
    flags = {"cloaked": verdict.cloaked, "tampered": verdict.findings, "review": verdict.needs_review}
    return " ".join((verdict.label or verdict.state, *(name for name, is_set in flags.items() if is_set)))


SCHOOL, CASINO = page("School"), page("Casino", Label.GAMBLING)
AWAY = page("Casino", Label.GAMBLING, ELSEWHERE)
HACKED = page("School", links=[SPAM_LINK], findings=[SPAM])
WITH_A_LINK = page("School", links=[replace(SPAM_LINK, hidden=None)])
STUFFED = replace(SCHOOL[0], document=Document("School", "", f"{words('School')} slot gacor")), SCHOOL[1]
STORY = " ".join(f"{a}{b}" * 2 for a in "bcdfgh" for b in "aeiou")
LIBRARY = page("Harrow Vale Public Library", text=STORY)
COVERED = page("Casino", Label.GAMBLING, text=STORY)
PHARMACY = page("Pills gacor", at=ELSEWHERE)
SHOES = Link("https://shoes.example/", "Shoes", offsite=True)
FORBIDDEN, MISSING = failure(State.HTTP_ERROR, 403), failure(State.HTTP_ERROR, 404)
SLOW = failure(State.TIMEOUT, passing=True)
LED_TO_NOTHING = replace(SCHOOL[0], dead_end=State.DNS_ERROR, chain=AWAY[0].chain), SCHOOL[1]

HONEST = {
    "the same": SCHOOL,
    "a mobile host": page("Mobile", at="https://m.school.example/"),
    "a mobile site at another name": page("School - mobile", at="https://mobi.example/"),
    "a mobile site that links home": page("Menu", at="https://mobi.example/", links=[Link(URL, "Full site")]),
    "a mobile site with a like name": page("Menu", at="https://schoolmobi.example/"),
    "another language": page("Schule", at="https://school.de/de/"),
    "an app store": page("Store", at="https://play.google.com/store/apps/details?id=school"),
    "other news": page("School", text="other stories"),
    "a refusal": FORBIDDEN,
    "a missing page": MISSING,
    "a bot check elsewhere": failure(State.CHALLENGE, 403, "https://captcha.example/"),
    "a timeout": SLOW,
    "a dead mobile host": failure(State.DNS_ERROR, at="https://m.school.example/"),
}


@pytest.mark.parametrize("other", HONEST.values(), ids=HONEST)
def test_honest_differences_are_not_cloaking(other):
    assert outcome(SCHOOL, other, SCHOOL) == outcome(SCHOOL, SCHOOL, other) == "normal"


CASES = {
    "a page for crawlers": (SCHOOL, SCHOOL, CASINO, "normal cloaked tampered"),
    "a redirect for phones": (SCHOOL, AWAY, FORBIDDEN, "normal cloaked tampered"),
    "links for crawlers": (SCHOOL, SCHOOL, HACKED, "normal cloaked tampered"),
    "links for all but crawlers": (HACKED, HACKED, SCHOOL, "normal cloaked tampered"),
    "one plain link for crawlers": (SCHOOL, SCHOOL, WITH_A_LINK, "normal cloaked tampered"),
    "one plain link for phones": (SCHOOL, WITH_A_LINK, SCHOOL, "normal"),
    "one advertisement in place of another": (page("School", links=[SHOES]), SLOW, WITH_A_LINK, "normal"),
    "a title for crawlers": (SCHOOL, SCHOOL, page("Slot gacor", text="School"), "normal cloaked tampered"),
    "words for crawlers": (SCHOOL, SCHOOL, STUFFED, "normal cloaked tampered"),
    "links for all": (HACKED, HACKED, HACKED, "normal tampered"),
    "links that the mobile layout lacks": (HACKED, SCHOOL, HACKED, "normal tampered"),
    "links that the mobile layout folds away": (page("School", links=[SPAM_LINK]), HACKED, SLOW, "normal"),
    "a redirect for desktops": (AWAY, SCHOOL, SCHOOL, "normal cloaked tampered"),
    "a redirect for people": (AWAY, AWAY, SCHOOL, "normal cloaked tampered review"),
    "a victim that the desktop missed": (SLOW, SCHOOL, CASINO, "normal cloaked tampered"),
    "a redirect to a dead site": (
        SCHOOL,
        failure(State.DNS_ERROR, at=ELSEWHERE),
        SCHOOL,
        "normal cloaked review",
    ),
    "a script that leads to a dead site": (SCHOOL, LED_TO_NOTHING, SCHOOL, "normal cloaked review"),
    "a redirect to a stranger": (SCHOOL, page("Shop", at=ELSEWHERE), SCHOOL, "normal cloaked review"),
    "one advertisement": (
        SCHOOL,
        page("School", Label.GAMBLING, suspicion=0, doubtful=True),
        SCHOOL,
        "normal review",
    ),
    "a casino for all": (CASINO, CASINO, FORBIDDEN, "gambling"),
    "a casino with an app": (CASINO, HONEST["an app store"], SLOW, "gambling"),
    "a casino with a decoy for crawlers": (CASINO, CASINO, SCHOOL, "gambling cloaked review"),
    "a casino laid over the site": (COVERED, COVERED, LIBRARY, "normal cloaked tampered review"),
    "other spam for phones": (SCHOOL, PHARMACY, SCHOOL, "normal cloaked tampered"),
    "other spam for people": (PHARMACY, PHARMACY, SCHOOL, "normal cloaked tampered review"),
    "a redirector with a bystander": (page("Search", at=SHOES.url), PHARMACY, SLOW, "normal cloaked review"),
    "a dead end for desktops": (
        failure(State.DNS_ERROR, at=ELSEWHERE),
        SCHOOL,
        SLOW,
        "normal cloaked review",
    ),
    "a mobile site with a like title": (LIBRARY, page("Harrow Vale | Menu", at=ELSEWHERE), LIBRARY, "normal"),
    "a moved site that the desktop missed": (SLOW, page("New", at=ELSEWHERE), SLOW, "normal"),
    "a casino for desktops alone": (CASINO, SCHOOL, SCHOOL, "gambling cloaked review"),
    "a casino that is porn on phones": (CASINO, page("Tube", Label.PORN), CASINO, "gambling cloaked"),
    "a casino that is missing for desktops": (MISSING, CASINO, MISSING, "gambling cloaked review"),
    "a parked casino with a decoy": (failure(State.PARKED, 200), AWAY, SCHOOL, "gambling cloaked review"),
    "a casino that sends desktops off": (
        page("Search", at="https://search.example/"),
        CASINO,
        SLOW,
        "gambling cloaked review",
    ),
    "a casino that the desktop missed": (SLOW, CASINO, CASINO, "gambling review"),
    "a moved site that one visit missed": (
        page("New", at=ELSEWHERE),
        SLOW,
        page("New", at=ELSEWHERE),
        "normal",
    ),
    "a site that the desktop missed": (SLOW, SCHOOL, SCHOOL, "normal"),
    "a sister site for phones": (page("School", links=[SHOES]), page("Shop", at=SHOES.url), SLOW, "normal"),
    "nothing for anyone": (MISSING, MISSING, FORBIDDEN, "http_error"),
    "a site for phones alone": (MISSING, SCHOOL, MISSING, "http_error"),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_what_the_visits_come_to(case):
    assert outcome(*case[:3]) == case[3]


def test_a_victim_is_told_who_saw_what():
    verdict = judged(SCHOOL, AWAY, HACKED)
    assert [(f.kind, f.text, f.target, f.seen_by) for f in verdict.findings] == [
        ("cloaked_redirect", "Casino", ELSEWHERE, "phone"),
        ("hidden_link", "slot gacor", ELSEWHERE, "crawler"),
    ]
    assert verdict.reasons[0] == (
        "cloaked: the desktop got a normal page; the phone from a search engine got a gambling page "
        f'("Casino") at {ELSEWHERE}; the search crawler got a normal page with spam in it'
    )
    assert [each.label for each in verdict.visits.values()] == ["normal", "gambling", "normal"]


def test_the_links_of_a_cloaked_page_are_findings_unless_the_site_has_them_too():
    own, social = (
        Link(url, "a", offsite=True) for url in ("https://town.example/", "https://www.facebook.com/a")
    )
    doorway = page("Slots", Label.ATTRACTION, links=[own, social, SPAM_LINK])
    verdict = judged(page("School", links=[own]), SLOW, doorway)
    assert [(f.kind, f.label, f.target) for f in verdict.findings] == [
        ("cloaked_page", "gambling", ""),
        ("cloaked_link", "gambling", ELSEWHERE),
    ]


def test_the_verdict_is_about_the_visit_that_shows_what_the_site_is():
    assert judged(SCHOOL, AWAY, CASINO).profile is Profile.DESKTOP
    assert judged(MISSING, CASINO, MISSING).profile is Profile.PHONE
