"""What the other pages of a host say against blocking it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from sitesift.db.enqueue import find_sites
from sitesift.db.known import KnownPage, known_pages, witnesses
from sitesift.exports.claims import Cause, Claim
from sitesift.exports.names import is_front_page, twin_of
from sitesift.records import Label


class Neighbours:
    def __init__(self, connection: Connection, pages: list[KnownPage], claims: Sequence[Claim]) -> None:
        """`pages` have been read already."""
        hosts = {claim.host for claim in claims if claim.speaks_for_host}
        others = {
            *witnesses(connection, {*hosts, *map(twin_of, hosts)}),
            *find_sites(connection, [claim.url for claim in claims if claim.is_destination]).values(),
        }
        self._of_url: dict[str, set[Cause]] = {}
        self._of_front = defaultdict[str, set[Cause]](set)
        self._of_host = defaultdict[str, set[Cause]](set)
        for page in pages + known_pages(connection, others - {page.site_id for page in pages}):
            if causes := set(_causes_in(page)):
                self._of_url[page.url] = causes
                self._of_host[page.host] |= causes & {Cause.VOUCHED, Cause.VICTIM}
                if is_front_page(page.url):
                    self._of_front[page.host] |= causes

    def of_url(self, url: str) -> set[Cause]:
        return self._of_url.get(url, set())

    def of_front_page(self, host: str) -> set[Cause]:
        """Under any scheme, port or referral."""
        return self._of_front[host]

    def of_host(self, host: str) -> set[Cause]:
        """An inner page counts only if it was hacked or vouched for, since a casino has dull pages too."""
        return self._of_front[host] | self._of_host[host]


def _causes_in(page: KnownPage) -> Iterator[Cause]:
    if page.tampered:
        yield Cause.VICTIM
    if page.label == Label.NORMAL:
        yield Cause.VOUCHED if page.confirmed else Cause.WAS_NORMAL
    elif page.was_normal and not page.confirmed:
        yield Cause.WAS_NORMAL
    if page.doubtful and not page.confirmed:
        yield Cause.DOUBTFUL
