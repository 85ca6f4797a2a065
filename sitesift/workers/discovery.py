"""Discovery: queues the sites that hacked and flagged pages lead to, and records who linked to whom."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial

from sqlalchemy import Connection, Engine

from sitesift.crawler.archives.saved import HOST as SAVED_PAGES
from sitesift.crawler.urls import BadAddress, host_of, parse_address
from sitesift.db import frontier
from sitesift.db.allowed import allowed_among
from sitesift.db.captures import PurgedMeanwhile, load_document
from sitesift.db.clauses import AnyRow
from sitesift.db.enqueue import Order, Placed, enqueue
from sitesift.db.frontier import Lead, Member
from sitesift.db.runs import Page
from sitesift.db.sites import Wanted
from sitesift.db.transactions import lock, transact
from sitesift.exports import names
from sitesift.hosts import is_official, is_platform
from sitesift.records import FLAGGED

BATCH = 20
"""Pages to a transaction."""
MAX_FOLLOWED, MAX_RECORDED = 50, 1000
"""Sites for each page."""
LINK, REDIRECT = "link", "redirect"


class Fate(StrEnum):
    FOLLOWED = "followed"
    TAKEN = "site already taken"
    ALLOWED = "allow-listed"
    WELL_KNOWN = "well known"
    OVER_LIMIT = "over the page's limit"
    OVER_BUDGET = "over the budget"


@dataclass
class Found:
    pages: list[Page] = field(default_factory=list)
    links: Counter[str] = field(default_factory=Counter)


def discover(engine: Engine, key: str) -> Found:
    """Follows the links of the pages that have their results."""
    found = Found()
    while transact(engine, partial(frontier.ready, key=key, limit=1)):
        more = transact(engine, partial(_advance, key=key))
        found.pages += more.pages
        found.links += more.links
    return found


def discover_for_the_queue(engine: Engine) -> None:
    """A scan sees to its own."""
    for key in transact(engine, frontier.left_to_workers):
        discover(engine, key)


def members_of(pages: Sequence[Wanted], placed: Sequence[Placed]) -> list[Member]:
    """A site that was only read from an archive has yet to be visited, so it is not taken."""
    return [
        Member(place.site_id, page.archive, "" if page.archive else names.owner_of(page.url))
        for page, place in zip(pages, placed, strict=True)
        if place.site_id
    ]


def _advance(connection: Connection, key: str) -> Found:
    lock(connection, "enqueue")
    members = frontier.ready(connection, key, BATCH)
    results = frontier.take_results(connection, members)
    order, found = frontier.order_of(connection, key), Found()
    for member in members:
        page, depth = results.get((member.site_id, member.archive)), member.depth + 1
        if not (page and page.label):
            continue
        leads = _decide(connection, key, _leads_of(connection, page), order)
        frontier.record_leads(connection, page, depth, leads)
        found.links.update(lead.outcome for lead in leads)
        followed = (lead.target for lead in leads if lead.outcome == Fate.FOLLOWED)
        if wanted := [Wanted(url, host_of(url), False, "") for url in followed]:
            new = members_of(wanted, enqueue(connection, wanted, order))
            frontier.add_members(connection, key, new, depth, last=depth >= order.discover)
            found.pages += [(each.site_id, "") for each in new]
            order = replace(order, budget=order.budget - len(new))
    return found


def _leads_of(connection: Connection, page: AnyRow) -> list[Lead]:
    """The first to each other site."""
    leads: dict[str, Lead] = {}
    own = {names.owner_of(page.url), SAVED_PAGES}
    for target, kind, text in _links_of(connection, page):
        if len(leads) == MAX_RECORDED:
            break
        with suppress(BadAddress):
            address = parse_address(target)
            if not address.bare and (owner := names.owner_of(address.url)) not in own:
                leads.setdefault(owner, Lead(address.url, owner, kind, text))
    return list(leads.values())


def _links_of(connection: Connection, page: AnyRow) -> Iterator[tuple[str, str, str]]:
    yield from ((each["target"], each["kind"], each["text"]) for each in page.findings if each["target"])
    if page.label in FLAGGED:
        yield from ((url, REDIRECT, "") for url in (page.final_url, *(hop["url"] for hop in page.chain[-1:])))
        with suppress(PurgedMeanwhile):
            links = load_document(connection, page.document).links
            yield from ((link.url, LINK, link.text) for link in links if link.offsite)


def _decide(connection: Connection, key: str, leads: list[Lead], order: Order) -> list[Lead]:
    if not leads:
        return []
    taken = frontier.owners_taken(connection, key, [lead.owner for lead in leads])
    covering = [names.allowing(host_of(lead.target)) for lead in leads]
    allowed = allowed_among(connection, {name for each in covering for name in each})
    decided, followed = [], 0
    for lead, entries in zip(leads, covering, strict=True):
        obstacles = {
            Fate.ALLOWED: not allowed.isdisjoint(entries),
            Fate.WELL_KNOWN: lead.kind in (LINK, REDIRECT) and _is_well_known(lead.target),
            Fate.TAKEN: lead.owner in taken,
            Fate.OVER_BUDGET: followed >= order.budget,
            Fate.OVER_LIMIT: followed >= MAX_FOLLOWED,
        }
        fate = next((fate for fate, applies in obstacles.items() if applies), Fate.FOLLOWED)
        followed += fate is Fate.FOLLOWED
        decided.append(lead._replace(outcome=fate))
    return decided


def _is_well_known(url: str) -> bool:
    """A link to a page deep in a government's site is more likely to be to one that was planted."""
    host = host_of(url)
    return is_platform(host) or (is_official(host) and names.is_front_page(url))
