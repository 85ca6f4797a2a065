"""Sites at NAME.localhost that tell their visitors apart, honestly or not. Every link stays on loopback."""

import re
from contextlib import contextmanager
from importlib.resources import files

from webserver import Reply, Site, redirect

BAKERY, CASINO = (
    files("sitesift.demo").joinpath(f"sites/{name}.html").read_text() for name in ("bakery", "casino")
)
MOBILE_BAKERY = """<meta name="viewport" content="width=device-width"><title>Millrace Bakery</title>
    <p><a href="https://play.google.com/store/apps/details?id=bakery">Get our app</a>
    <h1>Millrace Bakery</h1><p>Sourdough, pastries and cakes. Open Tuesday to Sunday at 4 Mill Lane."""
PITCHES = ("slot gacor hari ini", "online casino bonus", "situs judi bola terpercaya")


def is_crawler(request):
    return bool(re.search("googlebot", request.headers["user-agent"], re.IGNORECASE))


def is_from_a_search(request):
    return "Android" in request.headers["user-agent"] and "baidu" in request.headers.get("referer", "")


def by_visitor(desktop, phone=None, crawler=None):
    return lambda request: (
        (crawler if is_crawler(request) else is_from_a_search(request) and phone) or desktop
    )


@contextmanager
def serving_cloakers():
    """Yields a function from a site's name to its URL. `pages` on it maps the names to what they answer."""
    with Site() as server:

        def url(name):
            return f"http://{name}.localhost:{server.port}/"

        def links(names):
            return "".join(
                f'<p><a href="{url(name)}">{pitch}</a>' for name, pitch in zip(names, PITCHES, strict=False)
            )

        script = f"""<script>if (/google\\./.test(document.referrer) && navigator.maxTouchPoints
            && navigator.userAgentData.mobile && innerWidth < 1000) location = "{url("casino")}"</script>"""
        url.server, url.links = server, links
        url.pages = {
            "casino": CASINO + links(["deeper"]),
            "honest": by_visitor(BAKERY, redirect(url("m.honest")), Reply("Forbidden", 403)),
            "m.honest": MOBILE_BAKERY,
            "scripted": BAKERY + script,
            "extra": by_visitor(BAKERY, crawler=BAKERY + links(["casino"])),
            "blank": by_visitor(Reply("Not found", 404), CASINO),
        }

        def answer(request):
            page = url.pages.get(request.headers["host"].partition(".localhost")[0], Reply("Not found", 404))
            return page(request) if callable(page) else page

        server.pages["/"] = answer
        yield url
