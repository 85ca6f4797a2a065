"""Decides when a page has come to rest. Every wait for the site ends when the gate is cut."""

import asyncio
from collections.abc import AsyncIterator
from time import monotonic

from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.entrance.passing import Passage
from sitesift.crawler.capture.reading import Reading, read_page
from sitesift.crawler.capture.schedule import wait
from sitesift.crawler.capture.tab import Tab

# Seconds to wait after each event, if the network never goes quiet.
PATIENCE = {"load": 2, "DOMContentLoaded": 5}
# Seconds to wait for a script to fill a blank page, and for one that counts down to a redirect.
BLANK_PATIENCE, COUNTDOWN_PATIENCE = 2.5, 6.5
REREAD_SECONDS = 0.5
SHORT_TEXT = 500
READING_SHARE = 0.7


async def readings(tab: Tab) -> AsyncIterator[Reading]:
    """Reads the page each time that it rests, until nothing more is expected of it."""
    passage = Passage(tab)
    while True:
        await _settle(tab)
        documents = tab.documents
        # Taken before the reading, which may lack what arrives while it is made.
        quiet_for = min(_since(tab, "load"), _since(tab, "networkIdle"))
        try:
            reading = await tab.insist(lambda: read(tab))
        except PlaywrightError:
            if not _has_left(tab, documents):
                raise
        if _has_left(tab, documents):
            continue
        yield passage.with_gates(reading)
        if not is_abandoned(tab) and await passage.advance(reading):
            continue
        if not _expects_more(tab, reading, quiet_for):
            tab.navigation.ended = True
            return
        await asyncio.sleep(REREAD_SECONDS)


async def read(tab: Tab) -> Reading:
    """Ends before `insist` would take it for a script of the page's that hangs."""
    reading = await read_page(tab.session, tab.schedule.stall * READING_SHARE)
    if not reading.is_whole:
        tab.navigation.notes.append("too large or too slow to be read whole")
    return reading


async def paints(tab: Tab) -> bool:
    """A style sheet can hold back painting. Chromium crashes if a tab dies while a screenshot waits on it."""

    def can_paint() -> bool:
        return "firstPaint" in tab.events or is_loaded(tab) or is_abandoned(tab)

    if not can_paint():
        tab.gate.hang_up()
        await wait(can_paint, tab.schedule.stall / 2)
    return can_paint()


def is_parsed(tab: Tab) -> bool:
    return "DOMContentLoaded" in tab.events and not tab.navigation.under_way


def is_loaded(tab: Tab) -> bool:
    return "load" in tab.events and not tab.navigation.under_way


def has_all_parts(tab: Tab) -> bool:
    """`load` also comes when we stop waiting for the parts."""
    return is_loaded(tab) and tab.events["load"] < tab.gate.hung_up_at


def is_abandoned(tab: Tab) -> bool:
    """Setting out for another page stops the parser for good, even if that page never comes."""
    has_stopped = tab.navigation.failure is not None or "stopped" in tab.events
    return has_stopped and not (is_parsed(tab) or tab.navigation.under_way)


async def _settle(tab: Tab) -> None:
    gate = tab.gate
    await wait(lambda: gate.is_cut or _is_at_rest(tab))
    if is_loaded(tab) or is_abandoned(tab):
        return
    if not is_parsed(tab):  # A stalled script or style sheet holds back the rest of the HTML.
        tab.navigation.notes.append("stopped waiting for the page to load")
        gate.hang_up()
        await tab.insist(lambda: tab.session.send("Runtime.evaluate", {"expression": "0"}))
        await wait(lambda: gate.is_cut or is_abandoned(tab) or (is_parsed(tab) and _is_at_rest(tab)))
    if gate.is_cut:  # What was waiting for the network now renders what it has.
        await wait(lambda: is_loaded(tab), tab.schedule.busy / 2)


def _is_at_rest(tab: Tab) -> bool:
    if tab.navigation.under_way or monotonic() < tab.refresh_at:
        return False
    # Only `load` waits for frames.
    if ("networkIdle" in tab.events and is_loaded(tab)) or is_abandoned(tab):
        return True
    patience = PATIENCE | {"init": tab.schedule.stall}
    return any(_since(tab, event) >= seconds for event, seconds in patience.items())


def _has_left(tab: Tab, documents: int) -> bool:
    return tab.documents != documents or (tab.navigation.under_way and not tab.gate.is_cut)


def _expects_more(tab: Tab, reading: Reading, quiet_for: float) -> bool:
    if tab.gate.is_cut or tab.navigation.failure or is_abandoned(tab):
        return False
    counts_down = reading.timed_redirect and len(reading.document.visible_text) < SHORT_TEXT
    if counts_down and _since(tab, "DOMContentLoaded") < COUNTDOWN_PATIENCE:
        return True
    return reading.thin and quiet_for <= (BLANK_PATIENCE if reading.scripted else 0)


def _since(tab: Tab, event: str) -> float:
    """Zero for an event that has not happened."""
    return monotonic() - tab.events[event] if event in tab.events else 0
