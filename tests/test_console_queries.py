"""Search, mirror groups, answers and undo, on both databases."""

import random
from dataclasses import replace
from datetime import timedelta
from io import BytesIO
from types import SimpleNamespace

import pytest
from consoles import SCORES, SURE, Console, doubtful, page_like, screenshot
from PIL import Image
from queueing import DEAD, NORMAL, words
from sqlalchemy import update

from sitesift.db import browsing, trigrams, undoing
from sitesift.db.activity import verdicts_by_minute
from sitesift.db.dossier import read_dossier
from sitesift.db.labels import Given, store_labels
from sitesift.db.tables import verdicts
from sitesift.db.transactions import moment
from sitesift.models.likeness import likeness_of
from sitesift.records import Box, Document, Label, OcrLine, Origin
from sitesift.web.screenshots import may_be_adult
from sitesift.web.searching import as_stored
from sitesift.workers import reviewing


@pytest.fixture
def console(engine):
    return Console(engine, "")


def all_pages(console, fold_mirrors=False, **asked):
    search, found = as_stored(browsing.Search(**asked)), []
    while True:
        page = console.do(browsing.find, search, 3, fold_mirrors=fold_mirrors)
        found += page.cards
        if page.next is None:
            return found
        search = search.model_copy(update={"before": page.next})


def test_paging_gives_each_match_once_however_the_search_is_cut(console, monkeypatch):
    monkeypatch.setattr(browsing, "BATCH", 4)
    monkeypatch.setattr(trigrams, "COMMON", 8)
    chance, sites = random.Random(1), []
    titles = ("Lucky CASINO", "在线博彩娱乐", "Погода", '100% "real_money"', "Bakery")
    for number in range(30):
        title, verdict, name = chance.choice(titles), chance.choice((SURE, NORMAL)), chance.choice("ab")
        url = f"https://{chance.choice(('otter', 'heron', 'xn--bcher-kva.x'))}{number}.example/"
        console.show(
            url,
            verdict,
            replace(page_like(title), document=Document(title, visible_text=words(title))),
            name=name,
        )
        sites.insert(0, SimpleNamespace(url=url, title=title, label=verdict.label, list=name))
    console.group()

    typed = ("", "casino", "otter1", "博彩", "博彩娱", "погода", '% "real_', "_", "%", "nothing")
    for seconds, text in zip((0, 9) * 5, typed, strict=True):
        monkeypatch.setattr(browsing, "SEARCH_SECONDS", seconds)
        for result, name in (("", ""), ("gambling", ""), ("normal", "b")):
            assert [card.url for card in all_pages(console, q=text, result=result, list=name)] == [
                site.url
                for site in sites
                if text in f"{site.url} {site.title}".lower()
                and result in ("", site.label)
                and name in ("", site.list)
            ]
    oldest = next(site.url for site in reversed(sites) if "xn--" in site.url)
    pasted = oldest.replace("xn--bcher-kva", "Bücher").replace("https", "hxxp").replace(".", "[.]")
    assert [card.url for card in all_pages(console, q=pasted)] == [oldest]
    newest_of_each = {site.title: site.url for site in reversed(sites)}
    assert sorted(card.url for card in all_pages(console, fold_mirrors=True)) == sorted(
        newest_of_each.values()
    )


def test_mirrors_agree_in_text_title_and_picture():
    page = page_like(1)
    text, blank = page.document, BytesIO()
    Image.new("RGB", (640, 400), "white").save(blank, "JPEG")

    def is_mirror(**changes):
        other = likeness_of(replace(page, **changes))
        return bool(other and other.mirrors(likeness_of(page)))

    assert is_mirror(document=replace(text, visible_text=text.visible_text + " call 555 0199"))
    assert not is_mirror(screenshot=screenshot(2))
    assert not is_mirror(document=replace(text, visible_text=words(1, 100) + words(2, 50)))
    assert not is_mirror(document=replace(text, title="Another school"))
    assert not is_mirror(picture_lines=(OcrLine(Box(0, 0, 9, 9), "free spins", 1),))
    assert likeness_of(replace(page, screenshot=blank.getvalue())) is None
    assert likeness_of(replace(page, document=Document("Loading"))) is None


