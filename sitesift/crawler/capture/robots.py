"""robots.txt, for users who ask that it be obeyed."""

from urllib.parse import urljoin

from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError
from protego import Protego

from sitesift.crawler.egress.network import DialError
from sitesift.records import State

# RFC 9309 asks that at least 500 KiB be parsed.
MAX_BYTES = 512 * 1024


async def check_robots(context: BrowserContext, url: str, seconds: float) -> None:
    """Raises DialError if the site forbids the visit. The request goes through the context's gate."""
    try:
        answer = await context.request.get(
            urljoin(url, "/robots.txt"), timeout=seconds * 1000, max_redirects=5, ignore_https_errors=True
        )
        rules = (await answer.body())[:MAX_BYTES].decode("utf-8-sig", "replace") if answer.ok else ""
    except PlaywrightError:
        return  # The visit itself will tell what is wrong with the site.
    if not Protego.parse(rules).can_fetch(url, "sitesift"):
        raise DialError(State.REFUSED, "robots.txt forbids the visit")
