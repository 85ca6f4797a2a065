"""One run of an export: it gives a format its entries or rows, and counts them."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import batched, chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine

from sitesift.crawler.urls import MAX_HOST_LENGTH
from sitesift.db.allowed import allowed_rows
from sitesift.db.known import normal_subdomains, suspects
from sitesift.db.results import current_results
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.exports.claims import Cause
from sitesift.exports.ledger import Entry, Ledger, open_ledger
from sitesift.exports.rules import BATCH, Ruling, rule_on
from sitesift.records import FLAGGED, Label

NOT_BLOCKABLE = f"a blocklist cannot hold normal sites: choose from {', '.join(FLAGGED)}"


class Reach(NamedTuple):
    """What a format can block."""

    hosts: bool = True
    urls: bool = False
    subdomains: bool = False
    """A host's usual line also blocks the names below it."""
    max_length: int = MAX_HOST_LENGTH


class Export:
    def __init__(self, engine: Engine, labels: Collection[str] = ()) -> None:
        self.engine = engine
        self.made_at = datetime.now(UTC)
        self._chosen = [label for label in Label if label in labels]
        self.labels = self._chosen or list(FLAGGED)
        """Those of a blocklist."""
        self.written = Counter[str]()
        self.left_out: dict[Cause, int] = {}
        """Known once the entries have been read."""
        self.for_review = array("q")
        """The ids of the sites that were left out until a person has looked."""

    def entries(self, reach: Reach) -> Iterator[Entry]:
        if Label.NORMAL in self.labels:
            raise SitesiftError(NOT_BLOCKABLE)
        with open_ledger() as ledger:
            with self.engine.connect() as connection:
                self._fill(ledger, connection, reach)
            self.left_out = ledger.left_out()
            for entry in ledger.entries():
                if entry.is_url or reach.hosts:
                    self.written["URLs" if entry.is_url else "names"] += 1
                    yield entry

    def rows(self) -> Iterator[Sequence[Any]]:
        """A batch to a transaction, so that a slow reader holds nothing up."""
        after: int | None = 0
        while after is not None:
            rows, after = transact(self.engine, partial(current_results, labels=self._chosen, after=after))
            self.written["rows"] += len(rows)
            yield from rows

    def report(self) -> list[str]:
        """What was written, and what was left out."""
        written = " and ".join(f"{number:,} {kind}" for kind, number in self.written.items())
        left_out = (
            f"Left out, {cause.heading}: {self.left_out[cause]:,}"
            for cause in Cause
            if cause in self.left_out
        )
        return [f"Exported: {written or 'nothing'}", *left_out]

    def _fill(self, ledger: Ledger, connection: Connection, reach: Reach) -> None:
        for site_ids in batched(suspects(connection), BATCH, strict=False):
            for ruling in rule_on(connection, site_ids):
                self._enter(ledger, ruling, reach)
                if ruling.for_review:
                    self.for_review.append(ruling.claim.page.site_id)
        if reach.subdomains:
            ledger.spare(chain(_allowed_names(connection), normal_subdomains(connection)))

    def _enter(self, ledger: Ledger, ruling: Ruling, reach: Reach) -> None:
        claim, label = ruling.claim, str(ruling.claim.page.label)
        if label not in self.labels and not claim.page.tampered:
            ledger.leave_out(claim, Cause.OTHER_LABEL)
        elif ruling.lists_url and reach.urls:
            ledger.add(claim.url, label, is_url=True)
        elif ruling.cause or len(claim.host) > reach.max_length:
            ledger.leave_out(claim, ruling.cause or Cause.TOO_LONG)
        else:
            for host in ruling.hosts:
                if len(host) <= reach.max_length:
                    ledger.add(host, label)


def _allowed_names(connection: Connection) -> Iterator[str]:
    after = ""
    while rows := allowed_rows(connection, after, BATCH):
        yield from (row.name for row in rows)
        after = rows[-1].name
