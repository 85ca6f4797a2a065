"""Gives and takes back real labels, with an outcome for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum
from functools import partial

from sqlalchemy import Connection, Engine

from sitesift.crawler.lists.lines import read_line, shown
from sitesift.crawler.urls import host_of
from sitesift.db import labels
from sitesift.db.enqueue import Order, enqueue
from sitesift.db.sites import Wanted, add_sites, find_sites
from sitesift.db.transactions import lock, transact
from sitesift.records import Label, Origin, State

BATCH = 2000


class Fate(StrEnum):
    LABELLED = "labelled"
    CHANGED = "changed"
    REMOVED = "removed"
    UNCHANGED = "unchanged"
    CONFLICT = "conflict"
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class Wish:
    """A label for a URL, or with none the wish to take it back. It is done with once it has an outcome."""

    line: int
    input: str
    outcome: Fate | None = None
    url: str = ""
    label: Label | None = None
    reason: str | None = None
    group: str | None = None
    bare: bool = False
    unscanned: bool = False

    @property
    def spellings(self) -> set[str]:
        """A bare name may have been queued with either scheme."""
        return {self.url, self.url.replace("https://", "http://", self.bare)}

    def ended(self, outcome: Fate, *reasons: str | None) -> Wish:
        return replace(self, outcome=outcome, reason="; ".join(filter(None, reasons)) or None)


def wish_for(address: str, label: Label | None, group: str | None = None) -> Wish:
    wish = Wish(1, shown(address), label=label, group=group or None)
    if address.startswith("file://"):  # A saved page, as `scan` names it.
        return replace(wish, url=address)
    entry, *more = read_line(1, address) if address.strip() else (None,)
    if entry is None or more:
        return wish.ended(Fate.REJECTED, "more than one address" if more else "there is no address")
    return (
        replace(wish, url=entry.url, bare=entry.bare)
        if entry.url
        else wish.ended(Fate.REJECTED, entry.reason)
    )


@dataclass(frozen=True)
class Labeller:
    engine: Engine
    origin: Origin
    source: str
    overwrite: bool = False
    """Whether an import may change a person's label."""
    queue: bool = True
    """Whether to queue the URLs that were never scanned."""

    def grant(self, wishes: Sequence[Wish]) -> Iterator[Wish]:
        """Yields each wish with its outcome, in order."""
        earlier: dict[str, Wish] = {}
        for start in range(0, len(wishes), BATCH):
            batch = transact(self.engine, partial(_as_scanned, batch=wishes[start : start + BATCH]))
            batch = [wish if wish.outcome else _unless_repeated(wish, earlier) for wish in batch]
            done = transact(self.engine, partial(self._store, batch=[w for w in batch if not w.outcome]))
            yield from (wish if wish.outcome else done[wish.url] for wish in batch)

    def _store(self, connection: Connection, batch: list[Wish]) -> dict[str, Wish]:
        lock(connection, "enqueue")
        wanted = {
            wish.url: Wanted(wish.url, host_of(wish.url), wish.bare, "") for wish in batch if wish.label
        }
        add_sites(connection, list(wanted.values()))
        ids = find_sites(connection, [w.url for w in batch])
        current = labels.current_labels(connection, list(ids.values()))
        progress = labels.progress_of(connection, list(ids.values()))
        done, given = {}, []
        for wish in batch:
            site_id = ids.get(wish.url, 0)
            before = current.get(site_id)
            group = wish.group or (before.site_group if before else None)
            fate, reason = self._fate(replace(wish, group=group), before)
            if fate in (Fate.LABELLED, Fate.CHANGED, Fate.REMOVED):
                given.append(labels.Given(site_id, wish.label, group))
            wish = wish.ended(fate, reason, wish.label and self._hitch(progress.get(site_id)))
            done[wish.url] = replace(wish, unscanned=progress.get(site_id) in (None, labels.WAITING))
        if self.queue:
            new = [page for url, page in wanted.items() if ids[url] not in progress]
            enqueue(connection, new, Order(self.source, timedelta(0)))
        labels.store_labels(connection, given, self.origin, self.source)
        return done

    def _fate(self, wish: Wish, before: labels.LabelRow | None) -> tuple[Fate, str | None]:
        if before is None:
            return (Fate.LABELLED, None) if wish.label else (Fate.UNCHANGED, "it has no label to take back")
        same = (wish.label, wish.group) == (before.label, before.site_group)
        if same and self.origin in (before.origin, Origin.IMPORT):
            return Fate.UNCHANGED, None
        if (self.origin, before.origin) == (Origin.IMPORT, Origin.PERSON) and not self.overwrite:
            if wish.label == before.label:
                return Fate.UNCHANGED, "a person gave it this label, so its group stays as it was"
            return Fate.CONFLICT, f"a person's label, {before.label}, is kept; --overwrite would replace it"
        return Fate.CHANGED if wish.label else Fate.REMOVED, f"it was {before.label} ({before.origin})"

    def _hitch(self, progress: str | None) -> str | None:
        """Why the label does not show in `labelled_sites` yet."""
        if progress is None:
            return "never scanned, so it is queued" if self.queue else "never scanned"
        if progress == labels.WAITING:
            return "it waits in the queue"
        return None if progress == State.OK else f"its state is {progress}: the label shows once that is ok"


def site_named(connection: Connection, wish: Wish) -> int | None:
    (scanned,) = _as_scanned(connection, [wish])
    return find_sites(connection, [scanned.url]).get(scanned.url)


def _as_scanned(connection: Connection, batch: Sequence[Wish]) -> list[Wish]:
    """A bare name stands for its https URL, unless only its http one is known."""
    plain = {wish.url: wish.url.replace("https://", "http://", 1) for wish in batch if wish.bare}
    known = find_sites(connection, [*(wish.url for wish in batch), *plain.values()])

    def resolved(wish: Wish) -> Wish:
        if wish.outcome or wish.url in known:
            return wish
        if wish.url.startswith("file://"):
            return wish.ended(Fate.REJECTED, "no saved page of this name has been scanned")
        return replace(wish, url=plain[wish.url]) if wish.bare and plain[wish.url] in known else wish

    return list(map(resolved, batch))


def _unless_repeated(wish: Wish, earlier: dict[str, Wish]) -> Wish:
    first = earlier.setdefault(wish.url, wish)
    if first is wish:
        return wish
    if first.label == wish.label:
        return wish.ended(Fate.DUPLICATE, f"same as line {first.line}")
    return wish.ended(Fate.CONFLICT, f"line {first.line} calls it {first.label}, and is the one that counts")
