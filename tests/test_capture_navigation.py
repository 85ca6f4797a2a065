"""Where a visit ends, and what it records of the way."""

import ssl
from contextlib import ExitStack
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import trustme
from crawling import PROSE, page, run_crawl
from webserver import Reply, Site, redirect

from sitesift.records import Hop, State

LONG_PATH = "/end?" + "x" * 4000
END = page(head="<title>The end</title>")
ANSWERS = {
    "404": (Reply(page(), 404), State.HTTP_ERROR),
    "500": (Reply("", 500), State.HTTP_ERROR),
    "503": (Reply(page(), 503), State.HTTP_ERROR),
    "401": (Reply(page(), 401, headers={"WWW-Authenticate": 'Basic realm="x"'}), State.HTTP_ERROR),
    "451": (Reply(page(), 451), State.BLOCKED),
    "204": (Reply(status=204), State.EMPTY),
    "304": (Reply(status=304), State.EMPTY),
    "103": (
        Reply(page(), preamble=b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n"),
        State.OK,
    ),
    "bot-check": (Reply(page(), 403, headers={"cf-mitigated": "challenge"}), State.CHALLENGE),
    "download": (
        Reply(page(), headers={"Content-Disposition": "attachment; filename=a.html"}),
        State.NOT_HTML,
    ),
    "pdf": (Reply(b"%PDF-1.4", content_type="application/pdf"), State.NOT_HTML),
    "untyped-page": (Reply(page(), content_type=None), State.OK),
    "untyped-program": (Reply(b"MZ\0\1\2" * 400, content_type=None), State.NOT_HTML),
    "odd-headers": (
        Reply(page(), content_type="text/html; x=\xe9\x1b[2J", headers={"Refresh": "\xff"}),
        State.OK,
    ),
}
LEADING_ON = {
    "meta-delay": page(head='<meta http-equiv=refresh content="3;url=/end">'),
    "refresh-header": Reply(page(), headers={"Refresh": "2; url=/end"}),
    "timed-script": page("<script>setTimeout(() => location.href = '/end', 2500)</script>"),
    "form": "<form action=/end method=post></form><script>document.forms[0].submit()</script>",
    "error-page": Reply("<script>location = '/end'</script>", 404),
    "beforeunload": page(
        "<script>onbeforeunload = e => (e.preventDefault(), 'Stay'); location = '/end'</script>"
    ),
}


def leaves(url):
    return f"<script>location = '{url}'</script>"


def dead_ends(closed):
    return {
        "to-closed-port": (page(leaves(closed)), State.UNREACHABLE),
        "from-head": (page(head=leaves(closed)), State.UNREACHABLE),
        "by-refresh": (page(head=f'<meta http-equiv=refresh content="0;url={closed}">'), State.UNREACHABLE),
        "to-404": (page(head=leaves("/missing")), State.HTTP_ERROR),
        "to-download": (page(leaves("/pdf?again")), State.NOT_HTML),
        "to-app": (page(leaves("/app?again")), State.REFUSED),
        "after-writing": (
            f"<body><script>document.write('{PROSE}')</script>{leaves(closed)}",
            State.UNREACHABLE,
        ),
        "to-intent": (page(head=leaves("intent://open")), None),
        "to-blank": (page(head=leaves("about:blank")), None),
    }


def tls(**validity):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1", **validity).configure_cert(context)
    return context


def behind_cookie(request):
    if "cookie" in request.headers:
        return page(request.headers["cookie"])
    return Reply("<script>document.cookie = 'b=2'; location.reload()</script>", headers={"Set-Cookie": "a=1"})


@pytest.fixture(scope="module")
def web():
    with Site() as gone:
        closed = gone.url()
    expired = tls(not_before=datetime(2020, 1, 1, tzinfo=UTC), not_after=datetime(2021, 1, 1, tzinfo=UTC))
    with ExitStack() as stack:
        site, other, secure, stale = (
            stack.enter_context(Site({"/end": END}, **options))
            for options in ({}, {"host": "127.0.0.2"}, {"tls": tls()}, {"tls": expired})
        )
        listed = {name: case[0] for name, case in (ANSWERS | dead_ends(closed)).items()} | LEADING_ON
        listed |= {
            "chain": redirect("/chain/meta", 301),
            "http-loop": redirect("/http-loop"),
            "endless-chain": lambda request: redirect(f"/endless-chain?{len(request.path) * 'x'}"),
            "script-loop": leaves("/script-loop/back"),
            "self-refresh": page(head="<meta http-equiv=refresh content=0>"),
            "slow-self-refresh": page(head="<meta http-equiv=refresh content=9>"),
            "broken-chain": redirect(closed),
            "app": redirect("tg://resolve?domain=x"),
            "cookies": behind_cookie,
            "identity": page(
                "<script>document.title = [navigator.webdriver, navigator.platform, navigator.userAgent,"
                "JSON.stringify(navigator.userAgentData)].join(' ')</script><iframe src=/end></iframe>"
            ),
        }
        site.pages |= {f"/{name}": content for name, content in listed.items()} | {
            "/chain/meta": '<meta http-equiv=refresh content="0;url=/chain/script">',
            "/chain/script": leaves(other.url("/end")),
            "/script-loop/back": leaves("/script-loop"),
        }
        targets = {name: site.url(f"/{name}") for name in listed} | {
            "closed": closed,
            "long": site.url(LONG_PATH),
            "route": site.url("/end#/shop"),
            "bare-http": f"{other.host}:{other.port}/end",
            "bare-https": f"{secure.host}:{secure.port}/end",
            "not-bare": f"https://{other.host}:{other.port}/end",
            "expired": stale.url("/end"),
        }
        crawl = run_crawl(targets, deadline=60)
    return SimpleNamespace(crawl=crawl, site=site, other=other, secure=secure, closed=closed)


def test_every_kind_of_redirect_is_followed_and_recorded(web):
    capture, site, last = web.crawl["chain"], web.site, web.other.url("/end")
    assert capture.chain == (
        Hop(site.url("/chain"), 301),
        Hop(site.url("/chain/meta"), 200),
        Hop(site.url("/chain/script"), 200),
        Hop(last, 200),
    )
    assert (capture.final_url, capture.status, capture.ip) == (last, 200, "127.0.0.2")
    assert (capture.document.title, capture.notes) == ("The end", ())


@pytest.mark.parametrize("name", LEADING_ON)
def test_a_page_that_leads_on(web, name):
    capture = web.crawl[name]
    assert (capture.state, capture.status, capture.final_url) == (State.OK, 200, web.site.url("/end"))
    assert capture.document.title == "The end"


@pytest.mark.parametrize("name", ANSWERS)
def test_the_state_of_an_answer(web, name):
    capture, (reply, state) = web.crawl[name], ANSWERS[name]
    assert (capture.state, capture.status, capture.passing) == (state, reply.status, name == "503")
    assert web.site.hits(f"/{name}") == 1


@pytest.mark.parametrize("name", ["http-loop", "endless-chain", "script-loop"])
def test_a_loop(web, name):
    assert web.crawl[name].state is State.REDIRECT_LOOP
    assert 2 < len(web.crawl[name].chain) <= 20


def test_a_page_that_refreshes_itself_is_read(web):
    for name, most in ("self-refresh", 4), ("slow-self-refresh", 1):
        assert (web.crawl[name].state, web.crawl[name].document.visible_text) == (State.OK, PROSE)
        assert web.site.hits(f"/{name}") <= most


@pytest.mark.parametrize("name", dead_ends(""))
def test_a_page_that_leads_to_a_dead_end_is_kept(web, name):
    capture = web.crawl[name]
    assert (capture.state, capture.status, capture.final_url) == (State.OK, 200, web.site.url(f"/{name}"))
    assert (capture.document.visible_text, capture.dead_end) == (PROSE, dead_ends("")[name][1])
    assert capture.screenshot
    assert web.site.hits(f"/{name}") == 1


def test_the_chain_holds_the_hop_that_failed(web):
    for name, status in ("broken-chain", 302), ("from-head", 200):
        assert web.crawl[name].chain == (Hop(web.site.url(f"/{name}"), status), Hop(web.closed, None))
    assert web.crawl["broken-chain"].state is web.crawl["closed"].state is State.UNREACHABLE
    assert (web.crawl["app"].state, web.crawl["app"].chain[-1].url) == (
        State.REFUSED,
        "tg://resolve?domain=x",
    )


def test_cookies_last_through_the_visit_and_no_longer(web):
    assert web.crawl["cookies"].document.visible_text == f"{PROSE} a=1; b=2"
    assert not any("cookie" in request.headers for request in web.site.requests if request.path == "/end")


def test_long_urls_and_routes_are_kept(web):
    for name, path in ("long", LONG_PATH), ("route", "/end#/shop"):
        assert (web.crawl[name].state, web.crawl[name].final_url) == (State.OK, web.site.url(path))


def test_a_bare_host_is_tried_over_https_then_http(web):
    assert web.crawl["bare-https"].final_url == web.secure.url("/end")
    assert (web.crawl["bare-http"].state, web.crawl["bare-http"].final_url) == (
        State.OK,
        web.other.url("/end"),
    )
    assert web.crawl["not-bare"].state is State.UNREACHABLE


@pytest.mark.parametrize("name", ["bare-https", "expired"])
def test_a_bad_certificate_is_recorded(web, name):
    assert web.crawl[name].document.title == "The end"
    assert "ERR_CERT_" in web.crawl[name].certificate_error
    assert web.crawl["bare-http"].certificate_error is None


def test_the_browser_looks_like_an_ordinary_chrome(web):
    told = web.crawl["identity"].document.title
    assert told.startswith("false Win32 Mozilla/5.0 (Windows")
    assert "Google Chrome" in told
    assert "Headless" not in told + str(web.site.requests + web.secure.requests)
    headers = web.secure.requests[0].headers
    assert (headers["sec-ch-ua-platform"], headers["accept-language"]) == ('"Windows"', "en-US,en;q=0.9")
    assert "Google Chrome" in headers["sec-ch-ua"]
