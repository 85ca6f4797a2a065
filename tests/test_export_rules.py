"""What a blocklist holds, what it must never hold, and what follows from a flagged page."""

import sqlite3
from dataclasses import replace

import pytest
from commands import command
from exporting import DAY, HACKED, PORN, QUEUED, UNSURE, crawl_fixture, on_sqlite, twins  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st
from queueing import GAMBLING, NORMAL
from sqlalchemy import event

from sitesift.exports import names
from sitesift.exports.export import Export, Reach
from sitesift.hosts import is_official
from sitesift.records import Label, Origin, State
from sitesift.workers.following import follow_up
from sitesift.workers.labelling import Labeller, wish_for

IN_REVIEW = "SELECT url FROM labelled_sites WHERE needs_review ORDER BY url"


def report(crawl, *labels):
    export = Export(crawl.engine, labels)
    list(export.entries(Reach()))
    return export.report()


def test_a_flagged_front_page_lists_its_host_and_twin_but_not_its_parent(crawl):
    crawl.visit("https://casino.example/")
    crawl.visit("http://www.adult.example:8080/?utm_source=x", PORN)
    crawl.visit("https://farm.hosting.example/", replace(GAMBLING, label=Label.ATTRACTION))
    crawl.visit("https://lucky.blogspot.com/")
    crawl.visit("https://xn--80aswg.xn--p1ai/", archive="digest")
    crawl.visit("https://bakery.example/", NORMAL)

    hosts = "casino.example adult.example farm.hosting.example lucky.blogspot.com xn--80aswg.xn--p1ai"
    assert crawl.listed() == twins(*hosts.split())
    assert crawl.export(labels=["porn"]) == "adult.example\nwww.adult.example\n"
    assert report(crawl, "porn") == ["Exported: 2 names", "Left out, other label: 4"]


def test_what_is_never_listed_is_counted_by_cause(crawl):
    for url in (
        *("https://co.za/", "https://blogspot.com/", "https://amazonaws.com/", "https://www.bit.ly/"),
        *("https://sites.google.com/view/slots", "https://sina.com.cn/", "http://192.0.2.7/"),
        *("http://32.1.2.0.192.rpz-ip/", "https://-dash.example/", "file:///saved/page.html"),
        *("https://forum.example/thread/7", "https://blog.example/?p=7", "https://ui.ac.id/"),
        *("https://friend.example/", "https://www.friend.example/", "https://a.b.friend.example/"),
    ):
        crawl.visit(url)
    crawl.allow("friend.example")
    crawl.visit("https://unsure.example/", UNSURE)
    crawl.visit("https://victim.example/", HACKED)

    assert crawl.listed() == set()
    assert report(crawl) == [
        "Exported: nothing",
        "Left out, allow-listed: 3",
        "Left out, hacked victim: 1",
        "Left out, government or school: 1",
        "Left out, doubtful: 1",
        "Left out, invalid name: 3",
        "Left out, public suffix: 2",
        "Left out, shared host: 4",
        "Left out, IP address: 1",
        "Left out, inner page: 2",
    ]


def test_a_label_wins_over_the_model_but_not_over_safety(crawl):
    crawl.visit("https://help.example/")
    crawl.visit("https://www.help.example/")
    crawl.label("https://help.example/", Label.NORMAL)
    crawl.visit("https://unsure.example/", UNSURE)
    crawl.visit("https://missed.example/", NORMAL)
    crawl.visit("http://missed.example/", NORMAL)
    crawl.visit("https://www.co.uk/")
    crawl.allow("www.friend.example")
    unlistable = ("friend.example", "co.za", "bit.ly", "a.example/x")
    for name in ("unsure.example", "missed.example", "unseen.example", *unlistable):
        crawl.label(name, Label.GAMBLING)

    assert crawl.listed() == twins("unsure.example", "missed.example", "unseen.example") | {"www.co.uk"}
    crawl.label("https://www.help.example/", Label.GAMBLING)
    assert crawl.listed() & twins("help.example") == {"www.help.example"}


