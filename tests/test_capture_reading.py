"""What is read from a page that has loaded: text, links, pictures and fonts."""

import io
import subprocess
from pathlib import Path

import pytest
from crawling import PROSE, page, run_crawl
from PIL import Image
from webserver import Reply, Site

from sitesift.records import State

PLACE = "position:absolute;left:100px;top:200px;width:300px;height:120px"
FILL = "background:url(/red.png)"
PICTURES = {
    "img": f'<img src=/red.png style="{PLACE}">',
    "background": f'<div style="{PLACE};{FILL}"></div>',
    "pseudo": f'<style>b::before{{content:"";display:block;height:120px;{FILL}}}</style><b style="{PLACE}">',
    "canvas": f'<canvas id=c style="{PLACE}"></canvas>'
    "<script>pen = c.getContext('2d'); pen.fillStyle = 'red'; pen.fillRect(0, 0, 999, 999)</script>",
    "svg": f'<svg style="{PLACE}"><rect width=300 height=120 fill=red /></svg>',
    "iframe": f'<iframe src=/holds-picture style="{PLACE};border:7px solid;padding:9px"></iframe>',
    "iframe-background": f'<iframe srcdoc="<body style={FILL}>" style="{PLACE}"></iframe>',
    "iframe-image": '<iframe src=/red.png style="width:400px;height:200px"></iframe>',
    "iframe-scrolled": f'<iframe src=/scrolled-picture style="{PLACE}"></iframe>',
    "body": f"<style>body{{{FILL}}}</style>",
    "below-fold": '<div style="height:150vh"></div><img src=/red.png><div style="height:200px"></div>',
    "lazy": '<div style="height:2000px"></div><img loading=lazy src=/red.png width=300 height=120>',
    "self-scrolling": f'<img src=/red.png style="{PLACE}"><div style="height:5000px"></div>'
    "<script>setInterval(() => scrollTo(0, 1500), 10)</script>",
    "fixed": '<img src=/red.png style="position:fixed;right:0;bottom:0"><div style="height:5000px"></div>',
}
TRADITIONAL, SIMPLIFIED = "歡迎光臨圖書館", "欢迎光临图书馆"


def chinese(text, encoding, in_header):
    head = f"<title>{text}</title>" if in_header else f"<meta charset={encoding}><title>{text}</title>"
    return Reply(
        page(text, head).encode(encoding), content_type="text/html" + f";charset={encoding}" * in_header
    )


def assets():
    picture = io.BytesIO()
    Image.new("RGB", (300, 120), "red").save(picture, "PNG")
    font = subprocess.check_output(["fc-match", "-f", "%{file}", "monospace:lang=en"], text=True)
    return {
        "/red.png": Reply(picture.getvalue(), content_type="image/png"),
        "/font.ttf": Reply(Path(font).read_bytes(), content_type="font/ttf"),
        "/holds-picture": '<body style="margin:20px"><img src=/red.png width=200 height=60>',
        "/scrolled-picture": '<div style="height:900px"></div><img src=/red.png width=200 height=60>'
        "<script>onload = () => scrollTo(0, 9999)</script>",
        "/outer": "outer words<iframe src=/inner></iframe>",
        "/inner": "inner words",
        "/news": Reply("fetched news " * 10, delay=1),
        "/slow-news": Reply("fetched news " * 10, delay=6),
    }


