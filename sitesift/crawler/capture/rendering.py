"""Renders one URL in one browser context, and keeps what has loaded when time runs out.

The page is read, then photographed. If its scripts may have cost it its content, the HTML that arrived is
rendered again with scripts off, and the fuller of the two renderings is kept.
"""

import asyncio
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from time import monotonic

from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.jams import JamWatch
from sitesift.crawler.capture.navigation import CUT_NOTE, no_answer
from sitesift.crawler.capture.reading import Reading
from sitesift.crawler.capture.schedule import wait
from sitesift.crawler.capture.screenshot import take_screenshot
from sitesift.crawler.capture.served import Served
from sitesift.crawler.capture.settling import (
    has_all_parts,
    is_abandoned,
    is_loaded,
    is_parsed,
    paints,
    read,
    readings,
)
from sitesift.crawler.capture.source import read_source, with_source
from sitesift.crawler.capture.tab import Tab
from sitesift.crawler.egress.network import DialError
from sitesift.crawler.urls import host_of
from sitesift.records import Capture, State

RESCUE_LOAD_SECONDS = 3


@dataclass
class Snapshot:
    served: Served
    reading: Reading
    screenshot: bytes = b""


class Rendering:
    def __init__(self, context: BrowserContext, tab: Tab, full_height: bool) -> None:
        self._context, self._tab, self._full_height = context, tab, full_height
        self._navigation, self._gate, self._schedule = tab.navigation, tab.gate, tab.schedule
        self._best: Snapshot | None = None
        self._hung = self._crowded_out = False

    async def capture(self, url: str) -> Capture:
        """Raises DialError only when the fault is on our side of the network."""
        # Cutting the connections ends every wait, and lets the page render what came.
        cutter = asyncio.get_running_loop().call_at(self._schedule.loaded_by, self._gate.cut)
        try:
            await self._read(url)
            await self._complete()
            return self._report_page(self._best) if self._best else self._report_source()
        except DialError as failure:
            if failure.ours:
                raise
            last = self._navigation.chain[-1] if self._navigation.chain else None
            return self._report(last.url if last else url, last.status if last else None, failure)
        finally:
            cutter.cancel()

    async def _read(self, url: str) -> None:
        with closing(JamWatch(self._tab.session)) as watch:
            async with self._tab.until(self._schedule.read_by):
                await self._tab.go(url)
                async for reading in readings(self._tab):
                    assert self._navigation.page
                    self._best = Snapshot(self._navigation.page, reading)
                    self._crowded_out = watch.saw_jam and not has_all_parts(self._tab)

    async def _complete(self) -> None:
        """Adds the screenshot, and turns to a rescue if what was read is in doubt."""
        tab, served, best = self._tab, self._navigation.page, self._best
        if served is None:
            raise no_answer()
        if best is None or best.served is not served or tab.lost:
            self._hung = True
            self._navigation.notes.append("the page hung or crashed its tab")
            self._gate.cut()
            await self._rescue(served.excerpt(), None)
            return
        doubtful = self._navigation.failure or (best.reading.thin and best.reading.scripted)
        # A page that left before its first paint would never give a screenshot.
        if not (best.reading.thin and is_abandoned(tab)):
            async with tab.until(monotonic() + self._schedule.busy if doubtful else self._schedule.done_by):
                if await paints(tab):
                    best.screenshot = await tab.insist(lambda: self._photograph(tab, best.reading))
        if not (doubtful or best.screenshot):
            self._gate.cut()  # What the page asks for is what keeps it from painting.
        if doubtful or not best.screenshot:
            await self._rescue(served, best)

    async def _rescue(self, served: Served, rival: Snapshot | None) -> None:
        with suppress(TimeoutError, PlaywrightError, DialError):
            async with asyncio.timeout_at(self._schedule.done_by):
                await self._tab.page.close()
                tab = await Tab.open(self._context, self._gate, self._seconds_left, self._tab.profile)
            async with tab.until(self._schedule.done_by):
                snapshot = Snapshot(served, await self._read_without_scripts(tab, served))
                if rival is None or _improves_on(rival, snapshot.reading):
                    self._best = snapshot
                    self._navigation.notes.append("read with scripts off")
                    snapshot.screenshot = await self._photograph(tab, snapshot.reading)

    async def _photograph(self, tab: Tab, reading: Reading) -> bytes:
        height = reading.height if self._full_height else reading.pictured_height
        return await take_screenshot(tab.session, reading, height)

    async def _read_without_scripts(self, tab: Tab, served: Served) -> Reading:
        tab.navigation.held = served
        await tab.disable_scripts()
        await tab.go(served.url)
        await wait(lambda: is_loaded(tab), min(RESCUE_LOAD_SECONDS, self._seconds_left / 3))
        self._gate.cut()
        await wait(lambda: is_parsed(tab), self._seconds_left / 2)
        return await read(tab)

    @property
    def _seconds_left(self) -> float:
        return self._schedule.done_by - monotonic()

    def _report_page(self, snapshot: Snapshot) -> Capture:
        served, reading, notes = snapshot.served, snapshot.reading, self._navigation.notes
        failure, dead_end, document = served.failure, self._navigation.failure, reading.document
        if dead_end and dead_end.state is State.REDIRECT_LOOP and reading.thin:
            failure, dead_end = dead_end, None
        if dead_end:
            notes.append(f"led on to a dead end, {self._navigation.chain[-1].url[:200]}: {dead_end}")
        if not snapshot.screenshot:
            notes.append("no screenshot could be taken")
            document = replace(document, pictures=(), font_samples=())
        if self._crowded_out:
            notes.append("the browser was too busy to load all of the page")
        capture = self._report(served.url, served.status, failure)
        return replace(
            capture,
            # On a less busy machine, the scripts might have filled the page, or its pictures have come.
            passing=capture.passing or self._crowded_out or (self._hung and not reading.substance),
            dead_end=dead_end.state if dead_end else None,
            document=with_source(document, served, reading.encoding),
            html=reading.html,
            screenshot=snapshot.screenshot,
        )

    def _report_source(self) -> Capture:
        """A style sheet can keep the browser busy for ever, and nothing stops it."""
        served, note = self._navigation.page, "the page did not render, even with scripts off"
        if served is None or (reading := read_source(served)).thin:
            raise DialError(State.TIMEOUT, note, passing=True)
        self._navigation.notes.append(f"{note}; its text was read from the HTML")
        capture = self._report(served.url, served.status, served.failure)
        return replace(capture, document=reading.document, html=reading.html)

    def _report(self, final_url: str, status: int | None, failure: DialError | None) -> Capture:
        notes = [str(failure or ""), CUT_NOTE if self._gate.over_limit else "", *self._navigation.notes]
        return Capture(
            final_url=final_url,
            state=failure.state if failure else State.OK,
            notes=tuple(dict.fromkeys(filter(None, notes))),
            passing=bool(failure and failure.passing),
            status=status,
            ip=self._gate.address_of(host_of(final_url)),
            chain=tuple(self._navigation.chain),
            certificate_error=self._tab.certificate_error(),
        )


def _improves_on(rival: Snapshot, reading: Reading) -> bool:
    """A tie goes to the rendering that can have a screenshot."""
    return (reading.substance, True) > (rival.reading.substance, bool(rival.screenshot))
