"""Gathers hacked pages by site, and leaves out those that are hacked no longer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple

from sqlalchemy import Engine

from sitesift.crawler.urls import host_of
from sitesift.db import victims
from sitesift.db.clauses import AnyRow
from sitesift.db.transactions import transact
from sitesift.exports.names import is_front_page, owner_of, twin_of
from sitesift.records import FLAGGED, Label

MAX_PAGES = 20
BATCH = 500
"""Hosts to a query."""


class Victim(NamedTuple):
    name: str
    pages: Sequence[AnyRow]
    findings: dict[int, list[dict[str, str]]]
    """Of its first MAX_PAGES pages, by their site's id."""


def each_victim(engine: Engine, only: str | None = None) -> Iterator[Victim]:
    """A page belongs to the site that it ended at, since that is the one which carries the spam."""
    by_site = defaultdict[str, list[AnyRow]](list)
    for page in transact(engine, victims.tampered_pages):
        if only in (None, name := owner_of(page.final_url)):
            by_site[name].append(page)
    others = _other_pages(engine, [page for pages in by_site.values() for page in pages])
    for name, pages in sorted(by_site.items()):
        if _is_condemned(name, pages, others):
            continue
        hacked = _still_hacked(pages, others)
        shown = [page.site_id for page in hacked[:MAX_PAGES]]
        if any((findings := transact(engine, partial(victims.findings_on, site_ids=shown))).values()):
            yield Victim(name, hacked, findings)


class _Others(NamedTuple):
    """What the victims' hosts have beside the hacked pages."""

    condemned: set[tuple[str, str]]
    """The host and owner of each front page to which a person or an import gave any label but normal."""
    clean: dict[str, list[AnyRow]]
    """The visits that found nothing wrong, by the hacked address at which they ended."""


def _other_pages(engine: Engine, hacked: Sequence[AnyRow]) -> _Others:
    others = _Others(set(), {page.final_url: [] for page in hacked})
    for hosts in batched(_ends_of(hacked) | {page.host for page in hacked}, BATCH, strict=False):
        for page in transact(engine, partial(victims.untampered_pages, hosts=hosts)):
            if page.origin and page.label in FLAGGED and is_front_page(page.url):
                others.condemned.add((page.host, owner_of(page.url)))
            elif page.label == Label.NORMAL and page.final_url in others.clean:
                others.clean[page.final_url].append(page)
    return others


def _ends_of(pages: Sequence[AnyRow]) -> set[str]:
    ends = {host_of(page.final_url) for page in pages}
    return ends | set(map(twin_of, ends))


def _is_condemned(name: str, pages: Sequence[AnyRow], others: _Others) -> bool:
    return any((host, name) in others.condemned for host in _ends_of(pages))


def _still_hacked(pages: Sequence[AnyRow], others: _Others) -> list[AnyRow]:
    """Several URLs may end at one page. A live visit outranks an archive, and a later one an earlier."""
    hosts = _ends_of(pages) | {page.host for page in pages}
    clean = [
        page for url in {page.final_url for page in pages} for page in others.clean[url] if page.host in hosts
    ]
    latest: dict[str, AnyRow] = {}
    for page in sorted((*pages, *clean), key=lambda page: (not page.archive, page.scanned_at)):
        known = latest.get(page.final_url)
        if not (known and known.cloaked and page.cloaked is None):  # One profile cannot see cloaked spam.
            latest[page.final_url] = page
    return [page for _, page in sorted(latest.items()) if page.tampered]
