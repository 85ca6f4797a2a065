"""Pages that try to keep their words from our page script, or to break it."""

import io
import json

import pytest
from crawling import PROSE, page, run_crawl
from PIL import Image
from webserver import Reply, Site

from sitesift.crawler.capture.served import Served
from sitesift.crawler.capture.source import read_source
from sitesift.records import State

PITCH = "the words that matter"
XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><body><p>%s</p>%s</body></html>'
SVG = f'<svg xmlns="http://www.w3.org/2000/svg"><text y="20">{PITCH}</text></svg>'
CLOSED = json.dumps(f"<div><template shadowrootmode=closed>{PITCH}</template></div>")
SHADOWING = "".join(
    f"<input name={name}><img name={name}>"
    for name in [
        *("firstChild", "nextSibling", "nodeType", "style", "getAttribute", "matches", "checkVisibility"),
        *("getBoundingClientRect", "getHTML", "scrollHeight", "innerText", "dir", "styleSheets", "body"),
    ]
)
RED = "<canvas id=c width=300 height=120></canvas>"
PAINT_RED = "pen = c.getContext('2d'); pen.fillStyle = 'red'; pen.fillRect(0, 0, 300, 120)"


def scripted(script, body=""):
    return page(f"{body}<script>const PITCH = '{PITCH}', {{ body }} = document; {script}</script>")


READABLE = {
    "getters": scripted(
        "body.append(PITCH); const hang = {get() { for (;;); }}, fail = {get() { throw 1 }};"
        "for (const name of ['innerWidth', 'scrollY', 'performance'])"
        "  Object.defineProperty(window, name, hang);"
        "Object.defineProperties(Node.prototype, {firstChild: hang, nodeType: fail});"
        "Object.defineProperties(Object.prototype, {toJSON: hang, then: fail})"
    ),
    "shadowed-names": page(
        f"<form style=content-visibility:auto>{SHADOWING}{PITCH}<a hidden href=//a.example>a</a></form>"
        "<p id=frameNumbers><iframe name=Range></iframe><iframe name=top srcdoc=x></iframe>"
    ),
    "form-as-root": scripted(
        "document.documentElement.replaceWith(f)", f"<form id=f>{SHADOWING[:-15]}{PROSE} {PITCH}</form>"
    ),
    "foreign-elements": scripted(
        "for (const tag of ['a', 'img', 'input', 'iframe', 'slot', 'script', 'noscript', 'body', 'template'])"
        "  body.append(document.createElementNS('urn:x', tag));"
        "body.lastChild.append(PITCH)"
    ),
    "shown-head": page(head=f"<title>{PITCH}</title><style>head, title {{ display: block }}</style>"),
    "deep": scripted(
        "let at = body; for (let i = 0; i < 700; i++) at = at.appendChild(document.createElement('span'));"
        "at.append(PITCH)"
    ),
    "wide": scripted("for (let i = 0; i < 100100; i++) body.append(new Comment); body.append(PITCH)"),
    "hidden-padding": page(f"<p hidden>{'padding ' * 30_000}</p>{PITCH}"),
    "huge-attributes": scripted(
        "a.className = a.id = a.title = 'x'.repeat(3e6); body.append(PITCH)",
        f"<div id=a hidden><div>{'<a href=//a.example>a</a>' * 500}</div></div>",
    ),
    "surrogates": scripted(
        r"body.append('\\ud800 \udc00\0 ', PITCH); a.id = a.textContent = 'a'.repeat(39) + '😀'",
        "<a id=a href=//a.example></a>",
    ),
    "closed-by-markup": scripted(f"a.setHTMLUnsafe({CLOSED})", "<div id=a></div>"),
    "closed-by-writing": scripted(f"document.write({CLOSED})"),
    "closed-by-theft": scripted(
        "let attach = Element.prototype.attachShadow; const { apply } = Reflect;"
        "Function.prototype.call = Reflect.apply = function () { attach = this };"
        "b.attachShadow({mode: 'open'}); apply(attach, a, [{mode: 'closed'}]).append(PITCH)",
        "<div id=a></div><div id=b></div>",
    ),
    "decoy-frames": page("<iframe hidden></iframe>" * 35 + f"<iframe srcdoc='{PITCH}'></iframe>"),
    "restless-frames": scripted(
        "body.append(PITCH); setInterval(() => { a.innerHTML = '<iframe srcdoc=x></iframe>';"
        "b.srcdoc = Math.random() }, 100)",
        "<div id=a></div><iframe id=b></iframe>",
    ),
    "rewritten": scripted(
        f"onload = () => {{ document.open(); document.write('{PROSE} ', PITCH); document.close() }}"
    ),
    "left-open": scripted(f"onload = () => {{ document.open(); document.write('{PROSE} ', PITCH) }}"),
    "rewritten-for-ever": scripted(
        f"setInterval(() => {{ document.open(); document.write('{PROSE} ', PITCH); document.close() }}, 200)"
    ),
    "cdata": Reply(XHTML % (PROSE, f"<![CDATA[{PITCH}]]>"), content_type="application/xhtml+xml"),
    "svg-frame": page("<iframe src=/picture.svg></iframe><iframe src=/data.xml></iframe>"),
    "svg-object": page("<object data=/picture.svg></object>"),
    "rootless-frame": page(
        f"{PITCH}<iframe srcdoc='<script>document.documentElement.remove()</script>'></iframe>"
    ),
    "nested-framesets": "<frameset rows=*><frame src=/frameset></frameset>",
    "skipped-content": page(f"<hr style=height:9000px><p style=content-visibility:auto>{PITCH}</p>"),
}
SCREEN = "[outerWidth, outerHeight, innerWidth, innerHeight, screen.width, screen.orientation.type]"
MEASURING = scripted(f"document.title = [...{SCREEN}, matchMedia('(hover) and (pointer: fine)').matches]")
PICTURED = {
    "skipped-picture": scripted(
        PAINT_RED, f"<div style=height:2150px></div><div style=content-visibility:auto>{RED}</div>"
    ),
    "lazy-by-script": scripted(
        f"new IntersectionObserver(([seen]) => {{ if (seen.isIntersecting) {{ {PAINT_RED} }} }}).observe(c)",
        f"<div style=height:2000px></div>{RED}",
    ),
    "decoded-late": page("<img src=/large.png decoding=async width=300 height=120>"),
    "foreign-frame": page(
        "<div style=height:1500px></div><iframe sandbox=allow-scripts src=/red width=400></iframe>"
    ),
    "wide-from-the-right": "<html dir=rtl>" + scripted(PAINT_RED, f"<hr style=width:3000px>{RED}"),
    "decoy-pictures": scripted(
        PAINT_RED, "<canvas width=50 height=20 style=position:absolute></canvas>" * 210 + RED
    ),
}


