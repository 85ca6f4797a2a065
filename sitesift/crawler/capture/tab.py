"""One browser tab: opens a URL and waits until the page has come to rest."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any, Self

from playwright.async_api import BrowserContext, CDPSession, Page
from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.navigation import Navigation, Served
from sitesift.crawler.egress.gate import Gate
from sitesift.crawler.egress.network import DialError
from sitesift.crawler.urls import host_of
from sitesift.records import State

# Seconds that a page may keep us waiting after each event, if its network never goes quiet.
PATIENCE = {"networkIdle": 0, "load": 2, "DOMContentLoaded": 5, "init": 10}
MAX_REFRESH_DELAY = 10
NET_ERRORS = {
    "ERR_TOO_MANY_REDIRECTS": State.REDIRECT_LOOP,
    "ERR_ABORTED": State.NOT_HTML,
    "ERR_UNSAFE_PORT": State.REFUSED,
    "ERR_UNSAFE_REDIRECT": State.REFUSED,
    "ERR_UNKNOWN_URL_SCHEME": State.REFUSED,
    "ERR_TIMED_OUT": State.TIMEOUT,
}
PASSING_NET_ERRORS = {"ERR_CONNECTION_RESET", "ERR_CONNECTION_CLOSED", "ERR_EMPTY_RESPONSE", "ERR_TIMED_OUT"}


class Tab:
    def __init__(self, page: Page, session: CDPSession, frame_id: str, navigation: Navigation) -> None:
        self.page, self.session, self.navigation = page, session, navigation
        self._certificate_errors: dict[str, str] = {}
        self.documents = 0
        """How many documents the tab has shown."""
        self._frame_id = frame_id
        self._events: dict[str, float] = {}
        self._refresh_at = 0.0

    @classmethod
    async def open(cls, context: BrowserContext, gate: Gate, again: Served | None = None) -> Self:
        """With `again`, the tab renders that document with scripts off."""
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        frame_id = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        tab = cls(page, session, frame_id, Navigation(session, gate, frame_id, again))
        session.on("Page.lifecycleEvent", tab._on_lifecycle)
        session.on("Page.frameScheduledNavigation", tab._on_refresh)
        session.on("Security.certificateError", tab._on_certificate_error)
        await asyncio.gather(
            session.send("Page.enable"),
            session.send("Page.setLifecycleEventsEnabled", {"enabled": True}),
            session.send("Security.enable"),
            session.send("Security.setOverrideCertificateErrors", {"override": True}),
            session.send("Emulation.setScriptExecutionDisabled", {"value": again is not None}),
            tab.navigation.start(),
        )
        return tab

    async def go(self, url: str) -> None:
        """Returns once the page has begun to render. Raises DialError if there is none."""
        self._events.clear()
        self.navigation.failure = None
        error = (await self.session.send("Page.navigate", {"url": url})).get("errorText")
        if error:
            code = error.removeprefix("net::")
            state = NET_ERRORS.get(code, State.UNREACHABLE)
            raise self.navigation.failure or DialError(state, error, passing=code in PASSING_NET_ERRORS)

    async def wait(self, condition: Callable[[], bool], until: float) -> bool:
        while not condition():
            if monotonic() >= until:
                return False
            await asyncio.sleep(0.02)
        return True

    def at_rest(self) -> bool:
        now = monotonic()
        if self.navigation.under_way or now < self._refresh_at:
            return False
        return any(now >= at + PATIENCE[name] for name, at in self._events.items())

    def loaded(self) -> bool:
        return "load" in self._events or "networkIdle" in self._events

    def parsed(self) -> bool:
        return "DOMContentLoaded" in self._events or self.loaded()

    def certificate_error(self) -> str | None:
        """The first fault in the certificates of the redirect chain."""
        faults = (self._certificate_errors.get(host_of(hop.url)) for hop in self.navigation.chain)
        return next(filter(None, faults), None)

    def _on_lifecycle(self, event: dict[str, Any]) -> None:
        if event["frameId"] != self._frame_id or event["name"] not in PATIENCE:
            return
        if event["name"] == "init":
            self.documents += 1
            self._events.clear()
            self._refresh_at = 0
            self.navigation.under_way = False
        self._events[event["name"]] = monotonic()

    def _on_refresh(self, event: dict[str, Any]) -> None:
        page = self.navigation.page
        leads_on = page is not None and event["url"] != page.url and not self.navigation.ended
        if event["frameId"] == self._frame_id and leads_on and 0 < event["delay"] <= MAX_REFRESH_DELAY:
            self._refresh_at = monotonic() + event["delay"] + 0.5

    async def _on_certificate_error(self, event: dict[str, Any]) -> None:
        self._certificate_errors[host_of(event["requestURL"])] = event["errorType"]
        with suppress(PlaywrightError):
            await self.session.send(
                "Security.handleCertificateError", {"eventId": event["eventId"], "action": "continue"}
            )
