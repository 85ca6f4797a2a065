"""Decides what a blocklist may hold. A false block is the worst error, so any doubt keeps a name out."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from sitesift.crawler.urls import is_ip
from sitesift.db.allowed import allowed_among
from sitesift.db.enqueue import find_sites
from sitesift.db.known import KnownPage, known_pages, witnesses
from sitesift.exports import names
from sitesift.exports.claims import Cause, Claim, claims_of
from sitesift.records import Label

BATCH = 1000
"""Sites to rule on at a time."""


class Ruling(NamedTuple):
    claim: Claim
    cause: Cause | None
    """Why the host is not listed."""
    hosts: tuple[str, ...] = ()
    lists_url: bool = False
    """The URL may be listed in place of its host."""


def rule_on(connection: Connection, site_ids: Collection[int]) -> list[Ruling]:
    pages = known_pages(connection, site_ids)
    claims = [claim for page in pages for claim in claims_of(page)]
    court = _Court(connection, pages, claims)
    return [court.rule(claim) for claim in claims]


class _Court:
    """Knows the allow list, and the other pages of the hosts that are claimed."""

    def __init__(self, connection: Connection, pages: list[KnownPage], claims: list[Claim]) -> None:
        self._shared = {host for host in {claim.host for claim in claims} if names.is_shared(host)}
        self._allowed = allowed_among(connection, {name for c in claims for name in _allowing(c.host)})
        fronts = {claim.host for claim in claims if names.is_front_page(claim.url)} - self._shared
        others = {
            *witnesses(connection, {*fronts, *map(names.twin_of, fronts)}),
            *find_sites(connection, [claim.url for claim in claims if claim.is_destination]).values(),
        }
        pages = pages + known_pages(connection, others - {page.site_id for page in pages})
        self._by_url = {page.url: page for page in pages}
        self._by_host = defaultdict[str, list[KnownPage]](list)
        for page in pages:
            self._by_host[page.host].append(page)

    def rule(self, claim: Claim) -> Ruling:
        host, is_front = claim.host, names.is_front_page(claim.url)
        if cause := next(self._objections(claim), None):
            return Ruling(claim, cause)
        if is_ip(host):
            return Ruling(claim, Cause.ADDRESS, lists_url=names.is_public_address(host) and _is_plain(claim))
        if not names.is_valid(host):
            return Ruling(claim, Cause.INVALID)
        if host in self._shared:
            return Ruling(claim, Cause.SHARED, lists_url=not is_front and _is_plain(claim))
        if names.is_public_suffix(host):
            return Ruling(claim, Cause.PUBLIC_SUFFIX)
        if not is_front:
            return Ruling(claim, Cause.INNER_PAGE)
        twin = names.twin_of(host)
        return Ruling(claim, None, (host, twin) if self._may_follow(twin) else (host,))

    def _objections(self, claim: Claim) -> Iterator[Cause]:
        """The weightiest first."""
        page, host = claim.page, claim.host
        if not self._allowed.isdisjoint(_allowing(host)):
            yield Cause.ALLOWED
        if page.dead:
            yield Cause.DEAD
        if page.tampered:
            yield Cause.VICTIM
        same = [self._by_url[claim.url]] if claim.url in self._by_url else []
        near: list[KnownPage] = []
        if names.is_front_page(claim.url) and host not in self._shared:
            near = self._by_host[host] + self._by_host[names.twin_of(host)]
            same += [other for other in near if names.is_front_page(other.url)]
        if claim.confirmed:
            if any(_is_vouched(other) and other.host == host for other in same):
                yield Cause.VOUCHED
            return
        if any(map(_is_vouched, same + near)):
            yield Cause.VOUCHED
        if any(other.tampered for other in same + near):
            yield Cause.VICTIM
        if claim.leads_away and host not in self._shared:
            yield Cause.REDIRECTS
        if names.is_official(host):
            yield Cause.OFFICIAL
        if any(other.was_normal or other.label == Label.NORMAL for other in same):
            yield Cause.WAS_NORMAL
        if any(other.doubtful for other in (page, *same)):
            yield Cause.DOUBTFUL

    def _may_follow(self, twin: str) -> bool:
        speaks_for_itself = (
            page.label == Label.NORMAL and names.is_front_page(page.url) for page in self._by_host[twin]
        )
        barred = names.is_public_suffix(twin) or names.is_shared(twin) or any(speaks_for_itself)
        return names.is_valid(twin) and not barred


def _allowing(host: str) -> tuple[str, ...]:
    """The entries of the allow list that would cover it."""
    return host, names.twin_of(host), *names.parents_of(host)


def _is_vouched(page: KnownPage) -> bool:
    return page.confirmed and page.label == Label.NORMAL


def _is_plain(claim: Claim) -> bool:
    return names.is_plain_url(claim.url)
