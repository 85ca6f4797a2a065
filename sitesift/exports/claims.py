"""What a flagged page asks a blocklist to hold, and the causes for which it may be left out."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from itertools import takewhile
from typing import NamedTuple

from sitesift.crawler.urls import BadAddress, host_of, parse_address
from sitesift.db.known import KnownPage
from sitesift.exports.names import front_page_of, is_front_page, is_same_site, is_shared, twin_of
from sitesift.records import FLAGGED


class Cause(Enum):
    """The weightiest first."""

    OTHER_LABEL = "other label", "its label was not chosen"
    ALLOWED = "allow-listed", "it is on the allow list"
    DEAD = "dead", "it has failed three times or more, over at least a week"
    VICTIM = "hacked victim", "the site has been hacked to carry others' links"
    VOUCHED = "labelled normal", "a page there was labelled normal by a person or an import"
    REDIRECTS = "redirect source", "it redirects to another site, so it may have been hijacked"
    OFFICIAL = "government or school", "it is a government's or a school's domain, so it may have been hacked"
    WAS_NORMAL = "used to be normal", "the site used to be normal, so it may have been hacked"
    DOUBTFUL = "doubtful", "a doubtful verdict on it waits for review"
    INVALID = "invalid name", "its name or URL cannot stand in a list"
    PUBLIC_SUFFIX = "public suffix", "it is a public suffix, with many owners below it"
    SHARED = "shared host", "the host is shared by many owners"
    ADDRESS = "IP address", "it has an IP address and no name"
    INNER_PAGE = "inner page", "it is an inner page, and only its front page can get a host listed"
    TOO_LONG = "too long", "its name is too long for this format"

    def __init__(self, heading: str, sentence: str) -> None:
        self.heading, self.sentence = heading, sentence


REVIEWED = {Cause.VICTIM, Cause.VOUCHED, Cause.REDIRECTS, Cause.OFFICIAL, Cause.WAS_NORMAL}
"""A person's label can lift these."""


class Claim(NamedTuple):
    page: KnownPage
    url: str
    host: str
    is_destination: bool = False
    """The page redirects here. Nobody has confirmed this address, whatever label the page was given."""

    @property
    def confirmed(self) -> bool:
        return self.page.confirmed and not self.is_destination

    @property
    def speaks_for_host(self) -> bool:
        return is_front_page(self.url) and not is_shared(self.host)

    @property
    def leads_away(self) -> bool:
        """Even to a dead end, or a hijacked site would be listed once its hijacker's is down."""
        ends = {self.page.final_url, *self.page.hops[-1:]} - {self.url}
        hosts = (host_of(url) for url in ends if url.startswith("http"))
        return bool(self.host) and not all(is_same_site(self.host, host) for host in hosts)


def claims_of(page: KnownPage) -> Iterator[Claim]:
    if page.label not in FLAGGED and not page.tampered:
        return
    yield Claim(page, page.url, page.host)
    # A casino that sends crawlers on to a search engine keeps its label, which must not pass to that.
    if page.final_url != page.url and page.model_label in FLAGGED:
        with suppress(BadAddress):
            url = parse_address(page.final_url).url
            if (host := host_of(url)) not in (page.host, twin_of(page.host)):
                yield Claim(page, _entrance(page, url, host), host, is_destination=True)


def _entrance(page: KnownPage, url: str, host: str) -> str:
    """The host's front page, if that is what led straight on to the URL."""
    on_host = takewhile(lambda hop: host_of(hop) in (host, twin_of(host)), reversed(page.hops))
    return front_page_of(url) if not is_shared(host) and any(map(is_front_page, on_host)) else url
