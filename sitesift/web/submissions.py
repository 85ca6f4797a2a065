"""Lists that were pasted, uploaded or posted. They are only ever text: nothing in them names a file."""

import secrets
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from cachetools import LRUCache
from fastapi import HTTPException, Request

from sitesift.crawler.sources import Source
from sitesift.db.enqueue import Order
from sitesift.errors import SitesiftError
from sitesift.web.database import answering_engine
from sitesift.workers.intake import Intake, Receipt

MAX_BYTES = 32 << 20
MAX_LINES = 100_000
LINES_REMEMBERED = 3 * MAX_LINES


@dataclass(frozen=True)
class Submission:
    order: Order
    receipts: list[Receipt]


def submit(request: Request, sources: Iterable[Source], order: Order) -> Submission:
    """Reads them whole first, so that one which cannot be read queues nothing."""
    whole, room = [], MAX_LINES
    for source in sources:
        try:
            entries = list(islice(source.entries, room + 1))
        except SitesiftError as error:
            raise HTTPException(400, f"Nothing was queued: {error}") from None
        if (room := room - len(entries)) < 0:
            raise HTTPException(
                413, f"Nothing was queued: the limit is {MAX_LINES:,} lines. `sitesift queue FILE` has none."
            )
        whole.append(Source(source.name, entries))
    intake = Intake(answering_engine(request), order, request.app.state.settings, waits=False)
    return Submission(order, list(intake.take(whole)))


class Submissions:
    """The latest, so that their outcomes can be paged through and downloaded."""

    def __init__(self) -> None:
        self._kept = LRUCache[str, Submission](LINES_REMEMBERED, lambda each: len(each.receipts) + 1)
        self._lock = threading.Lock()

    def keep(self, submission: Submission) -> str:
        key = secrets.token_hex(8)
        with self._lock:
            self._kept[key] = submission
        return key

    def __getitem__(self, key: str) -> Submission:
        with self._lock:
            if key not in self._kept:
                raise HTTPException(404, "These outcomes are no longer kept. What was queued is unaffected.")
            return self._kept[key]
