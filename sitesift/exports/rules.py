"""Decides what a blocklist may hold. A false block is the worst error, so any doubt keeps a name out."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection

from sitesift.crawler.urls import is_ip
from sitesift.db.allowed import allowed_among
from sitesift.db.known import known_pages
from sitesift.exports import names
from sitesift.exports.claims import REVIEWED, Cause, Claim, claims_of
from sitesift.exports.neighbours import Neighbours
from sitesift.hosts import is_official

BATCH = 1000
"""Sites to rule on at a time."""


class Ruling(NamedTuple):
    claim: Claim
    cause: Cause | None
    """Why the host is not listed."""
    hosts: tuple[str, ...] = ()
    lists_url: bool = False
    """The URL may be listed in place of its host."""

    @property
    def for_review(self) -> Cause | None:
        return self.cause if self.cause in REVIEWED and not self.claim.is_destination else None


def rule_on(connection: Connection, site_ids: Collection[int]) -> list[Ruling]:
    pages = known_pages(connection, site_ids)
    claims = [claim for page in pages for claim in claims_of(page)]
    neighbours = Neighbours(connection, pages, claims)
    allowed = allowed_among(connection, {name for claim in claims for name in names.allowing(claim.host)})
    return [_rule(claim, neighbours, allowed) for claim in claims]


def _rule(claim: Claim, neighbours: Neighbours, allowed: set[str]) -> Ruling:
    host = claim.host
    if not allowed.isdisjoint(names.allowing(host)):
        return Ruling(claim, Cause.ALLOWED)
    if objections := _objections(claim, neighbours):
        return Ruling(claim, next(cause for cause in Cause if cause in objections))
    if is_ip(host):
        listable = names.is_public_address(host) and names.is_plain_url(claim.url)
        return Ruling(claim, Cause.ADDRESS, lists_url=listable)
    if not names.is_valid(host):
        return Ruling(claim, Cause.INVALID)
    if names.is_shared(host):
        listable = not names.is_front_page(claim.url) and names.is_plain_url(claim.url)
        return Ruling(claim, Cause.SHARED, lists_url=listable)
    if names.is_public_suffix(host):
        return Ruling(claim, Cause.PUBLIC_SUFFIX)
    if not claim.speaks_for_host:
        return Ruling(claim, Cause.INNER_PAGE)
    twin = names.twin_of(host)
    follows = names.has_one_owner(twin) and not neighbours.of_host(twin) & {Cause.VOUCHED, Cause.VICTIM}
    return Ruling(claim, None, (host, twin) if follows else (host,))


def _objections(claim: Claim, neighbours: Neighbours) -> set[Cause]:
    page, host = claim.page, claim.host
    facts = {Cause.DEAD: page.dead, Cause.VICTIM: page.tampered}
    if not claim.confirmed:
        facts[Cause.REDIRECTS] = claim.leads_away and not names.is_shared(host)
        facts[Cause.OFFICIAL] = is_official(host)
        facts[Cause.DOUBTFUL] = page.doubtful or (page.held and not claim.is_destination)
    return neighbours.against(claim) | {cause for cause, holds in facts.items() if holds}