def test_of_a_redirect_the_destination_is_listed_and_the_source_reviewed(crawl):
    crawl.visit("https://hijacked.example/", to=["https://casino.example/"])
    crawl.visit("https://bit.ly/AbC", to=["https://deep.example/", "https://deep.example/#/lobby"])
    crawl.visit("https://advert.example/", to=["https://forum.example/thread/7"])
    crawl.visit("https://own.example/", to=["https://m.own.example/"])
    crawl.visit("https://coy.example/", NORMAL, to=["https://search.example/"])
    crawl.label("https://coy.example/", Label.GAMBLING)
    follow_up(crawl.engine)

    assert crawl.listed() == twins(*(f"{name}.example" for name in ("casino", "deep", "own", "m.own", "coy")))
    assert crawl.column(IN_REVIEW) == ["https://advert.example/", "https://hijacked.example/"]
    assert crawl.column(QUEUED) == [
        f"https://{name}.example/" for name in ("casino", "deep", "forum", "m.own")
    ]
    assert [(each.subject, each.listed) for each in crawl.standing("https://hijacked.example/")] == [
        ("hijacked.example", False),
        ("casino.example and www.casino.example", True),
    ]


def test_a_redirect_to_a_dead_end_on_another_site_goes_to_review(crawl):
    for url, end in (
        ("https://hijacked.example/", "https://down.example/"),
        ("https://own.example/", "https://m.own.example/"),
        ("https://app.example/", "intent://casino/"),
        ("file:///saved/page.html", "https://down.example/"),
    ):
        crawl.visit(url, to=[end], final_url=url, dead_end=State.DNS_ERROR)
    hops = ["https://hijacked.example/", "https://down.example/"]
    crawl.visit("https://bit.ly/a", to=hops, final_url=hops[0], dead_end=State.DNS_ERROR)
    follow_up(crawl.engine)

    assert crawl.listed() == twins("own.example", "app.example")
    assert crawl.column(IN_REVIEW) == ["https://hijacked.example/"]


def test_a_url_is_not_listed_if_its_line_would_block_a_normal_twin(crawl):
    for url in ("http://bit.ly/a", "https://bit.ly/b", "http://bit.ly/c", "http://bit.ly/d"):
        crawl.visit(url)
    crawl.label("https://bit.ly/a", Label.NORMAL)
    crawl.label("https://www.bit.ly/b", Label.NORMAL)
    crawl.label("https://bit.ly/c", Label.NORMAL)
    crawl.label("http://bit.ly/c", Label.GAMBLING)

    assert crawl.export("adguard").splitlines()[1:] == ["||bit.ly/d|$match-case"]


def test_a_page_labelled_normal_is_not_blocked_at_the_other_end_of_a_redirect(crawl):
    for name in ("source", "end", "hijacked"):
        end = "https://casino.example/" if name == "hijacked" else f"https://m.{name}.example/"
        crawl.visit(f"https://{name}.example/", to=[end])
        crawl.visit(end)
    crawl.visit("https://bit.ly/help", to=["https://m.end.example/"])
    crawl.visit("https://bit.ly/planted", to=["https://m.end.example/slots"])
    for name in ("source", "m.end", "hijacked"):
        crawl.label(f"https://{name}.example/", Label.NORMAL)

    assert crawl.listed() == twins("casino.example")
    assert crawl.export("squid-urls").splitlines()[1:] == [r"^https?://bit\.ly/planted$"]


def test_possible_victims_wait_for_a_person(crawl):
    suspects = ["https://bakery.example/", "https://club.example/", "https://town.gov.uk/"]
    crawl.visit("http://www.bakery.example/", NORMAL)
    crawl.visit("https://club.example/news", HACKED)
    for url in suspects:
        crawl.visit(url)
    follow_up(crawl.engine)

    assert (crawl.listed(), crawl.column(IN_REVIEW)) == (set(), suspects)
    (reasons,) = crawl.column("SELECT reasons FROM labelled_sites WHERE host = 'bakery.example'")
    assert reasons == ["a casino", "the site used to be normal, so it may have been hacked"]

    crawl.label(suspects[0], Label.GAMBLING)
    crawl.visit(suspects[0])
    follow_up(crawl.engine)
    assert (crawl.listed(), crawl.column(IN_REVIEW)) == (twins("bakery.example"), suspects[1:])

    crawl.label(suspects[0], None)
    follow_up(crawl.engine)
    assert (crawl.listed(), crawl.column(IN_REVIEW)) == (set(), suspects)


def test_a_listed_site_goes_to_review_when_another_page_of_it_is_found_hacked(crawl):
    crawl.visit("https://club.example/")
    follow_up(crawl.engine)
    crawl.visit("https://club.example/news", HACKED)
    assert command("export", "domains").stdout == ""
    assert crawl.column(IN_REVIEW) == ["https://club.example/"]


