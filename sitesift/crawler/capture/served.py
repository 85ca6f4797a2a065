"""A document as its server sent it, and what its status and headers say of it."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

from sitesift.crawler.archives.replay import MISSING_HEADER
from sitesift.crawler.egress.network import DialError
from sitesift.records import State

REDIRECTS = {301, 302, 303, 307, 308}
WITHOUT_CONTENT = {204, 205, 304}
PASSING_STATUSES = {408, 429, 502, 503, 504}
# With no type, the browser decides from the first bytes.
HTML_TYPES = {"text/html", "application/xhtml+xml", ""}
EXCERPT_BYTES, EXCERPT_TAGS = 2**20, 5000


@dataclass(frozen=True)
class Served:
    url: str
    status: int
    headers: dict[str, str]
    body: bytes = b""

    def excerpt(self) -> Self:
        """As much of a huge document as is quick to render."""
        start = self.body[:EXCERPT_BYTES]
        surplus = next(islice(re.finditer(rb"<[a-zA-Z]", start), EXCERPT_TAGS, None), None)
        return replace(self, body=start[: surplus.start()] if surplus else start)

    @property
    def location(self) -> str | None:
        return self.headers.get("location") if self.status in REDIRECTS else None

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
        if self.status in WITHOUT_CONTENT:
            return DialError(State.EMPTY, f"HTTP status {self.status}, no content")
        if self.headers.get("content-disposition", "").lower().startswith("attachment"):
            return DialError(State.NOT_HTML, "the answer is a download")
        if media_type not in HTML_TYPES:
            return DialError(State.NOT_HTML, f"the answer is {media_type[:100]}, not a page")
        return None
