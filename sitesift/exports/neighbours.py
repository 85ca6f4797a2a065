"""What other pages say against blocking a host or a URL."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from sitesift.crawler.urls import host_of, site_of
from sitesift.db.known import KnownPage, known_pages, witnesses
from sitesift.db.sites import find_sites
from sitesift.exports.claims import Cause, Claim
from sitesift.exports.names import is_front_page, is_same_site, twin_of
from sitesift.records import Label


class Neighbours:
    def __init__(self, connection: Connection, pages: list[KnownPage], claims: Sequence[Claim]) -> None:
        """`pages` have been read already."""
        hosts = {claim.host for claim in claims if claim.speaks_for_host}
        hosts |= set(filter(None, map(_site_above, hosts)))
        urls = [url for claim in claims if not claim.speaks_for_host for url in _spellings(claim.url)]
        others = {
            *witnesses(connection, {*hosts, *map(twin_of, hosts)}),
            *find_sites(connection, urls).values(),
        }
        self._of_url = defaultdict[str, set[Cause]](set)
        self._of_front = defaultdict[str, set[Cause]](set)
        self._of_host = defaultdict[str, set[Cause]](set)
        for page in pages + known_pages(connection, others - {page.site_id for page in pages}):
            if causes := set(_causes_in(page)):
                self._hear(page, causes)
        self._lead_to_normal = {
            claim.page.site_id
            for claim in claims
            if claim.is_destination and Cause.VOUCHED in self._of_address(claim)
        }

    def against(self, claim: Claim) -> set[Cause]:
        if claim.confirmed:  # Only another real label of the same page can stand against it.
            same = self._of_front[claim.host] if claim.speaks_for_host else self._of_url[_plain(claim.url)]
            return same & {Cause.VOUCHED}
        # The model judged the page that it leads to, and so was wrong if that one is normal.
        overruled = {Cause.VOUCHED} if claim.page.site_id in self._lead_to_normal else set()
        return self._of_address(claim) | overruled

    def of_host(self, host: str) -> set[Cause]:
        """An inner page counts only if it was hacked or vouched for, since a casino has dull pages too."""
        return self._of_front[host] | self._of_host[host]

    def _of_address(self, claim: Claim) -> set[Cause]:
        if claim.speaks_for_host:
            return self.of_host(claim.host) | self.of_host(twin_of(claim.host))
        return self._of_url[_plain(claim.url)]

    def _hear(self, page: KnownPage, causes: set[Cause]) -> None:
        self._of_url[_plain(page.url)] |= causes
        self._of_host[page.host] |= causes & {Cause.VOUCHED, Cause.VICTIM}
        if is_front_page(page.url):  # Under any scheme, port or referral.
            self._of_front[page.host] |= causes
        # To block m.example.org is to block the example.org that sends its visitors there.
        if Cause.VOUCHED in causes and _site_above(end := host_of(page.final_url)) == _bare(page.host):
            self._of_host[end].add(Cause.VOUCHED)


def _causes_in(page: KnownPage) -> Iterator[Cause]:
    if page.tampered:
        yield Cause.VICTIM
    if page.label == Label.NORMAL:
        yield Cause.VOUCHED if page.confirmed else Cause.WAS_NORMAL
    elif page.was_normal and not page.confirmed:
        yield Cause.WAS_NORMAL
    if page.doubtful and not page.confirmed:
        yield Cause.DOUBTFUL


def _site_above(host: str) -> str | None:
    """The domain of which this is a subdomain, if both have one owner."""
    site = site_of(host)
    return site if site != _bare(host) and is_same_site(host, site) else None


def _bare(address: str) -> str:
    return address.removeprefix("www.")


def _plain(url: str) -> str:
    """A URL's line in a list blocks it under either scheme, and may block its www. twin."""
    return _bare(url.partition("://")[2])


def _spellings(url: str) -> list[str]:
    return [f"{scheme}://{www}{_plain(url)}" for scheme in ("http", "https") for www in ("", "www.")]