def test_an_inner_page_gets_its_front_page_queued_once(crawl):
    crawl.visit("https://casino.example/slots")
    crawl.visit("https://casino.example/poker")
    crawl.visit("https://school.example/slots")
    crawl.visit("https://school.example/", NORMAL)
    crawl.visit("https://saved.example/slots", archive="digest")
    crawl.visit("https://sites.google.com/view/slots")
    follow_up(crawl.engine)
    assert (crawl.listed(), crawl.column(QUEUED)) == (set(), ["https://casino.example/"])

    crawl.visit("https://casino.example/")
    follow_up(crawl.engine)
    assert (crawl.listed(), crawl.column(QUEUED)) == (twins("casino.example"), [])


def test_redirects_cannot_lead_the_crawl_on_for_ever(crawl):
    crawl.visit("https://0.example/slots")
    for step in range(3):
        follow_up(crawl.engine)
        assert crawl.column(QUEUED) == [f"https://{step}.example/"] * (step < 2)
        crawl.visit(f"https://{step}.example/", to=[f"https://{step + 1}.example/slots"])


def test_failures_that_may_be_our_own_are_no_sign_of_death(crawl):
    crawl.visit("https://casino.example/")
    for _ in range(3):
        crawl.now += 4 * DAY
        crawl.fail("https://casino.example/", unproven=True)
    assert crawl.listed() == twins("casino.example")
    assert crawl.add("https://casino.example/", route="") == [None]


def test_a_site_is_dead_only_after_three_failures_over_a_week(crawl):
    down, kept_out = State.DNS_ERROR, (State.BLOCKED, State.CHALLENGE, State.REFUSED, State.CRASHED)
    histories = {
        "dead": {0: down, 4: State.PARKED, 8: State.TIMEOUT},
        "twice": {0: down, 8: down},
        "briefly": {0: down, 4: down, 6: down},
        "recovered": {0: down, 4: State.OK, 6: down, 8: down},
        "returned": {0: down, 4: down, 8: down, 9: State.OK},
        "mixed": {0: down, 4: down, 8: State.BLOCKED},
    } | {state.value: dict.fromkeys((0, 4, 8), state) for state in kept_out}
    for name in histories:
        crawl.visit(f"https://{name}.example/")
    for day in range(10):
        for name, history in histories.items():
            if history.get(day) is State.OK:
                crawl.visit(f"https://{name}.example/")
            elif day in history:
                crawl.fail(f"https://{name}.example/", history[day])
        crawl.now += DAY

    assert crawl.listed() == twins(*(f"{name}.example" for name in histories if name != "dead"))
    assert report(crawl)[1:] == ["Left out, dead: 1"]


@pytest.mark.parametrize(
    "host", ["nasa.gov", "a.edu.cn", "x.go.id", "sman1.sch.id", "a.k12.ca.us", "x.gouv.fr"]
)
def test_official_names(host):
    assert is_official(host)
    assert not is_official(f"{host}.casino.com")


@settings(max_examples=200, derandomize=True)
@given(st.text('ab1-_.*#;/"\\ \né', max_size=8))
def test_a_valid_name_cannot_break_out_of_its_line(text):
    if names.is_valid(f"{text}.com"):
        assert set(text) <= set("ab1-_.")
        assert all(text.split("."))


def test_a_held_site_stays_out_until_a_person_answers_though_its_cause_is_gone(crawl):
    front, inner = "https://casino.example/", "https://casino.example/about"
    crawl.visit(inner, HACKED)
    crawl.visit(front)
    follow_up(crawl.engine)
    crawl.visit(inner, NORMAL)
    assert (crawl.sql(IN_REVIEW), crawl.listed()) == ([(front,)], twins())
    crawl.label(front, "gambling")
    assert crawl.listed() == twins("casino.example")


@on_sqlite
def test_names_of_many_labels_do_not_break_an_export(crawl):
    @event.listens_for(crawl.engine, "checkout")
    def keep_to_the_usual_limit(connection, *_):  # Debian's build has a higher one.
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32_766)

    hosts = [f"{'a.' * 110}s{n}.example" for n in range(300)]
    wishes = [wish_for(host, Label.GAMBLING) for host in hosts]
    list(Labeller(crawl.engine, Origin.IMPORT, "test", queue=False).grant(wishes))
    crawl.allow("s0.example")
    assert crawl.listed() == twins(*hosts[1:])
