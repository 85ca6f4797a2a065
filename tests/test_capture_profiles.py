"""What a site can tell of each profile, and what is captured of a phone's screen."""

import json
from io import BytesIO

import pytest
from crawling import page, run_crawl
from PIL import Image
from webserver import Site

from sitesift.records import Profile

TELLS = """<script>document.title = JSON.stringify([document.referrer.slice(0, 23), screen.width,
    navigator.maxTouchPoints > 0, /Android/.test(navigator.userAgent), /bot/.test(navigator.userAgent)])
    </script>"""
RED_CORNER = """<canvas width=100 height=60 style="position: absolute; right: 0; top: 1000px"></canvas>
    <script>const pen = document.querySelector("canvas").getContext("2d");
    pen.fillStyle = "red"; pen.fillRect(0, 0, 100, 60)</script>"""
RESPONSIVE = '<meta name="viewport" content="width=device-width">'


@pytest.fixture(name="crawl", scope="module")
def crawl_fixture():
    pages = {"/": page(TELLS), "/wide": page(RED_CORNER), "/narrow": page(RED_CORNER, RESPONSIVE)}
    with Site(pages) as site:
        targets = {profile.value: (site.url(f"/?{profile}"), profile) for profile in Profile}
        crawl = run_crawl(
            targets | {name: (site.url(f"/{name}"), Profile.PHONE) for name in ("wide", "narrow")}
        )
        crawl.headers = {request.path.removeprefix("/?"): request.headers for request in site.requests}
    return crawl


def test_scripts_and_servers_see_each_profile(crawl):
    assert [json.loads(crawl[profile].document.title) for profile in Profile] == [
        ["", 1280, False, False, False],
        ["https://www.google.com/", 412, True, True, False],
        ["", 1280, False, False, True],
    ]
    assert [crawl.headers[profile].get("sec-ch-ua-mobile") for profile in Profile] == ["?0", "?1", None]
    assert ["baidu" in crawl.headers[profile].get("referer", "") for profile in Profile] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(("name", "width"), [("wide", 980), ("narrow", 412)])
def test_a_phones_pictures_are_where_its_document_says(crawl, name, width):
    screenshot = Image.open(BytesIO(crawl[name].screenshot))
    (picture,) = crawl[name].document.pictures
    red, green, _ = screenshot.getpixel((picture.box.x + 50, picture.box.y + 30))
    assert screenshot.width == pytest.approx(width, abs=1)
    assert (picture.box.x, red > 200, green < 50) == (width - 100, True, True)
