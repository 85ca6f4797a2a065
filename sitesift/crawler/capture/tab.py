"""One browser tab: opens a URL, and knows how far its page has come."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from time import monotonic
from typing import Any, Self

from playwright.async_api import BrowserContext, CDPSession, Page
from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.navigation import Navigation
from sitesift.crawler.capture.profiles import arrival_of, emulation_of
from sitesift.crawler.capture.schedule import Schedule
from sitesift.crawler.egress.gate import Gate
from sitesift.crawler.egress.network import DialError
from sitesift.crawler.urls import host_of
from sitesift.records import Profile, State

MAX_REFRESH_DELAY = 10
MAX_REWRITES = 5
NET_ERRORS = {
    "ERR_TOO_MANY_REDIRECTS": State.REDIRECT_LOOP,
    "ERR_UNSAFE_PORT": State.REFUSED,
    "ERR_TIMED_OUT": State.TIMEOUT,
}
# A request is aborted, or fails with no cause, when the browser's network process dies.
PASSING_NET_ERRORS = {
    "ERR_ABORTED",
    "ERR_FAILED",
    "ERR_CONNECTION_RESET",
    "ERR_CONNECTION_CLOSED",
    "ERR_EMPTY_RESPONSE",
    "ERR_TIMED_OUT",
}


class Tab:
    def __init__(
        self, page: Page, session: CDPSession, frame_id: str, gate: Gate, schedule: Schedule, profile: Profile
    ) -> None:
        self.page, self.session, self.gate, self.schedule = page, session, gate, schedule
        self.profile = profile
        self.navigation = Navigation(session, gate, frame_id, schedule.stall)
        self.documents = 0
        """How many documents the tab has shown."""
        self.events: dict[str, float] = {}
        """When the current document passed each stage of loading."""
        self.refresh_at = 0.0
        self.lost = False
        self._frame_id = frame_id
        self._starts: Counter[str] = Counter()
        self._certificate_errors: dict[str, str] = {}
        self._limit: asyncio.Timeout | None = None

    @classmethod
    async def open(cls, context: BrowserContext, gate: Gate, seconds: float, profile: Profile) -> Self:
        """The seconds count from when the tab is open: a slow machine is not the site's fault."""
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        frame_id = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        tab = cls(page, session, frame_id, gate, Schedule(seconds), profile)
        page.on("crash", tab._on_lost)
        page.on("close", tab._on_lost)
        session.on("Page.lifecycleEvent", tab._on_lifecycle)
        session.on("Page.frameStoppedLoading", lambda event: tab._on_lifecycle(event | {"name": "stopped"}))
        session.on("Page.frameScheduledNavigation", tab._on_refresh)
        session.on("Security.certificateError", tab._on_certificate_error)
        assert context.browser
        await asyncio.gather(
            session.send("Page.enable"),
            session.send("Page.setLifecycleEventsEnabled", {"enabled": True}),
            session.send("Security.enable"),
            session.send("Security.setOverrideCertificateErrors", {"override": True}),
            *(session.send(*command) for command in emulation_of(profile, context.browser.version).items()),
            tab.navigation.start(),
        )
        return tab

    async def go(self, url: str) -> None:
        """Returns once the page has begun to render. Raises DialError if there is none."""
        self.events.clear()
        answer = await self.session.send("Page.navigate", {"url": url, **arrival_of(self.profile)})
        if error := answer.get("errorText"):
            code = error.removeprefix("net::")
            if code == "ERR_ABORTED" and self.navigation.page:  # The browser took it for a download.
                raise self.navigation.failure or DialError(State.NOT_HTML, "the answer is not a page")
            state = NET_ERRORS.get(code, State.UNREACHABLE)
            raise self.navigation.failure or DialError(state, error, passing=code in PASSING_NET_ERRORS)

    @asynccontextmanager
    async def until(self, moment: float) -> AsyncIterator[None]:
        """Leaves the block quietly when time is up or the tab fails."""
        with suppress(TimeoutError, PlaywrightError):
            try:
                async with asyncio.timeout_at(0 if self.lost else moment) as self._limit:
                    yield
            finally:
                self._limit = None

    async def insist[T](self, command: Callable[[], Awaitable[T]]) -> T:
        """Runs a command, and stops the page's scripts if they keep it waiting."""
        answer = asyncio.ensure_future(command())
        # A heavy script on a busy machine looks like an endless one, so it gets what time we can spare.
        patient_until = min(monotonic() + self.schedule.stall, self.schedule.loaded_by)
        try:
            while not (await asyncio.wait([answer], timeout=self.schedule.busy))[0]:
                # The browser also holds commands back while the next document is on its way.
                if monotonic() >= patient_until and (self.gate.is_cut or not self.navigation.under_way):
                    self.navigation.notes.append("stopped the scripts of a page that did not respond")
                    await self.disable_scripts()
                    await self.session.send("Runtime.terminateExecution")
                    with suppress(PlaywrightError):  # The script that was ended may have been ours.
                        return await answer
                    return await command()
            return answer.result()
        finally:
            answer.cancel()

    async def disable_scripts(self) -> None:
        await self.session.send("Emulation.setScriptExecutionDisabled", {"value": True})

    def certificate_error(self) -> str | None:
        """The first fault in the certificates of the redirect chain."""
        faults = (self._certificate_errors.get(host_of(hop.url)) for hop in self.navigation.chain)
        return next(filter(None, faults), None)

    def _on_lost(self, _: Page) -> None:
        self.lost = True
        if self._limit and not self._limit.expired():
            self._limit.reschedule(0)

    def _on_lifecycle(self, event: dict[str, Any]) -> None:
        if event["frameId"] != self._frame_id:
            return
        if event["name"] == "init":
            # `document.open` starts the stages again, and a page may call it for ever.
            self._starts[event["loaderId"]] += 1
            if self._starts[event["loaderId"]] > MAX_REWRITES:
                return
            self.documents += 1
            self.events.clear()
            self.refresh_at = 0
            self.navigation.under_way = False
        self.events.setdefault(event["name"], monotonic())

    def _on_refresh(self, event: dict[str, Any]) -> None:
        page = self.navigation.page
        leads_on = page is not None and event["url"] != page.url and not self.navigation.ended
        if event["frameId"] == self._frame_id and leads_on and 0 < event["delay"] <= MAX_REFRESH_DELAY:
            self.refresh_at = monotonic() + event["delay"] + 0.5

    async def _on_certificate_error(self, event: dict[str, Any]) -> None:
        self._certificate_errors[host_of(event["requestURL"])] = event["errorType"]
        with suppress(PlaywrightError):
            await self.session.send(
                "Security.handleCertificateError", {"eventId": event["eventId"], "action": "continue"}
            )