@pytest.fixture(scope="module")
def crawl():
    Image.new("RGB", (2000, 800), "red").save(large := io.BytesIO(), "PNG")
    assets = {
        "/large.png": Reply(large.getvalue(), content_type="image/png"),
        "/red": f"{RED}<script>{PAINT_RED}</script>",
        "/picture.svg": Reply(SVG, content_type="image/svg+xml"),
        "/data.xml": Reply("<a><b>1</b></a>", content_type="text/xml"),
        "/frameset": "<frameset cols=*><frame src=/words></frameset>",
        "/words": page(PITCH),
    }
    listed = READABLE | PICTURED | {"measuring": MEASURING}
    with Site({f"/{name}": content for name, content in listed.items()} | assets) as site:
        return run_crawl({name: site.url(f"/{name}") for name in listed}, deadline=120)


@pytest.mark.parametrize("name", READABLE)
def test_the_words_are_read(crawl, name):
    capture = crawl[name]
    assert capture.state is State.OK
    assert (capture.document.visible_text.count(PITCH), capture.document.visible_text.count(PROSE)) == (1, 1)
    assert capture.screenshot
    assert "read with scripts off" not in capture.notes


@pytest.mark.parametrize("name", ["deep", "wide", "decoy-frames"])
def test_a_partial_reading_is_noted(crawl, name):
    assert crawl[name].notes.count("too large or too slow to be read whole") == 1


def test_a_page_finds_an_ordinary_screen_and_a_mouse(crawl):
    assert crawl["measuring"].document.title == "1280,800,1280,800,1280,landscape-primary,true"


def test_only_what_cannot_be_stored_is_replaced(crawl):
    assert "\\ud800 \ufffd " in crawl["surrogates"].document.visible_text
    assert repr(crawl["surrogates"].document).isprintable()


@pytest.mark.parametrize("name", PICTURED)
def test_the_picture_is_found_and_drawn(crawl, name):
    (box,) = (picture.box for picture in crawl[name].document.pictures if picture.box.width == 300)
    red, green, _ = Image.open(io.BytesIO(crawl[name].screenshot)).getpixel((box.x + 150, box.y + 60))
    assert red > 200 > 50 > green


@pytest.mark.parametrize(
    ("declared", "encoding"), [("'GB2312'", "gbk"), ("hex", "utf-8"), ("utf-9", "utf-8")]
)
def test_the_text_of_a_page_that_does_not_render(declared, encoding):
    html = page("图书馆<script>1</script><!--2--><a href=//a.example>3</a>", f"<meta charset={declared}>")
    reading = read_source(Served("http://a.test/", 200, {}, html.encode(encoding)))
    assert reading.document.visible_text == f"{PROSE} 图书馆"
