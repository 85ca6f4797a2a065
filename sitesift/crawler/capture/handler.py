"""The Scrapy download handler: scrapy-playwright's browser, with our own visit in it.

The stock visit routes every request through Python and has no overall deadline.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser, BrowserContext
from playwright.async_api import Error as PlaywrightError
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

from sitesift.crawler.capture.browser import PREPARE_PAGE, bare_environment, launch_failure
from sitesift.crawler.capture.profiles import identity, screen_of
from sitesift.crawler.egress.network import our_fault
from sitesift.crawler.shortage import shortage
from sitesift.errors import SitesiftError
from sitesift.records import Profile

VISITS_PER_BROWSER = 1000
# Seconds past a visit's deadline after which the browser itself is taken to hang.
GRACE = 20


class BrowserLost(Exception):
    """The browser died or hung, which says nothing about the page."""


@asynccontextmanager
async def _while_alive(browser: Browser, seconds: float) -> AsyncIterator[asyncio.Timeout]:
    """Playwright never answers some commands that were under way when the browser died."""

    def give_up(_: Browser) -> None:
        if not limit.expired():
            limit.reschedule(0)

    async with asyncio.timeout(seconds) as limit:
        browser.on("disconnected", give_up)
        try:
            yield limit
        finally:
            browser.remove_listener("disconnected", give_up)


class VisitHandler(ScrapyPlaywrightDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._tabs = asyncio.Semaphore(crawler.settings.getint("SITESIFT_TABS"))
        self._patience = crawler.settings.getfloat("SITESIFT_DEADLINE") + GRACE
        self._current: Browser | None = None
        self._failure: SitesiftError | None = None
        self._visits = 0
        self._users: dict[Browser, int] = {}

    async def _launch(self) -> None:
        with bare_environment():
            await super()._launch()

    async def download_request(self, request: Request) -> Response:
        request.meta["capture"] = await request.meta["visit"].run(self._open_context)
        return Response(request.url, request=request)

    @asynccontextmanager
    async def _open_context(self, proxy_url: str, profile: Profile) -> AsyncIterator[BrowserContext]:
        async with self._tabs, self._use_browser() as browser:
            try:
                async with _while_alive(browser, self._patience) as limit:
                    context = await browser.new_context(
                        proxy={"server": proxy_url, "bypass": "<-loopback>"},
                        user_agent=identity(profile, browser.version)["userAgent"],
                        accept_downloads=False,
                        service_workers="block",
                        **screen_of(profile),
                    )
                    try:
                        await context.add_init_script(PREPARE_PAGE)
                        yield context
                    finally:
                        if not limit.expired():
                            limit.reschedule(None)
                        await self._close_context(context)
            except (PlaywrightError, TimeoutError) as error:
                self._retire(browser)
                cause = str(error).partition("\n")[0] or "the browser hangs"
                raise BrowserLost(cause if browser.is_connected() else "the browser died") from error
            if not browser.is_connected():
                raise BrowserLost("the browser died")

    async def _close_context(self, context: BrowserContext) -> None:
        """A browser that is slow to tidy up does not cost the visit its capture."""
        try:
            await asyncio.wait_for(context.close(), GRACE)
        except TimeoutError:
            self._retire(context.browser)

    def _retire(self, browser: Browser | None) -> None:
        if self._current is browser:
            self._current = None

    async def _maybe_launch_in_thread(self) -> None:
        with suppress(Exception):  # The first visit tries again, and names the cause.
            await super()._maybe_launch_in_thread()

    async def _start_browser(self) -> Browser:
        # Playwright's driver is a process too, and its death shows only in what then fails.
        try:
            browser: Browser = await self.browser_provider.launch_browser()
        except Exception:
            await self.browser_provider.close()
            await self._launch()
            browser = await self.browser_provider.launch_browser()
        return browser

    @asynccontextmanager
    async def _use_browser(self) -> AsyncIterator[Browser]:
        """Browsers grow, so each is replaced in time, and closed when its last visit ends."""
        async with self.browser_launch_lock:
            if self._failure:
                raise self._failure
            if not (self._current and self._current.is_connected()):
                try:
                    self._current = await self._start_browser()
                except Exception as error:  # A driver that does not start raises the bare class.
                    if lack := shortage():
                        raise our_fault(lack) from error
                    self._failure = launch_failure(error)
                    raise self._failure from error
                self._visits = 0
            browser = self._current
            self._visits += 1
            if self._visits >= VISITS_PER_BROWSER:
                self._current = None
        self._users[browser] = self._users.get(browser, 0) + 1
        try:
            yield browser
        finally:
            self._users[browser] -= 1
            if not self._users[browser] and not (browser.is_connected() and browser is self._current):
                del self._users[browser]
                with suppress(PlaywrightError):
                    await browser.close()
