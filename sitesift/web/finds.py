"""Queues the URLs that the API's classifiers find in what they read."""

from collections.abc import Sequence
from dataclasses import asdict

from fastapi import Request

from sitesift.crawler.mentions import entries_for
from sitesift.crawler.sources import Source
from sitesift.crawler.urls import Address
from sitesift.db.enqueue import Order
from sitesift.web.shapes import Queued
from sitesift.web.submissions import submit


def queue_finds(request: Request, found: Sequence[Sequence[Address]], name: str | None) -> list[list[Queued]]:
    """The outcomes for each item. Queues only if a list is named."""
    queued: list[list[Queued]] = [[] for _ in found]
    if name is not None:
        entries = (entry for line, addresses in enumerate(found, 1) for entry in entries_for(line, addresses))
        for each in submit(request, [Source(name, entries)], Order(name)).receipts:
            queued[each.entry.line - 1].append(Queued(**asdict(each.entry), site_id=each.site_id))
    return queued
