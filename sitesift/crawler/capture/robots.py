"""robots.txt, for users who ask that it be obeyed."""

from contextlib import suppress
from urllib.parse import urljoin

from protego import Protego

from sitesift.crawler.capture.tab import Tab
from sitesift.crawler.egress.network import DialError
from sitesift.records import State

# RFC 9309 asks that at least 500 KiB be parsed.
MAX_BYTES = 512 * 1024


async def check_robots(tab: Tab, url: str) -> None:
    """Raises DialError if the site forbids the visit. The tab brings the gate and the size limit."""
    tab.navigation.renders = False
    async with tab.until(tab.schedule.read_by):
        with suppress(DialError):  # The visit itself will tell what is wrong with the site.
            await tab.go(urljoin(url, "/robots.txt"))
    await tab.page.close()
    answer = tab.navigation.page
    if answer and answer.status >= 500:
        detail = f"HTTP status {answer.status} for robots.txt, which forbids the visit for now"
        raise DialError(State.HTTP_ERROR, detail, passing=True)
    rules = answer.body[:MAX_BYTES] if answer and answer.status < 300 else b""
    if not Protego.parse(rules.decode("utf-8-sig", "replace")).can_fetch(url, "sitesift"):
        raise DialError(State.REFUSED, "robots.txt forbids the visit")
