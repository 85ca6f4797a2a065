"""Finds sites, newest first, in a time that does not grow with the database.

One index proposes sites, a batch at a time, and the other filters sift them until the page is full or
the time is up. Either way the caller learns how far it got, and can go on from there.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Row, Select, func, or_, select, text

from sitesift.db.bulk import among
from sitesift.db.tables import captures, sites, verdicts
from sitesift.records import Label

BATCH = 1000
SEARCH_SECONDS = 0.1
MIRRORS_COUNTED = 100

# These are written as in their indexes, since SQLite would not match `is_current = 1` to one.
CURRENT = text("verdicts.is_current")
FLAGS = {
    "doubtful": text("verdicts.needs_review"),
    "tampered": text("verdicts.tampered"),
    "labelled": text("verdicts.origin IS NOT NULL"),
}
JOINED = verdicts.join(captures).join(sites, sites.c.id == captures.c.site_id)

Number = Annotated[int, Field(ge=0, lt=2**63)]
"""One that both databases can compare with an id."""
Card = Row[*tuple[Any, ...]]
"""A site's current verdict, with what a list shows of it."""


class Search(BaseModel):
    q: str = Field("", max_length=500, description="A part of the URL, the final URL or the title.")
    result: str = Field("", description="A label, or a state such as dns_error.")
    flag: Literal["", "doubtful", "tampered", "labelled"] = Field(
        "", description="doubtful, tampered, or labelled by a person or an import."
    )
    list: str = Field("", description="The name of a list.")
    mirrors: Number = Field(0, description="Only the sites of this mirror group.")
    before: Number = Field(0, description="Where to go on: the `next` of the answer before.")


@dataclass
class Found:
    cards: Sequence[Card] = field(default_factory=list)
    covered: int = 0
    """How many sites were looked at."""
    next: int | None = None
    """None if there are no more to look at."""


def find(connection: Connection, search: Search, limit: int, *, fold_mirrors: bool = False) -> Found:
    ends_at = time.monotonic() + SEARCH_SECONDS
    proposals, wanted = _proposals(search), _conditions(search)
    (position,) = proposals.selected_columns
    found, chosen = Found(next=search.before or 2**63 - 1), dict[tuple[int, int], int]()
    while found.next:
        batch = connection.scalars(
            proposals.where(position < found.next).order_by(position.desc()).limit(BATCH)
        ).all()
        sifted = select(*verdicts.c["capture_id", "mirror_group"]).select_from(JOINED)
        groups = dict(connection.execute(sifted.where(_of(connection, batch), CURRENT, *wanted)).all())
        for capture_id in batch:
            if capture_id in groups:
                group = groups[capture_id] if fold_mirrors else 0
                key = (group, 0) if group else (0, capture_id)
                if key not in chosen and len(chosen) == limit:
                    break
                chosen.setdefault(key, capture_id)
            found.covered, found.next = found.covered + 1, capture_id
        else:
            found.next = found.next if len(batch) == BATCH else None
            if time.monotonic() < ends_at:
                continue
        break
    found.cards = cards_of(connection, list(chosen.values()))
    return found


def _proposals(search: Search) -> Select[int]:
    """The captures that meet one filter: the one that is likely to be the rarest."""
    current = select(verdicts.c.capture_id).where(CURRENT)
    if search.mirrors:
        return current.where(verdicts.c.mirror_group == search.mirrors)
    if search.flag:
        return current.where(FLAGS[search.flag])
    if search.list:
        return select(captures.c.id).where(captures.c.list == search.list)
    return current.where(_has_result(search.result)) if search.result else current


def _conditions(search: Search) -> list[Any]:
    # SQLite knows the cases of ASCII letters only.
    words = search.q.strip()
    forms = {words} if words.isascii() else {words, words.lower(), words.upper(), words.capitalize()}
    texts = (sites.c.url, captures.c.final_url, captures.c.title)
    asked = (
        (words, or_(*(column.icontains(form, autoescape=True) for column in texts for form in forms))),
        (search.result, _has_result(search.result)),
        (search.flag, FLAGS.get(search.flag)),
        (search.list, captures.c.list == search.list),
    )
    return [condition for given, condition in asked if given]


def _has_result(result: str) -> ColumnElement[bool]:
    return verdicts.c["label" if result in tuple(Label) else "state"] == result


def _of(connection: Connection, capture_ids: Sequence[int]) -> ColumnElement[bool]:
    return among(connection, verdicts.c.capture_id, capture_ids)


def cards_of(connection: Connection, capture_ids: Sequence[int]) -> list[Card]:
    """In the order given."""
    rows = connection.execute(_cards().where(_of(connection, capture_ids)))
    cards = {row.capture_id: row for row in rows}
    return [cards[capture_id] for capture_id in capture_ids if capture_id in cards]


def cards_at(connection: Connection, host: str, limit: int) -> Sequence[Card]:
    """The sites of this host and of its `www.` twin, however old they are."""
    bare = host.removeprefix("www.")
    there = connection.scalars(select(sites.c.id).where(sites.c.host.in_([bare, f"www.{bare}"])).limit(limit))
    return connection.execute(_cards().where(verdicts.c.site_id.in_(there.all()))).all()


def _cards() -> Select[*tuple[Any, ...]]:
    other = verdicts.alias("other")
    members = (
        select(other.c.capture_id)
        .where(text("other.is_current"), other.c.mirror_group == func.nullif(verdicts.c.mirror_group, 0))
        .correlate(verdicts)
        .limit(MIRRORS_COUNTED + 1)
        .subquery()
    )
    return (
        select(*(column for column in verdicts.c if column.name != "ocr"), sites.c.url, sites.c.host)
        .add_columns(*captures.c["title", "final_url", "list", "scanned_at", "ip", "screenshot"])
        .add_columns(select(func.count()).select_from(members).scalar_subquery().label("group_size"))
        .select_from(JOINED)
        .where(CURRENT)
    )
