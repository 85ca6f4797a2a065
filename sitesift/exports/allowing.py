"""Reads a name for the allow list."""

from sitesift.crawler.pasted import hide_passwords, restore
from sitesift.crawler.urls import BadAddress, host_of, is_ip, parse_address
from sitesift.errors import SitesiftError
from sitesift.exports.names import is_valid


def name_to_allow(text: str) -> str:
    """A URL stands for its host."""
    text = text.strip().removeprefix("*.").removeprefix(".")
    name = restore(text).lower()
    try:
        host = name if "." not in name and is_valid(name) else host_of(parse_address(text).url)
    except BadAddress as error:
        raise SitesiftError(f"{hide_passwords(text)[:100]!r}: {error}") from None
    if not (is_valid(host) or is_ip(host)):
        raise SitesiftError(f"{host!r} is not a valid name, so no list would hold it")
    return host
