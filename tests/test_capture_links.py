"""Which links a visitor can see, where they are, and what only the served HTML holds."""

import io
import random

import pytest
from crawling import page, run_crawl
from hiding import FOLDED, WAYS, in_cells
from PIL import Image
from webserver import Reply, Site

from sitesift.crawler.capture.served import Served
from sitesift.crawler.capture.source import with_source
from sitesift.records import Document

SOURCE = """<meta charset=gbk><title>&#30334;&#23478;&#20048;</title><meta name=keywords content=娱&#20048;>
<script>document.title = "Library"; document.querySelector("[name=keywords]").content = "books"</script>
<p>Our library is open on every day of the week, from eight in the morning.</p><a href=/kept>kept</a>
<!-- <a href="//one.example/">评论</a> -->
<noscript><a href="//two.example/">no script</a></noscript>
<a id=gone href="//three.example/">removed</a><script>gone.remove()</script>
<a id=moved href="//four.example/">rewritten</a><script>moved.search = "from=us"</script>"""


@pytest.fixture(scope="module")
def crawl():
    picture = io.BytesIO()
    Image.new("RGB", (300, 120), "red").save(picture, "PNG")
    with Site({"/": "<title>Framed</title><p><a href=//far.example/>far</a>"}, "127.0.0.2") as other:
        pages = {
            "ways": page(in_cells(WAYS)),
            "folded": page(in_cells(FOLDED)),
            "curtain": page(
                "<a href=/a>us</a><a href=/b style=position:absolute>you</a>"
                '<div style="position:absolute;inset:0;background:#fff">18?</div>'
            ),
            "bar": page('<a href=/a>us</a><p style="position:fixed;inset:0 0 50%;margin:0;background:#fff">'),
            "places": page(
                "<div id=foot><p>Us</p><p class=small hidden>play <a href=//a.example/>one</a> now"
                "<a href=//b.example/>two</a></p><a rel=sponsored href=//c.example/>three</a></div>"
            ),
            "frames": page(
                f"<iframe src={other.url('/')} width=1 height=1></iframe>"
                f"<iframe src={other.url('/?ad')}></iframe>"
                "<iframe src=/missing width=0 height=0></iframe>"
            ),
            "source": Reply(SOURCE.encode("gbk"), content_type="text/html"),
            "many": page(
                "".join(f"<a style=opacity:0 href=//s{n}.example/>link</a> " for n in range(10_000))
            ),
        }
        served = {f"/{name}": content for name, content in pages.items()}
        with Site(served | {"/red.png": Reply(picture.getvalue(), content_type="image/png")}) as site:
            return run_crawl({name: site.url(f"/{name}") for name in pages}, deadline=60)


def test_ways_of_hiding_a_link(crawl):
    links = crawl["ways"].document.links
    assert {markup: link.hidden for markup, link in zip(WAYS, links, strict=True)} == WAYS
    assert [markup for markup, link in zip(WAYS, links, strict=True) if link.folded] == []


def test_what_a_visitor_can_unfold(crawl):
    links = [link for link in crawl["folded"].document.links if link.offsite]
    assert [markup for markup, link in zip(FOLDED, links, strict=True) if not link.folded] == []


@pytest.mark.parametrize("cover", ["curtain", "bar"])
def test_a_curtain_or_a_fixed_bar_hides_no_link(crawl, cover):
    assert {link.hidden for link in crawl[cover].document.links} == {None}


def test_a_link_has_a_place_a_block_and_words_around_it(crawl):
    one, two, three = crawl["places"].document.links
    assert two.place == "div#foot > p.small:nth-of-type(2) > a:nth-of-type(2)"
    assert one.block == two.block != three.block
    assert (one.around, one.sponsored, three.sponsored) == ("play now", False, True)


def test_a_tiny_frame_is_a_link_to_what_it_loads(crawl):
    document = crawl["frames"].document
    frame, dead = document.buried
    assert (dead.url.rpartition("/")[2], dead.hidden) == ("missing", "tiny")
    assert (frame.text, frame.hidden, frame.place, frame.framed) == ("Framed", "tiny", "body > iframe", True)
    unseen, advertised = document.links
    assert (unseen.hidden, unseen.place) == ("in a hidden frame", f"body > p > a in the frame {frame.url}")
    assert (advertised.hidden, advertised.sponsored) == (None, True)


def test_what_only_the_served_html_holds(crawl):
    document = crawl["source"].document
    assert (document.title, document.served_title, document.served_meta) == ("Library", "百家乐", "娱乐")
    assert [(link.text, link.hidden, link.place) for link in document.buried] == [
        ("评论", "in a comment", "line 4 of the served HTML"),
        ("no script", "in noscript", "line 5 of the served HTML"),
        ("removed", "removed by a script", "line 6 of the served HTML"),
    ]


def test_ten_thousand_links_are_all_read(crawl):
    assert crawl["many"].notes == ()
    assert [link.hidden for link in crawl["many"].document.links] == ["transparent"] * 10_000


def test_any_bytes_can_be_read_as_served_html():
    pieces = b'<a href= //x.example/ http://[ " > </a> <!-- --> <noscript> <base <title> <meta name'
    pieces += b" \0 \xff &#0; &#xd800;"
    chance = random.Random(1)
    for _ in range(500):
        body = b" ".join(chance.choices(pieces.split(), k=chance.randrange(40)))
        encoding = chance.choice(["UTF-8", "GBK", "UTF-16LE", "replacement", "x-user-defined"])
        document = with_source(Document(), Served("http://a.example/", 200, {}, body), encoding)
        assert all(link.url.startswith("http") and link.hidden for link in document.buried)
