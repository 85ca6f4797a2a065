"""`export notices`: who gets one, and what it says."""

import re
from dataclasses import replace

from commands import command
from exporting import HACKED, crawl_fixture, on_sqlite  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st
from queueing import NORMAL, PAGE

from sitesift.exports.notices import file_name
from sitesift.exports.victims import Victim, each_victim
from sitesift.records import Finding, Label, Subject

HOSTILE = "HTTPS://casino.example/ www。bet。com 192.0.2.9\r\nBcc: a@b.example\x1b[2J\u202e{{ 7 * 7 }}"


def test_each_hacked_site_has_one_until_it_is_cleaned_or_overruled(crawl):
    for url in ("www.school.example/", "lib.school.example/a", "a.wordpress.com/", "b.wordpress.com/"):
        crawl.visit(f"https://{url}", HACKED)
    crawl.visit("http://school.example/", HACKED, to=["https://www.school.example/"])
    crawl.visit("https://bit.ly/town", HACKED, to=["https://town.example/"])
    for name in ("cleaned", "overruled", "operator", "moved"):
        crawl.visit(f"https://{name}.example/page", HACKED)
    crawl.visit("https://cleaned.example/page", NORMAL)
    crawl.visit("http://moved.example/page", NORMAL, to=["https://moved.example/page"])
    crawl.label("https://overruled.example/page", Label.GAMBLING)
    crawl.visit("https://operator.example/")
    crawl.label("https://operator.example/", Label.GAMBLING)
    found = {victim.name: len(victim.pages) for victim in each_victim(crawl.engine)}
    assert found == {"a.wordpress.com": 1, "b.wordpress.com": 1, "school.example": 2, "town.example": 1}


def test_dismissed_findings_stay_away_and_new_ones_count(crawl):
    def reported():
        noticed = [victim.name for victim in each_victim(crawl.engine)]
        assert noticed == crawl.column("SELECT host FROM tampered_sites")
        assert len(noticed) == len(crawl.standing(url))
        return crawl.column("SELECT text FROM findings ORDER BY text")

    url, pills = "https://school.example/", Finding("title", Subject.OTHER, "pills", "", None)
    crawl.visit(url, HACKED)
    crawl.label(url, Label.NORMAL)
    assert reported() == ["slot"]
    assert "dismissed: 1" in command("label", "dismiss", "school.example").stderr
    assert reported() == []
    assert "it has no findings" in command("label", "dismiss", url).stderr
    crawl.fail(url)
    crawl.visit(url, HACKED)
    assert reported() == []
    crawl.visit(url, replace(HACKED, findings=(*HACKED.findings, pills)))
    assert reported() == ["pills"]
    crawl.label(url, None)
    assert reported() == ["pills", "slot"]


@on_sqlite
def test_a_notice_says_it_all_and_links_to_nothing(crawl):
    hidden = Finding(
        "hidden_link", Subject.GAMBLING, HOSTILE, "https://casino.example/", "off-screen", "footer"
    )
    cloaked = Finding("title", Subject.OTHER, "Cheap pills", "", None, seen_by="phone, crawler")
    verdict = replace(NORMAL, findings=(hidden, cloaked))
    crawl.visit("https://school.example/news", verdict, page=replace(PAGE, ip="192.0.2.1"))
    notice = command("export", "notices").stdout
    for part in (
        "Subject: Your website school[.]example",
        "Page: hxxps://school[.]example/news\nSeen: 2027-01-15 08:00 UTC, on the server at 192[.]0[.]2[.]1",
        "Leads to:   hxxps://casino[.]example/\n     Where:      footer\n     How hidden: off-screen",
        "phones that come from a search engine and search engines' crawlers only",
        "{{ 7 * 7 }}",
        "-A Googlebot",
        "WHAT TO DO",
    ):
        assert part in notice
    assert not re.search(r"(?i)https?:|\w[.。]\w|\nBcc", notice)
    assert notice.replace("\n", "").isprintable()


@on_sqlite
def test_a_folder_gains_the_present_notices_and_loses_nothing(crawl, tmp_path):
    for name in ("museum", "school", "town"):
        crawl.visit(f"https://{name}.example/", HACKED)
    folder = tmp_path / "out"
    assert "3 notices" in command("export", "notices", "-o", folder).stderr
    (folder / "school.example.notice.txt").write_text("edited")
    before = {path: path.read_text() for path in folder.iterdir()}
    crawl.visit("https://town.example/", NORMAL)
    for _ in range(2):
        said = command("export", "notices", "-o", folder).stderr
        assert "out of date: school.example.notice.txt, town.example.notice.txt\n" in said
    assert {path: path.read_text() for path in before} == before
    assert [path.name for path in folder.iterdir() if path not in before] == ["school.example_2.notice.txt"]
    assert "is a directory" in command("export", "hosts", "-o", folder).stderr


@on_sqlite
def test_a_notice_on_a_saved_page_does_not_say_where_it_is_kept(crawl):
    crawl.scan("file:///home/analyst/school.html", HACKED, archive="saved")
    notice = command("export", "notices").stdout
    assert ("Page: school[.]html" in notice, "analyst" in notice) == (True, False)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.text("aA./\\:-_ 赌\0", max_size=300), min_size=2, max_size=2, unique=True))
def test_file_names_are_safe_and_distinct(sites):
    names = {file_name(Victim(site, [], {})) for site in sites}
    assert len(names) == 2
    assert all(re.fullmatch(r"(?!-)(?!\.(?!notice))[a-z0-9._-]{1,150}", name) for name in names)
