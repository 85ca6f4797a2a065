"""Follows a tab from document to document.

Every document passes through here on its way to the renderer. That caps its size after decompression,
keeps the tab on the last page that loaded when the next one fails, and holds that page's HTML so that
it can be rendered again without a second request.
"""

import base64
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from sitesift.crawler.archives.replay import MISSING_HEADER
from sitesift.crawler.egress.gate import Gate
from sitesift.crawler.egress.network import DialError
from sitesift.crawler.urls import host_of, port_of
from sitesift.records import Hop, State

MAX_DOCUMENT_BYTES = 16 * 2**20
MAX_HOPS = 20
REDIRECTS = {301, 302, 303, 307, 308}
HTML_TYPES = {"text/html", "application/xhtml+xml", ""}
PASSING_STATUSES = {408, 429, 502, 503, 504}


@dataclass(frozen=True)
class Served:
    """A document as its server sent it."""

    url: str
    status: int
    headers: dict[str, str]
    body: bytes = b""

    @property
    def failure(self) -> DialError | None:
        if self.headers.get("cf-mitigated") == "challenge":
            return DialError(State.CHALLENGE, "the server answered with a bot check")
        if MISSING_HEADER.lower() in self.headers:
            return DialError(State.REFUSED, "not in the archive")
        if self.status >= 400:
            state = State.BLOCKED if self.status == 451 else State.HTTP_ERROR
            return DialError(state, f"HTTP status {self.status}", passing=self.status in PASSING_STATUSES)
        return None

    @property
    def not_a_page(self) -> DialError | None:
        media_type = self.headers.get("content-type", "").split(";")[0].split(",")[0].strip().lower()
        if self.status in (204, 205):
            return DialError(State.EMPTY, f"HTTP status {self.status}, no content")
        if self.headers.get("content-disposition", "").lower().startswith("attachment"):
            return DialError(State.NOT_HTML, "the answer is a download")
        if media_type not in HTML_TYPES:
            return DialError(State.NOT_HTML, f"the answer is {media_type[:100]}, not a page")
        return None


class Navigation:
    def __init__(self, session: CDPSession, gate: Gate, frame_id: str, again: Served | None = None) -> None:
        """With `again`, the tab is given that document and stays on it."""
        self.chain: list[Hop] = []
        self.page: Served | None = None
        self.failure: DialError | None = None
        """Why the last navigation brought no page."""
        self.under_way = False
        self.truncated = False
        self.ended = False
        """No further navigation is let through."""
        self._session, self._gate, self._frame_id, self._again = session, gate, frame_id, again

    async def start(self) -> None:
        self._session.on("Fetch.requestPaused", self._on_paused)
        patterns = [{"resourceType": "Document", "requestStage": stage} for stage in ("Request", "Response")]
        await self._session.send("Fetch.enable", {"patterns": patterns})

    async def _on_paused(self, event: dict[str, Any]) -> None:
        request, url = event["requestId"], event["request"]["url"]
        top = event["frameId"] == self._frame_id
        with suppress(PlaywrightError):  # The tab may close, or the page go elsewhere, at any moment.
            if "responseStatusCode" in event:
                headers = {field["name"].lower(): field["value"] for field in event["responseHeaders"]}
                served = Served(url, event["responseStatusCode"], headers)
                await (self._on_answer if top else self._on_frame_answer)(request, served)
            elif not top:
                await self._let_through(request)
            elif "responseErrorReason" in event:
                await self._on_error(request, url)
            else:
                await self._on_request(request)

    async def _on_request(self, request: str) -> None:
        if self.ended:
            await self._abort(request)
        elif self._again:
            self.page, self.ended = self._again, True
            await self._deliver(request, self._again)
        elif len(self.chain) >= MAX_HOPS:
            self.ended = True
            await self._fail(
                request, DialError(State.REDIRECT_LOOP, f"still redirecting after {MAX_HOPS} hops")
            )
        else:
            self.under_way = True
            await self._let_through(request)

    async def _on_error(self, request: str, url: str) -> None:
        self.chain.append(Hop(url, None))
        failure = self._gate.failure_of(host_of(url), port_of(url))
        if failure or self.page:
            await self._fail(request, failure or DialError(State.UNREACHABLE, "no answer"))
        else:
            await self._let_through(request)  # Only the failed navigation tells the precise error.

    async def _on_answer(self, request: str, served: Served) -> None:
        self.chain.append(Hop(served.url, served.status))
        if _redirects(served):
            await self._let_through(request)
        elif served.not_a_page or (served.failure and self.page):
            await self._fail(request, served.failure or served.not_a_page)
        else:
            served = await self._with_body(request, served)
            await self._deliver(request, served)
            self.page, self.failure = served, None

    async def _on_frame_answer(self, request: str, served: Served) -> None:
        if _redirects(served):
            await self._let_through(request)
        elif served.failure:  # An error page in a frame is not the site's own text.
            await self._abort(request)
        else:
            await self._deliver(request, await self._with_body(request, served))

    async def _with_body(self, request: str, served: Served) -> Served:
        stream = await self._session.send("Fetch.takeResponseBodyAsStream", {"requestId": request})
        body = bytearray()
        ended = False
        while not ended and len(body) < MAX_DOCUMENT_BYTES:
            chunk = await self._session.send("IO.read", {"handle": stream["stream"], "size": 2**21})
            body += base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
            ended = chunk["eof"]
        if not ended:
            self.truncated = True
            await self._session.send("IO.close", {"handle": stream["stream"]})
        return Served(served.url, served.status, served.headers, bytes(body))

    async def _deliver(self, request: str, served: Served) -> None:
        # The browser has already stored the cookies and undone the encodings.
        kept = ("content-type", "refresh", "content-language", "x-frame-options", "referrer-policy")
        await self._session.send(
            "Fetch.fulfillRequest",
            {
                "requestId": request,
                "responseCode": 200,
                "responseHeaders": [
                    {"name": n, "value": served.headers[n]} for n in kept if n in served.headers
                ],
                "body": base64.b64encode(served.body).decode(),
            },
        )

    async def _fail(self, request: str, failure: DialError | None) -> None:
        self.failure, self.under_way = failure, False
        await self._abort(request)

    async def _abort(self, request: str) -> None:
        # This reason, unlike the others, leaves the current page in place of an error page.
        await self._session.send("Fetch.failRequest", {"requestId": request, "errorReason": "Aborted"})

    async def _let_through(self, request: str) -> None:
        await self._session.send("Fetch.continueRequest", {"requestId": request})


def _redirects(served: Served) -> bool:
    return served.status in REDIRECTS and "location" in served.headers
