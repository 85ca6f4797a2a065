"""What a person types in the search box."""

import re

from sitesift.crawler.pasted import refang
from sitesift.crawler.urls import BadAddress, host_of, parse_address
from sitesift.db.browsing import Search


def as_stored(search: Search) -> Search:
    """A URL is stored without its disguises and with its host in ASCII, and may have fallen back to http."""
    words = refang(search.q).strip()
    if " " not in words and host_in(words) and (not words.isascii() or "://" in words):
        words = parse_address(words).url.removesuffix("/")
    return search.model_copy(update={"q": re.sub(r"^https?://(?=.)", "", words)})


def host_in(words: str) -> str:
    try:
        return host_of(parse_address(words).url)
    except BadAddress:
        return ""
