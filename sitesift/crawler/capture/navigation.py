"""Follows a tab from document to document.

Every document passes through here on its way to the renderer. That caps its size after decompression,
keeps the tab on the last page that loaded when the next one fails, and holds that page's HTML so that
it can be rendered again without a second request.
"""

import asyncio
import re
from contextlib import aclosing, suppress
from dataclasses import replace
from time import monotonic
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.capture.paused import Paused
from sitesift.crawler.capture.served import EXCERPT_BYTES, Served
from sitesift.crawler.egress.gate import Gate
from sitesift.crawler.egress.network import DialError
from sitesift.crawler.urls import host_of, port_of, site_of
from sitesift.records import Hop, State

MAX_DOCUMENT_BYTES = 16 * 2**20
"""For each top document, and for all its frames together."""
MAX_HOPS = 20
# Sites come back to an address after setting a cookie, so a repeat is not yet a loop.
MAX_REPEATS = 4
OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
CUT_NOTE = "cut at the size limit"


class Navigation:
    def __init__(self, session: CDPSession, gate: Gate, frame_id: str, stall: float) -> None:
        self.chain: list[Hop] = []
        self.notes: list[str] = []
        self.page: Served | None = None
        self.failure: DialError | None = None
        """Why the last navigation brought no page."""
        self.under_way = False
        self.asked_at: float | None = None
        """When the request that still awaits its answer was sent."""
        self.ended = False
        """No further navigation is let through."""
        self.only_to: set[str] | None = None
        """If set, the tab may leave for these sites alone."""
        self.held: Served | None = None
        """If set, the tab is given this document, without a request, and stays on it."""
        self.renders = True
        """If not, an answer of any type becomes `page`, and the tab never shows it."""
        self._session, self._gate, self._frame_id, self._stall = session, gate, frame_id, stall
        self._frame_bytes = 0

    async def start(self) -> None:
        self._session.on("Fetch.requestPaused", self._on_paused)
        patterns = [{"resourceType": "Document", "requestStage": stage} for stage in ("Request", "Response")]
        await self._session.send("Fetch.enable", {"patterns": patterns})

    async def _on_paused(self, event: dict[str, Any]) -> None:
        request = Paused(self._session, event)
        with suppress(PlaywrightError):  # The tab may close, or the page go elsewhere, at any moment.
            if event["frameId"] != self._frame_id:
                await self._on_frame(request)
            elif request.answer:
                await self._on_answer(request, request.answer)
            elif request.failed:
                await self._on_error(request)
            else:
                await self._on_request(request)

    async def _on_request(self, request: Paused) -> None:
        if self.ended:
            await request.abort()
        elif self.only_to and site_of(host_of(request.url)) not in self.only_to:
            self.notes.append(f"did not follow a gate to another site, {request.url[:200]}")
            self.under_way = False
            await request.abort()
        elif self.held:
            self.page, self.ended = self.held, True
            await request.deliver(self.held)
        elif len(self.chain) >= MAX_HOPS or [hop.url for hop in self.chain].count(request.url) >= MAX_REPEATS:
            self.ended = True
            detail = f"still redirecting after {len(self.chain)} hops"
            await self._fail(request, DialError(State.REDIRECT_LOOP, detail))
        else:
            self.under_way, self.asked_at = True, monotonic()
            await request.let_through()

    async def _on_error(self, request: Paused) -> None:
        self.asked_at = None
        self.chain.append(Hop(request.url, None))
        host = host_of(request.url)  # Empty for a name that the browser takes and the standard does not.
        failure = self._gate.failure_of(host, port_of(request.url)) if host else None
        if not failure and self._gate.is_cut:
            failure = no_answer()
        if failure or self.page:
            await self._fail(request, failure or DialError(State.UNREACHABLE, "no answer"))
        else:
            await request.let_through()  # Only the failed navigation tells the precise error.

    async def _on_answer(self, request: Paused, served: Served) -> None:
        self.asked_at = None
        self.chain.append(Hop(served.url, served.status))
        if served.location and OTHER_SCHEME.match(served.location):
            self.chain.append(Hop(served.location, None))
            await self._fail(request, DialError(State.REFUSED, "only http and https are visited"))
        elif served.location:
            await request.let_through()
        elif not self.renders:
            self.page = await self._with_body(request, served, top=True)
            await request.abort()
        elif served.not_a_page or (served.failure and self.page):
            await self._fail(request, served.failure or served.not_a_page)
        else:
            await self._on_page(request, served)

    async def _on_page(self, request: Paused, served: Served) -> None:
        giving_up = asyncio.get_running_loop().call_later(self._stall, self._end_body)
        try:
            served = await self._with_body(request, served, top=True)
        finally:
            giving_up.cancel()
        if not served.body and (self._gate.is_cut or monotonic() >= giving_up.when()):
            await self._fail(request, served.failure or no_answer())
        elif served.lacks_its_body:
            broken = DialError(State.UNREACHABLE, "the answer broke off after its headers", passing=True)
            await self._fail(request, served.failure or broken)
        else:
            self.page, self.failure, self._frame_bytes = served, None, 0
            await request.deliver(served)

    async def _on_frame(self, request: Paused) -> None:
        if request.answer is None or request.answer.location:
            await request.let_through()
        # An error page in a frame is not the site's own text.
        elif request.answer.failure or self._frame_bytes > MAX_DOCUMENT_BYTES:
            await request.abort()
        else:
            await request.deliver(await self._with_body(request, request.answer, top=False))

    async def _with_body(self, request: Paused, served: Served, top: bool) -> Served:
        body, late_at = bytearray(), monotonic() + self._stall
        async with aclosing(request.chunks()) as chunks:
            async for chunk in chunks:
                body += chunk
                self._frame_bytes += 0 if top else len(chunk)
                # On a busy machine, reading a bomb up to the limit would take the whole deadline.
                is_late = len(body) > EXCERPT_BYTES and monotonic() > late_at
                if is_late or (len(body) if top else self._frame_bytes) > MAX_DOCUMENT_BYTES:
                    self.notes.append(CUT_NOTE)
                    return replace(served, body=bytes(body)).excerpt()
        return replace(served, body=bytes(body))

    def _end_body(self) -> None:
        self.notes.append("stopped waiting for the end of the document")
        self._gate.hang_up()

    async def _fail(self, request: Paused, failure: DialError | None) -> None:
        self.failure, self.under_way = failure, False
        await request.abort()


def no_answer() -> DialError:
    return DialError(State.TIMEOUT, "no answer before the deadline", passing=True)
