"""The spider: takes jobs from a feed, visits them, and hands back each capture."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Protocol

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from twisted.python.failure import Failure

from sitesift.crawler.archives.recorded import Archive
from sitesift.crawler.capture.browser import launch_options
from sitesift.crawler.capture.handler import BrowserLost, VisitHandler
from sitesift.crawler.capture.visit import Visit
from sitesift.crawler.capture.watchdog import watch_memory
from sitesift.crawler.egress.internet import Internet
from sitesift.crawler.egress.lookout import Lookout, Records
from sitesift.crawler.egress.network import DialError, Unusable, our_fault
from sitesift.crawler.egress.trip import Trip
from sitesift.crawler.logins import without_logins
from sitesift.crawler.shortage import shortage, shortage_in
from sitesift.errors import SitesiftError
from sitesift.records import Capture, Job
from sitesift.settings import Settings

logger = logging.getLogger(__name__)

# Visits that only wait for DNS or a connection are cheap, so there may be many for each tab.
VISITS_PER_TAB = 12
POLL_SECONDS = 0.1


class Feed(Records, Protocol):
    """Where jobs come from and go to. These block, so the spider calls them from a thread."""

    is_awaited: bool
    """Someone waits for the end, and would rather have an error than a pause that a typo has caused."""

    def stopping(self) -> bool: ...
    def take(self, count: int) -> list[Job]: ...
    def captured(self, job: Job, capture: Capture) -> None: ...
    def crashed(self, job: Job, cause: str) -> None: ...
    def postponed(self, job: Job, cause: str) -> None: ...


class SiteSpider(Spider):
    name = "sitesift"

    def __init__(self, feed: Feed, archives: Mapping[str, Archive], options: Settings) -> None:
        super().__init__()
        self._feed, self._archives, self._options = feed, archives, options
        # A feed that waits for its database must not take the threads that open visits need.
        self._threads = ThreadPoolExecutor(4, "feed")
        self._lookout = Lookout(Internet(options), feed, self._threads)
        self._visits: dict[Visit, Trip] = {}
        self._in_review: set[Visit] = set()
        self._changed = asyncio.Event()
        self.fatal: BaseException | None = None

    async def start(self) -> AsyncIterator[Request]:
        self._watchdog = asyncio.create_task(watch_memory(self._options.busy_tabs))
        try:
            while not (self._feed.stopping() or self.fatal):
                self._changed.clear()
                for job in await self._take():
                    trip = self._lookout.trip()
                    visit = Visit(job, trip, self._archives.get(job.archive), self._options)
                    self._visits[visit] = trip
                    # The browser, not Scrapy, parses the real URL.
                    yield Request(f"visit://job/{job.id}", meta={"visit": visit}, errback=self._on_error)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), POLL_SECONDS)
        except Exception as error:
            self.fatal = error

    def closed(self, reason: str) -> None:
        self._watchdog.cancel()

    async def _in_thread[T](self, call: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)

    async def _take(self) -> list[Job]:
        tabs = self._options.busy_tabs
        busy = sum(not (visit.stalled or visit in self._in_review) for visit in self._visits)
        room = min(tabs - busy, tabs * VISITS_PER_TAB - len(self._visits))
        return await self._in_thread(lambda: self._feed.take(room)) if room > 0 else []

    async def parse(self, response: Response) -> None:
        await self._report(response.meta["visit"], response.meta["capture"])

    async def _on_error(self, failure: Failure) -> None:
        assert isinstance(failure.value, BaseException)
        await self._report(failure.request.meta["visit"], failure.value)  # type: ignore[attr-defined]

    async def _report(self, visit: Visit, result: Capture | BaseException) -> None:
        try:
            result = await self._review(visit, result)
            if (
                isinstance(result, Unusable)
                and self._feed.is_awaited
                and not await self._lookout.has_worked(result)
            ):
                raise SitesiftError(str(result))
            await self._in_thread(lambda: self._hand_back(visit.job, result))
        except Exception as error:
            self.fatal = error
        finally:
            del self._visits[visit]
            self._changed.set()

    async def _review(self, visit: Visit, result: Capture | BaseException) -> Capture | BaseException:
        """A fault at our end is not the page's."""
        is_whole = isinstance(result, Capture) and result.screenshot and not result.notes
        if not is_whole and (lack := shortage() or shortage_in(result)):
            return our_fault(lack)
        if visit.job.archive or not isinstance(result, Capture):
            return result
        self._in_review.add(visit)
        try:
            return await self._lookout.review(self._visits[visit], result)
        except DialError as fault:
            return fault
        finally:
            self._in_review.remove(visit)

    def _hand_back(self, job: Job, result: Capture | BaseException) -> None:
        if isinstance(result, Capture):
            self._feed.captured(job, without_logins(result))
        elif isinstance(result, DialError):
            self._feed.postponed(job, str(result))
        elif isinstance(result, SitesiftError):
            raise result
        else:
            if not isinstance(result, BrowserLost):
                logger.error("the visit to %r failed", job.url, exc_info=result)
            self._feed.crashed(job, str(result))


def crawl(feed: Feed, archives: Mapping[str, Archive], settings: Settings) -> None:
    """Runs until the feed stops. Twisted allows this once in a process."""
    process = AsyncCrawlerProcess(
        {
            "DOWNLOAD_HANDLERS_BASE": {"visit": VisitHandler},
            # No telnet console or remote control; and redirects, cookies and retries are not Scrapy's here.
            "EXTENSIONS_BASE": {},
            "DOWNLOADER_MIDDLEWARES_BASE": {},
            "SPIDER_MIDDLEWARES_BASE": {},
            "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
            # The queue keeps the pace for each host, across all crawlers.
            "CONCURRENT_REQUESTS": settings.busy_tabs * VISITS_PER_TAB,
            "CONCURRENT_REQUESTS_PER_DOMAIN": settings.busy_tabs * VISITS_PER_TAB,
            "DOWNLOAD_DELAY": 0,
            "LOG_INSTALL_ROOT_HANDLER": False,
            "PLAYWRIGHT_LAUNCH_OPTIONS": launch_options(settings),
            "SITESIFT_TABS": settings.open_tabs,
            "SITESIFT_DEADLINE": settings.deadline,
        },
    )
    crawler = process.create_crawler(SiteSpider)
    process.crawl(crawler, feed, archives, settings)
    process.start(install_signal_handlers=False)
    if not isinstance(crawler.spider, SiteSpider):
        raise SitesiftError("the crawler did not start")
    if crawler.spider.fatal:
        raise crawler.spider.fatal