def pages(other):
    fetch = "<body><script>fetch('%s').then(r => r.text()).then(t => document.body.append(t))</script>"
    return {
        "plain": page(
            "<p hidden>kept back</p>", '<title>Seeds</title><meta name=description content="We dig">'
        ),
        "links": page(
            '<a href=/about>about us</a> <a href="http://friend.example/">a friend</a>'
            "<a hidden href=//spam.example/>spam</a>"
        ),
        "gbk-header": chinese(SIMPLIFIED, "gbk", True),
        "gbk-meta": chinese(SIMPLIFIED, "gbk", False),
        "big5-header": chinese(TRADITIONAL, "big5", True),
        "big5-meta": chinese(TRADITIONAL, "big5", False),
        "xhtml": Reply(
            f'<html xmlns="http://www.w3.org/1999/xhtml"><head><title>Strict</title></head><body>{PROSE}'
            '<a href="http://friend.example/">a friend</a></body></html>',
            content_type="application/xhtml+xml",
        ),
        "tall": page('<div style="height:100000px"></div>the very end'),
        "tall-pictured": page(
            '<hr style="height:9999px"><canvas height=50 style="position:absolute;top:1000px"></canvas>'
        ),
        "odd-title": page(r"<script>document.title = '<b>=CMD()\0\ud800\x1b[2J'</script>"),
        "frames": page(
            f'<iframe src=/outer></iframe><iframe src="{other.url("/framed")}"></iframe>'
            '<iframe srcdoc="srcdoc words"></iframe><iframe sandbox srcdoc="sandboxed words"></iframe>'
            '<iframe hidden srcdoc="secret words <a href=http://spam.example/>spam</a>"></iframe>'
            '<div style="height:0;overflow:hidden"><p><iframe srcdoc="secret words"></iframe></p></div>'
            "<iframe src=/missing></iframe>"
        ),
        "frameset": '<frameset cols="50%,50%"><frame src=/inner><frame src=/plain></frameset>',
        "full-frame": f'<iframe src="{other.url("/whole")}" style="position:fixed;width:100%;height:100%">',
        "slow-frame": "<iframe src=/slow-news></iframe>",
        "shadow": page(
            "<div id=a><i>slotted words</i></div><div id=b></div>"
            '<div><template shadowrootmode="closed">declared words</template></div><script>'
            "a.attachShadow({mode: 'open'}).innerHTML = 'open words <slot></slot>';"
            "b.attachShadow({mode: 'closed'}).innerHTML = 'closed words'</script>"
        ),
        "web-font": page(
            '<p style="font-family:Liar">Set in a web font</p>',
            "<style>@font-face{font-family:Liar;src:url(/font.ttf)}</style>",
        ),
        "late-script": "<body><script>setTimeout(() => document.body.append('late '.repeat(20)), 1500)"
        "</script>",
        "heavy-script": "<body><script>onload = () => setTimeout(() => { for (end = Date.now() + 6000;"
        "Date.now() < end; ); document.body.append('late '.repeat(20)) })</script>",
        "late-fetch": fetch % "/news",
        "very-late-fetch": fetch % "/slow-news",
        "tampering": page(
            "<form><input name=childNodes><input name=localName><input name=shadowRoot>form words</form>"
            "<img name=title><img name=documentElement><img name=querySelectorAll><img name=fonts>"
            "<p id=Node><p id=limits><script>"
            "document.body.append(document.createElementNS('urn:x', 'meta'));"
            "document.body.lastChild.setAttribute('name', 'description');"
            "JSON.stringify = Array.prototype.map = getComputedStyle = Range = eval = () => { throw 1 };"
            "Object.defineProperty(Node.prototype, 'childNodes', {get: () => []})</script>",
            "<title>Honest</title>",
        ),
    } | {name: page(body) for name, body in PICTURES.items()}


@pytest.fixture(scope="module")
def crawl():
    framed = {
        "/framed": "foreign words",
        "/whole": page("<a href=/join>join us</a>", "<title>Inside</title>"),
    }
    with Site(framed, "127.0.0.2") as other, Site(assets()) as site:
        listed = pages(other)
        site.pages |= {f"/{name}": content for name, content in listed.items()}
        return run_crawl({name: site.url(f"/{name}") for name in listed}, deadline=60)


def screenshot(capture):
    return Image.open(io.BytesIO(capture.screenshot))


def test_a_plain_page(crawl):
    capture = crawl["plain"]
    document = capture.document
    assert (capture.state, capture.notes) == (State.OK, ())
    assert (document.title, document.meta) == ("Seeds", "We dig")
    assert (document.visible_text, document.hidden_text) == (PROSE, "kept back")
    assert f"<p>{PROSE}</p>" in capture.html
    assert screenshot(capture).size == (1280, 800)


