"""A document as its server sent it, and what its status and headers say of it."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

from sitesift.crawler.archives.replay import MISSING_HEADER
from sitesift.crawler.egress.network import DialError
from sitesift.crawler.urls import MAX_URL_LENGTH
from sitesift.records import State

REDIRECTS = {301, 302, 303, 307, 308}
WITHOUT_CONTENT = {204, 205, 304}
PASSING_STATUSES = {408, 429, 502, 503, 504}
# With no type, the browser decides from the first bytes.
HTML_TYPES = {"text/html", "application/xhtml+xml", ""}
EXCERPT_BYTES, EXCERPT_TAGS, EXCERPT_FRAMES = 2**20, 5000, 30


@dataclass(frozen=True)
class Served:
    url: str
    status: int
    headers: dict[str, str]
    body: bytes = b""

    def excerpt(self) -> Self:
        """As much of a huge document as is quick to render."""
        start = self.body[:EXCERPT_BYTES]
        for tag, most in (rb"<[a-z]", EXCERPT_TAGS), (rb"<(iframe|frame|object|embed)\b", EXCERPT_FRAMES):
            if surplus := next(islice(re.finditer(tag, start, re.IGNORECASE), most, None), None):
                start = start[: surplus.start()]
        return replace(self, body=start)

    @property
    def lacks_its_body(self) -> bool:
        """An encoded body may rightly come to nothing."""
        length = self.headers.get("content-length", "").lstrip("0")
        return length.isdigit() and not self.body and "content-encoding" not in self.headers

    @property
    def location(self) -> str:
        return self.headers.get("location", "")[:MAX_URL_LENGTH] if self.status in REDIRECTS else ""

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
