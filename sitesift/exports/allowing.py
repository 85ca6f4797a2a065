"""Reads names for the allow list."""

from collections.abc import Iterator
from dataclasses import replace

from sitesift.crawler.lists.reader import read_list
from sitesift.crawler.pasted import restore
from sitesift.crawler.urls import BadAddress, host_of, is_ip, parse_address
from sitesift.errors import SitesiftError
from sitesift.exports.names import is_valid
from sitesift.passwords import hide_passwords
from sitesift.records import Entry, Outcome
from sitesift.textfiles import name_of, open_input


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


def names_in(file: str) -> Iterator[tuple[Entry, str | None]]:
    """Each line of a list in any of its forms, with the name that it gives."""
    with open_input(file) as stream:
        for entry in read_list(stream, name_of(file)):
            try:
                yield entry, name_to_allow(entry.url) if entry.url else None
            except SitesiftError as error:
                yield replace(entry, outcome=Outcome.REJECTED, reason=str(error)), None
