"""A request for a document, which the browser holds until we say what becomes of it."""

import base64
import re
from collections.abc import AsyncGenerator
from typing import Any

from playwright.async_api import CDPSession

from sitesift.crawler.capture.served import Served
from sitesift.crawler.urls import MAX_URL_LENGTH
from sitesift.passwords import drop_logins

CHUNK = 2**20
# The browser has already stored the cookies and undone the encodings.
DELIVERED_HEADERS = ("content-type", "refresh", "content-language", "x-frame-options", "referrer-policy")
# No script can read a shadow tree that the markup declares closed.
CLOSED_SHADOW = re.compile(rb"""(shadowrootmode\s{0,9}=\s{0,9}["']?)closed""", re.IGNORECASE)


class Paused:
    def __init__(self, session: CDPSession, event: dict[str, Any]) -> None:
        self._session, self._request = session, {"requestId": event["requestId"]}
        url = event["request"]["url"] + event["request"].get("urlFragment", "")
        self.url = drop_logins(url)[:MAX_URL_LENGTH]
        self.failed = "responseErrorReason" in event
        self.answer: Served | None = None
        """The status and headers, once they have come."""
        if "responseStatusCode" in event:
            headers = {field["name"].lower(): field["value"] for field in event["responseHeaders"]}
            self.answer = Served(self.url, event["responseStatusCode"], headers)

    async def chunks(self) -> AsyncGenerator[bytes]:
        """The decoded body. The browser inflates no more of it than is asked for."""
        stream = (await self._session.send("Fetch.takeResponseBodyAsStream", self._request))["stream"]
        try:
            ended = False
            while not ended:
                chunk = await self._session.send("IO.read", {"handle": stream, "size": CHUNK})
                yield (
                    base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
                )
                ended = chunk["eof"]
        finally:
            await self._session.send("IO.close", {"handle": stream})

    async def deliver(self, served: Served) -> None:
        names = [name for name in DELIVERED_HEADERS if name in served.headers]
        answer = {
            "responseCode": 200,
            "responseHeaders": [{"name": name, "value": served.headers[name]} for name in names],
            "body": base64.b64encode(CLOSED_SHADOW.sub(rb"\1open", served.body)).decode(),
        }
        await self._session.send("Fetch.fulfillRequest", self._request | answer)

    async def let_through(self) -> None:
        await self._session.send("Fetch.continueRequest", self._request)

    async def abort(self) -> None:
        # This reason, unlike the others, leaves the current page in place of an error page.
        await self._session.send("Fetch.failRequest", self._request | {"errorReason": "Aborted"})
