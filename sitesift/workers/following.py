"""Follows up a flagged page: sends it to review if the export rules ask, and queues the front page."""

from collections import defaultdict
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection, Engine

from sitesift.crawler.urls import is_ip
from sitesift.db import following
from sitesift.db.enqueue import Order, Wanted, enqueue
from sitesift.db.transactions import lock, transact
from sitesift.exports import names
from sitesift.exports.claims import REVIEWED, Cause
from sitesift.exports.rules import BATCH, Ruling, rule_on

FRONT_PAGES, ONWARD_PAGES = "front pages", "front pages of their redirects"
"""The lists that are queued here. The second leads no further, or a site could redirect us on for ever."""
FRESH = timedelta(days=7)


def follow_up(engine: Engine) -> int:
    """Returns how many front pages it queued."""
    queued = 0
    while site_ids := transact(engine, partial(following.unfollowed, limit=BATCH)):
        queued += transact(engine, partial(_follow, site_ids=list(site_ids)))
    return queued


def _follow(connection: Connection, site_ids: list[int]) -> int:
    lock(connection, "enqueue")
    taken = following.take_unfollowed(connection, site_ids)
    why: dict[int, str] = {}
    wanted = defaultdict[str, dict[str, Wanted]](dict)
    for ruling in rule_on(connection, taken):
        claim, verdict = ruling.claim, taken[ruling.claim.page.site_id]
        if ruling.cause and ruling.cause in REVIEWED and not claim.is_destination:
            why[verdict.site_id] = ruling.cause.sentence
        if _needs_a_visit(ruling) and not verdict.archive and verdict.list != ONWARD_PAGES:
            url = names.front_page_of(claim.url)
            onward = ONWARD_PAGES if verdict.list == FRONT_PAGES else FRONT_PAGES
            wanted[onward][url] = Wanted(url, claim.host, verdict.bare and not claim.is_destination, "")
    following.hold(connection, taken, why)
    return sum(
        placed.not_queued is None
        for name, pages in wanted.items()
        for placed in enqueue(connection, list(pages.values()), Order(name, FRESH))
    )


def _needs_a_visit(ruling: Ruling) -> bool:
    """A redirect's destination gets its own visit too, so that it stays listed when the source is mended."""
    claim, host = ruling.claim, ruling.claim.host
    if ruling.cause is Cause.ALLOWED or is_ip(host) or not names.is_valid(host):
        return False
    unseen = claim.is_destination or not names.is_front_page(claim.url)
    return unseen and not (names.is_shared(host) or names.is_public_suffix(host))
