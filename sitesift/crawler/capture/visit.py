"""One visit: from a queued URL to its Capture."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from dataclasses import replace
from time import monotonic

from playwright.async_api import BrowserContext

from sitesift.crawler.archives.recorded import Archive
from sitesift.crawler.archives.replay import Replay
from sitesift.crawler.capture.navigation import no_answer
from sitesift.crawler.capture.rendering import Rendering
from sitesift.crawler.capture.robots import check_robots
from sitesift.crawler.capture.schedule import LOADING_SHARE
from sitesift.crawler.capture.tab import Tab
from sitesift.crawler.egress.gate import Gate
from sitesift.crawler.egress.network import DialError, Network
from sitesift.crawler.urls import host_of, port_of
from sitesift.records import Capture, Job, Profile, State
from sitesift.settings import Settings

MAX_VISIT_BYTES = 64 * 2**20
SLOW_DIAL, SLOW_ANSWER = 0.3, 1

ContextOpener = Callable[[str, Profile], AbstractAsyncContextManager[BrowserContext]]


class Visit:
    def __init__(self, job: Job, internet: Network, archive: Archive | None, settings: Settings) -> None:
        self.job = job
        self._archive, self._settings = archive, settings
        self._network = Replay(archive) if archive else internet
        self._seconds_left = settings.deadline
        self._dialling_since: float | None = None
        self._tab: Tab | None = None

    @property
    def stalled(self) -> bool:
        """Kept waiting for DNS, a connection or a document, which takes nothing from the cores."""
        waits = (
            (self._dialling_since, SLOW_DIAL),
            (self._tab and self._tab.navigation.asked_at, SLOW_ANSWER),
        )
        return any(since and monotonic() - since > slow for since, slow in waits)

    async def run(self, open_context: ContextOpener) -> Capture:
        """Raises DialError only when the fault is on our side of the network."""
        url = self._archive.browser_url(self.job.url) if self._archive else self.job.url
        capture = await self._try(url, open_context)
        if self.job.bare and capture.state in (State.UNREACHABLE, State.TIMEOUT) and not _answered(capture):
            capture = await self._try(url.replace("https:", "http:", 1), open_context)
        if not self._archive:
            return capture
        own_url = {url: self.job.url}
        return replace(
            capture,
            passing=False,
            certificate_error=None,  # The certificate was the replay's own.
            final_url=own_url.get(capture.final_url, capture.final_url),
            chain=tuple(replace(hop, url=own_url.get(hop.url, hop.url)) for hop in capture.chain),
        )

    async def _try(self, url: str, open_context: ContextOpener) -> Capture:
        profile = self.job.profile
        async with Gate(self._network, MAX_VISIT_BYTES) as gate:
            try:
                await self._dial(gate, url)
                async with open_context(gate.proxy_url, profile) as context:
                    if self._settings.robots and not self._archive:
                        with self._timed():
                            self._tab = await Tab.open(context, gate, self._seconds_left / 4, profile)
                            await check_robots(self._tab, url)
                    with self._timed():
                        self._tab = await Tab.open(context, gate, self._seconds_left, profile)
                        if not self.job.scripts:
                            await self._tab.disable_scripts()
                            self._tab.navigation.notes.append("read with scripts off: the browser kept dying")
                        return await Rendering(context, self._tab, self._settings.full_ocr).capture(url)
            except DialError as failure:
                if failure.ours:
                    raise
                return Capture(url, failure.state, (str(failure),), passing=failure.passing)
            finally:
                self._tab = None

    async def _dial(self, gate: Gate, url: str) -> None:
        """A dead host is found out here, before it costs a browser context."""
        self._dialling_since = monotonic()
        try:
            with self._timed():
                await asyncio.wait_for(
                    gate.reach(host_of(url), port_of(url)), self._seconds_left * LOADING_SHARE
                )
        except TimeoutError:
            raise no_answer() from None
        finally:
            self._dialling_since = None

    @contextmanager
    def _timed(self) -> Iterator[None]:
        """Waiting for a free tab is not timed."""
        started = monotonic()
        try:
            yield
        finally:
            self._seconds_left = max(self._seconds_left - (monotonic() - started), 1)


def _answered(capture: Capture) -> bool:
    return any(hop.status for hop in capture.chain)
