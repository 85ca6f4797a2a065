"""What every kind of archive offers to intake and to replay."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from sitesift.records import Entry

MAX_BODY_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: list[tuple[str, str]]
    body: bytes
    """With no transfer or content encoding."""


class Archive(Protocol):
    """Picklable, and small: bodies stay in their files until they are asked for."""

    @property
    def key(self) -> str:
        """A SHA-256 that changes when the content does."""

    @property
    def hosts(self) -> Mapping[str, str | None]:
        """Each host that it can answer for, with its recorded IP address."""

    def entries(self) -> Iterator[Entry]: ...

    def browser_url(self, url: str) -> str:
        """What the browser opens for an entry's URL."""

    def fetch(self, url: str) -> Response | None:
        """Blocks on the disk. Raises OSError when the file has gone or changed."""


def with_charset(content_type: str, body: bytes) -> str:
    """Tools that save pages often convert them to UTF-8 and leave the old meta tag, which a header beats."""
    media_type = content_type.lower()
    if (
        "charset=" in media_type
        or not media_type.startswith(("text/", "application/xhtml"))
        or body.isascii()
    ):
        return content_type
    try:
        body.decode()
    except UnicodeDecodeError:
        return content_type
    return f"{content_type.rstrip('; ')}; charset=utf-8"
