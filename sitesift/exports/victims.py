"""Gathers hacked pages by site, and leaves out those that are hacked no longer."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection, Engine

from sitesift.crawler.urls import host_of
from sitesift.db import victims
from sitesift.db.clauses import AnyRow
from sitesift.db.transactions import transact
from sitesift.exports.names import is_front_page, owner_of, twin_of

MAX_PAGES = 20


class Victim(NamedTuple):
    name: str
    pages: Sequence[AnyRow]
    findings: dict[int, list[dict[str, str]]]
    """Of its first MAX_PAGES pages, by their site's id."""


def each_victim(engine: Engine, only: str | None = None) -> Iterator[Victim]:
    """A page belongs to the site that it ended at, since that is the one which carries the spam."""
    by_site: dict[str, list[AnyRow]] = {}
    for page in transact(engine, victims.tampered_pages):
        by_site.setdefault(owner_of(page.final_url), []).append(page)
    for name, pages in sorted(by_site.items()):
        if only in (None, name) and (victim := transact(engine, partial(_victim, name=name, pages=pages))):
            yield victim


def _victim(connection: Connection, name: str, pages: Sequence[AnyRow]) -> Victim | None:
    ends = {host_of(page.final_url) for page in pages}
    hosts = ends | set(map(twin_of, ends))
    if any(is_front_page(url) and owner_of(url) == name for url in victims.condemned_urls(connection, hosts)):
        return None
    latest: dict[str, AnyRow] = {}
    # Several URLs may end at one page. A live visit outranks an archive, and a later one an earlier.
    clean = victims.clean_pages(
        connection, hosts | {page.host for page in pages}, {p.final_url for p in pages}
    )
    for page in sorted((*pages, *clean), key=lambda page: (not page.archive, page.scanned_at)):
        known = latest.get(page.final_url)
        if not (known and known.cloaked and page.cloaked is None):  # One profile cannot see cloaked spam.
            latest[page.final_url] = page
    hacked = [page for _, page in sorted(latest.items()) if page.tampered]
    findings = victims.findings_on(connection, [page.site_id for page in hacked[:MAX_PAGES]])
    return Victim(name, hacked, findings) if any(findings.values()) else None