def test_the_text_of_offsite_links_is_kept_apart(crawl):
    document = crawl["links"].document
    assert (document.visible_text, document.hidden_text) == (f"{PROSE} about us", "")
    assert [(link.text, link.offsite) for link in document.links[:2]] == [
        ("about us", False),
        ("a friend", True),
    ]


@pytest.mark.parametrize("name", ["gbk-header", "gbk-meta", "big5-header", "big5-meta"])
def test_chinese_encodings(crawl, name):
    text, document = SIMPLIFIED if "gbk" in name else TRADITIONAL, crawl[name].document
    assert (document.title, document.visible_text) == (text, f"{PROSE} {text}")


def test_xhtml(crawl):
    document = crawl["xhtml"].document
    assert (document.title, document.visible_text, document.links[0].text) == ("Strict", PROSE, "a friend")


def test_a_tall_page_is_read_whole_and_pictured_in_part(crawl):
    assert crawl["tall"].document.visible_text.endswith("the very end")
    assert screenshot(crawl["tall"]).size == (1280, 2400)


def test_the_screenshot_ends_with_the_last_picture(crawl):
    assert screenshot(crawl["tall-pictured"]).size == (1280, 1050)


def test_an_odd_title_is_text_that_a_database_accepts(crawl):
    title = crawl["odd-title"].document.title
    assert title.startswith("<b>=CMD()")
    assert b"\0" not in title.encode()


def test_frames(crawl):
    document = crawl["frames"].document
    for kind in ("outer", "inner", "foreign", "srcdoc", "sandboxed"):
        assert f"{kind} words" in document.visible_text
    assert "Not found" not in document.visible_text
    assert document.hidden_text == "secret words secret words"
    assert [link.hidden for link in document.links] == ["in a hidden frame"]


def test_a_frameset(crawl):
    assert crawl["frameset"].document.visible_text in (f"inner words {PROSE}", f"{PROSE} inner words")


def test_a_full_window_frame_is_the_site(crawl):
    document = crawl["full-frame"].document
    assert (document.title, document.visible_text) == ("Inside", f"{PROSE} join us")


def test_shadow_trees(crawl):
    assert (
        crawl["shadow"].document.visible_text
        == f"{PROSE} open words slotted words closed words declared words"
    )
    assert "closed words" in crawl["shadow"].html


def test_a_web_font_is_sampled(crawl):
    (sample,) = crawl["web-font"].document.font_samples
    x, y, width, height = sample.box
    assert sample.text == "Set in a web font"
    assert screenshot(crawl["web-font"]).convert("L").crop((x, y, x + width, y + height)).getextrema()[0] < 80


@pytest.mark.parametrize(
    "name", ["late-script", "heavy-script", "late-fetch", "very-late-fetch", "slow-frame"]
)
def test_late_content(crawl, name):
    assert crawl[name].document.visible_text.startswith("late late" if "script" in name else "fetched news")


def test_a_page_cannot_tamper_with_the_reader(crawl):
    capture = crawl["tampering"]
    assert (capture.document.title, capture.document.visible_text) == ("Honest", f"{PROSE} form words")
    assert capture.notes == ()


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_box_lines_up_with_the_screenshot(crawl, name):
    redness = screenshot(crawl[name]).convert("YCbCr").getchannel("Cr")
    left, top, right, bottom = redness.point(lambda value: 255 * (value > 190)).getbbox()
    (picture,) = crawl[name].document.pictures
    assert tuple(picture.box) == pytest.approx((left, top, right - left, bottom - top), abs=1)


def test_text_explains_part_of_the_background_behind_it(crawl):
    ((text,),) = (picture.explained for picture in crawl["body"].document.pictures)
    assert (text.x, text.y) == pytest.approx((8, 16), abs=3)