def answer(console, site, label, whole_group=False):
    return reviewing.answer(console.engine, console.do(read_dossier, site), label, whole_group=whole_group)


def test_a_group_label_spares_possible_victims_and_is_undone_whole(console):
    page = page_like("casino")
    first, imported, vouched, changed = (console.show(name, SURE, page) for name in ("a", "b", "c", "d"))
    console.show("hijacked", SURE, replace(page, final_url="https://a.example/"))
    console.show("https://invented-school.sch.id/", SURE, page)
    console.show("unrelated")
    console.show("broken", SURE, replace(page, screenshot=b"not a picture"))
    console.group()
    console.do(store_labels, [Given(imported, Label.PORN, "family")], Origin.IMPORT, "file")
    answer(console, vouched, Label.NORMAL)

    done = answer(console, first, Label.ATTRACTION, whole_group=True)
    assert (done.spared, console.labels()) == (3, dict.fromkeys("abd", "attraction") | {"c": "normal"})
    answer(console, changed, Label.NORMAL)
    assert console.do(undoing.undo, done.act) == 1
    assert console.labels() == {"b": "porn", "c": "normal", "d": "normal"}
    given = console.do(read_dossier, imported).given
    assert (given.origin, given.site_group) == ("import", "family")
    assert console.do(read_dossier, first).card.label == "gambling"


def test_a_group_label_spares_a_doubtful_site_that_used_to_be_normal(console):
    console.show("bakery", NORMAL)
    console.show("bakery", doubtful(0.6), page_like("casino"), max_age=timedelta(0))
    casino = console.show("casino", SURE, page_like("casino"))
    console.group()
    done = answer(console, casino, Label.GAMBLING, whole_group=True)
    assert (done.spared, console.labels()) == (1, {"casino": "gambling"})


def test_a_large_group_takes_several_answers_and_undo_steps_back(console, monkeypatch):
    monkeypatch.setattr(reviewing, "MAX_LABELS", 3)
    site, *_ = (console.show(name, SURE, page_like(1)) for name in "abcde")
    console.group()
    assert [answer(console, site, Label.PORN, whole_group=True).more for _ in range(2)] == [True, False]
    assert console.labels() == dict.fromkeys("abcde", "porn")
    acts = [answer(console, site, label).act for label in (Label.NORMAL, None, Label.GAMBLING)]
    steps = [(console.do(undoing.undo, act), console.labels().get("a")) for act in reversed(acts)]
    assert steps == [(0, None), (0, "normal"), (0, "porn")]


def test_verdicts_are_counted_by_the_minute(console, monkeypatch):
    now = console.do(moment).replace(second=30)
    monkeypatch.setattr("sitesift.db.activity.moment", lambda _: now)
    for number, ago in enumerate((90, 59, 2, 2, 0)):
        site = console.show(f"site{number}", capture=DEAD)
        earlier = update(verdicts).filter_by(site_id=site).values(judged_at=now - timedelta(minutes=ago))
        console.do(lambda connection, earlier=earlier: connection.execute(earlier))
    assert console.do(verdicts_by_minute) == [1, *[0] * 56, 2, 0, 1]


@pytest.mark.parametrize(
    ("changes", "blurred"),
    [
        ({}, False),
        ({"state": "parked", "label": None, "scores": {}}, False),
        ({"state": "http_error", "label": None, "scores": {}}, True),
        ({"label": "attraction"}, True),
        ({"scores": {"ocr": SCORES, "html": SCORES | {"porn": 0.2}}}, True),
        ({"scores": {"ocr": None, "image": SCORES}}, True),
        ({"label": "normal", "findings": [{"label": "porn"}]}, True),
        ({"overruled": {"label": "porn", "findings": []}}, True),
    ],
)
def test_what_may_be_adult(changes, blurred):
    verdict = {"state": "ok", "label": "gambling", "scores": SURE.scores, "findings": [], "overruled": None}
    assert may_be_adult(SimpleNamespace(**verdict | changes, _mapping=verdict | changes)) == blurred
