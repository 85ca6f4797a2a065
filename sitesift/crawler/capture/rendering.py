"""Renders one URL in one browser context, and keeps what has loaded when time runs out."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from time import monotonic

from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.navigation import MAX_DOCUMENT_BYTES, Served
from sitesift.crawler.capture.reading import Reading, read_page, take_screenshot
from sitesift.crawler.capture.tab import Tab
from sitesift.crawler.egress.gate import Gate
from sitesift.crawler.egress.network import DialError
from sitesift.crawler.urls import host_of
from sitesift.records import Capture, Document, State

THIN_TEXT = 50
SHORT_TEXT = 500
# Seconds to wait for a script to fill a blank page, and for one that counts down to a redirect.
BLANK_PATIENCE, COUNTDOWN_PATIENCE = 2.5, 6
READ_SECONDS = 8
RESCUE_BYTES = 2**20


@dataclass(frozen=True)
class Snapshot:
    served: Served
    reading: Reading
    screenshot: bytes


class Rendering:
    """The time is split: 60% for loading, up to 80% for reading, the rest for a rescue with scripts off."""

    def __init__(self, context: BrowserContext, gate: Gate, seconds: float) -> None:
        self._context, self._gate = context, gate
        start = monotonic()
        self._loaded_by, self._read_by, self._done_by = (start + seconds * share for share in (0.6, 0.8, 1))
        self._notes: list[str] = []
        self._hung = False

    async def capture(self, url: str) -> Capture:
        tab = await Tab.open(self._context, self._gate)
        navigation = tab.navigation
        # Cutting the connections ends a body that never would, and lets the page render what came.
        cutter = asyncio.get_running_loop().call_later(self._loaded_by - monotonic(), self._gate.cut)
        try:
            snapshot = await self._render(tab, url)
        except DialError as failure:
            if failure.ours:
                raise
            return self._failed(tab, url, failure)
        finally:
            cutter.cancel()
        if navigation.page is None:
            return self._failed(tab, url, _no_answer())
        if navigation.truncated or self._gate.over_limit:
            self._notes.append(f"cut at the size limit ({MAX_DOCUMENT_BYTES >> 20} MB for a document)")
        if navigation.failure:
            self._notes.append(
                f"led on to a dead end, {navigation.chain[-1].url[:200]}: {navigation.failure}"
            )
        if snapshot is None or navigation.failure or _is_blank(snapshot.reading):
            snapshot = await self._rescue(tab, navigation.page, snapshot)
        if snapshot is None:
            return self._failed(tab, url, DialError(State.TIMEOUT, "the page hangs even with scripts off"))
        return self._captured(tab, snapshot)

    async def _render(self, tab: Tab, url: str) -> Snapshot | None:
        async with _until(tab, self._read_by) as limit:
            try:
                await tab.go(url)
            except DialError as failure:
                late = monotonic() >= self._loaded_by and failure.state is State.UNREACHABLE
                raise (_no_answer() if late else failure) from None
            while True:
                await self._settle(tab)
                documents = tab.documents
                limit.reschedule(min(self._read_by, monotonic() + READ_SECONDS))
                try:
                    reading = await read_page(tab.session)
                    limit.reschedule(self._read_by)
                    if await self._moves_on(tab, reading, documents):
                        continue
                    tab.navigation.ended = True
                    if _is_blank(reading):
                        reading = await read_page(tab.session)
                    if tab.navigation.failure and _is_blank(reading):
                        return None  # Having left before its first paint, it would never give a screenshot.
                    return await _snapshot(tab, reading)
                except PlaywrightError:
                    if tab.documents == documents and not tab.navigation.under_way:
                        raise
                    limit.reschedule(self._read_by)
        self._hung = True
        return None

    async def _settle(self, tab: Tab) -> None:
        await tab.wait(tab.at_rest, self._loaded_by)
        if not tab.parsed():  # A stalled script or style sheet holds back the rest of the HTML.
            self._gate.cut()
            self._notes.append("stopped waiting for the page to load")
            await tab.wait(tab.parsed, min(monotonic() + 1, self._read_by))

    async def _moves_on(self, tab: Tab, reading: Reading, documents: int) -> bool:
        """Gives a nearly empty page time to lead somewhere else."""
        patience = BLANK_PATIENCE if _is_blank(reading) else 0
        if reading.timed_redirect and len(reading.document.visible_text) < SHORT_TEXT:
            patience = COUNTDOWN_PATIENCE
        navigation = tab.navigation
        if navigation.failure or navigation.ended or monotonic() >= self._loaded_by:
            return tab.documents != documents
        return await tab.wait(
            lambda: navigation.under_way or navigation.failure is not None or tab.documents != documents,
            min(monotonic() + patience, self._loaded_by),
        )

    async def _rescue(self, first: Tab, served: Served, snapshot: Snapshot | None) -> Snapshot | None:
        """Renders the held HTML with scripts off, and returns the better of the two renderings."""
        if self._hung:
            served = Served(served.url, served.status, served.headers, served.body[:RESCUE_BYTES])
            self._notes.append("the page hung or crashed its tab")
            self._gate.cut()
        with suppress(TimeoutError, PlaywrightError, DialError):
            async with asyncio.timeout_at(self._done_by):
                await first.page.close()
                tab = await Tab.open(self._context, self._gate, again=served)
                await tab.go(served.url)
                await tab.wait(tab.loaded, min(monotonic() + 3, (monotonic() + self._done_by) / 2))
                self._gate.cut()
                await tab.wait(tab.parsed, (monotonic() + self._done_by) / 2)
                reading = await read_page(tab.session)
                if snapshot is None or _substance(reading.document) > _substance(snapshot.reading.document):
                    snapshot = await _snapshot(tab, reading)
                    self._notes.append("read with scripts off")
        return snapshot

    def _captured(self, tab: Tab, snapshot: Snapshot) -> Capture:
        served, dead_end = snapshot.served, tab.navigation.failure
        failure = served.failure
        return Capture(
            final_url=served.url,
            state=failure.state if failure else State.OK,
            notes=(str(failure), *self._notes) if failure else tuple(self._notes),
            passing=bool(failure and failure.passing),
            status=served.status,
            ip=self._gate.address_of(host_of(served.url)),
            chain=tuple(tab.navigation.chain),
            certificate_error=tab.certificate_error(),
            dead_end=dead_end.state if dead_end else None,
            document=snapshot.reading.document,
            html=snapshot.reading.html,
            screenshot=snapshot.screenshot,
        )

    def _failed(self, tab: Tab, url: str, failure: DialError) -> Capture:
        chain = tuple(tab.navigation.chain)
        final_url = chain[-1].url if chain else url
        return Capture(
            final_url=final_url,
            state=failure.state,
            notes=(str(failure), *self._notes),
            passing=failure.passing,
            status=chain[-1].status if chain else None,
            ip=self._gate.address_of(host_of(final_url)),
            chain=chain,
            certificate_error=tab.certificate_error(),
        )


@asynccontextmanager
async def _until(tab: Tab, moment: float) -> AsyncIterator[asyncio.Timeout]:
    """Leaves the block quietly when time is up or the tab has crashed."""
    with suppress(TimeoutError, PlaywrightError):
        async with asyncio.timeout_at(moment) as limit:

            def give_up(_: object) -> None:
                if not limit.expired():
                    limit.reschedule(0)

            tab.page.on("crash", give_up)
            try:
                yield limit
            finally:
                tab.page.remove_listener("crash", give_up)


async def _snapshot(tab: Tab, reading: Reading) -> Snapshot:
    assert tab.navigation.page is not None
    return Snapshot(tab.navigation.page, reading, await take_screenshot(tab.session, reading.height))


def _no_answer() -> DialError:
    return DialError(State.TIMEOUT, "no answer before the deadline", passing=True)


def _substance(document: Document) -> int:
    shown_links = sum(len(link.text) for link in document.links if link.offsite and not link.hidden)
    picture_area = sum(picture.box.width * picture.box.height for picture in document.pictures)
    return len(document.visible_text) + shown_links + picture_area // 1000


def _is_blank(reading: Reading) -> bool:
    """Scripts may yet fill the page, or may have emptied it."""
    return reading.scripted and _substance(reading.document) < THIN_TEXT
