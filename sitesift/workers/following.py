"""Follows up a flagged page: sends it to review if the export rules ask, and queues the front page."""

from collections import defaultdict
from functools import partial
from itertools import batched

from sqlalchemy import Connection, Engine

from sitesift.db import following
from sitesift.db.enqueue import Order, enqueue
from sitesift.db.sites import Wanted
from sitesift.db.transactions import lock, transact
from sitesift.exports import names
from sitesift.exports.claims import Cause
from sitesift.exports.export import Export
from sitesift.exports.rules import BATCH, Ruling, rule_on

FRONT_PAGES, ONWARD_PAGES = "front pages", "front pages of their redirects"
"""The lists that are queued here. The second leads no further, or a site could redirect us on for ever."""


def follow_up(engine: Engine) -> None:
    while site_ids := transact(engine, partial(following.unfollowed, limit=BATCH)):
        transact(engine, partial(_follow, site_ids=list(site_ids)))


def follow_export(export: Export) -> None:
    """A page that passed the rules may have been left out since, on the word of a later one of its host."""
    for site_ids in batched(export.for_review, BATCH, strict=False):
        transact(export.engine, partial(following.reopen, site_ids=site_ids))
    follow_up(export.engine)


def front_pages_waiting(engine: Engine) -> int:
    return transact(engine, partial(following.waiting_in, lists=(FRONT_PAGES, ONWARD_PAGES)))


def _follow(connection: Connection, site_ids: list[int]) -> None:
    lock(connection, "enqueue")
    taken = following.take_unfollowed(connection, site_ids)
    why: dict[int, str] = {}
    wanted = defaultdict[str, dict[str, Wanted]](dict)
    for ruling in rule_on(connection, taken):
        claim, verdict = ruling.claim, taken[ruling.claim.page.site_id]
        if cause := ruling.for_review:
            why[verdict.site_id] = cause.sentence
        if _needs_a_visit(ruling) and not verdict.archive and verdict.list != ONWARD_PAGES:
            url = names.front_page_of(claim.url)
            onward = ONWARD_PAGES if verdict.list == FRONT_PAGES else FRONT_PAGES
            wanted[onward][url] = Wanted(url, claim.host, verdict.bare and not claim.is_destination, "")
    following.hold(connection, taken, why)
    for name, pages in sorted(wanted.items()):
        enqueue(connection, list(pages.values()), Order(name))


def _needs_a_visit(ruling: Ruling) -> bool:
    """A redirect's destination gets its own visit too, so that it stays listed when the source is mended."""
    claim = ruling.claim
    unseen = claim.is_destination or not names.is_front_page(claim.url)
    return unseen and ruling.cause is not Cause.ALLOWED and names.has_one_owner(claim.host)
