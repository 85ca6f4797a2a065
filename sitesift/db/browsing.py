"""Finds sites, newest first, in a time that does not grow with the database.

The index of the rarest filter proposes sites, a batch at a time, and the others sift them until the page is
full or the time is up. Either way the caller learns where to go on.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Select, and_, case, func, select, text, true

from sitesift.db import trigrams
from sitesift.db.bulk import among
from sitesift.db.cards import IN_GROUP, Card, cards_of, for_each_group, index_of
from sitesift.db.clauses import CURRENT_VERDICT, JUDGED_SITES
from sitesift.db.storable import clean
from sitesift.db.tables import captures, sites, verdicts
from sitesift.records import Label, State

BATCH = 500
SEARCH_SECONDS = 0.08
NEWEST = 2**63 - 1
FLAGS = {
    "doubtful": text("verdicts.needs_review"),
    "tampered": text("verdicts.tampered"),
    "cloaked": text("verdicts.cloaked"),
    "labelled": text("verdicts.origin IS NOT NULL"),
}

Number = Annotated[int, Field(ge=0, le=NEWEST)]
"""One that both databases can compare with an id."""


class Search(BaseModel):
    q: str = Field("", max_length=500, description="A part of the URL, the final URL or the title.")
    result: Literal[""] | Label | State = Field("", description="A label, or a state such as dns_error.")
    flag: Literal["", "doubtful", "tampered", "cloaked", "labelled"] = Field(
        "", description="Sent to review, hacked, cloaked, or labelled by a person or an import."
    )
    list: str = Field("", description="The name of a list.")
    mirrors: Number = Field(0, description="Only the sites of this mirror group.")
    before: Number = Field(0, description="Where to go on: the `next` of the answer before.")


@dataclass(frozen=True)
class Found:
    cards: Sequence[Card]
    next: int | None
    """None if there are no more to look at."""


def find(connection: Connection, search: Search, limit: int, *, fold_mirrors: bool = False) -> Found:
    """Folded, a mirror group shows as its newest site."""
    ends_at = time.monotonic() + SEARCH_SECONDS
    words, indexes = clean(search.q), [index_of(connection, ids) for ids in _indexes(search)]
    chosen: list[int] = []
    groups_shown: set[int] = set()
    position: int | None = search.before or NEWEST
    while position:
        batch = min((index(position, BATCH) for index in indexes), key=_reach)
        matches = _sift(connection, search, batch)
        if fold_mirrors and search.before:
            groups_shown |= _shown_before(connection, search, set(matches.values()) - groups_shown - {0})
        for capture_id, group in matches.items():
            if group in groups_shown:
                continue
            if len(chosen) == limit:
                return Found(cards_of(connection, chosen), capture_id + 1)
            chosen.append(capture_id)
            groups_shown |= {group} if fold_mirrors and group else set()
        position = _reach(batch) or None
        if words and position:  # It is slowest for common words, which have filled the page by now.
            index, words = trigrams.candidates(connection, words, position), ""
            indexes += [] if index is None else [index]
            ends_at = time.monotonic() + SEARCH_SECONDS
        elif time.monotonic() > ends_at:
            break
    return Found(cards_of(connection, chosen), position)


def _indexes(search: Search) -> list[Select[int]]:
    current = select(verdicts.c.capture_id).where(CURRENT_VERDICT)
    indexes = [current.where(condition) for condition in _of_verdicts(search)]
    if search.list:
        indexes.append(select(captures.c.id).where(captures.c.list == search.list))
    return indexes or [current]


def _of_verdicts(search: Search) -> list[Any]:
    asked = (
        (
            search.result,
            verdicts.c["label" if isinstance(search.result, Label) else "state"] == search.result,
        ),
        (search.flag, FLAGS.get(search.flag)),
        (search.mirrors, verdicts.c.mirror_group == search.mirrors),
    )
    return [condition for given, condition in asked if given]


def _reach(batch: Sequence[int]) -> int:
    return batch[-1] if len(batch) == BATCH else 0


def _sift(connection: Connection, search: Search, capture_ids: Sequence[int]) -> dict[int, int]:
    """Those that meet every filter, newest first, each with its mirror group or 0."""
    wanted: list[ColumnElement[bool]] = _of_verdicts(search)
    if search.list:
        wanted.append(captures.c.list == search.list)
    if search.q:
        searched = sites.c.url + " " + captures.c.final_url + " " + captures.c.title
        wanted.append(trigrams.contains(searched, search.q))
    # Inside CASE, no filter can tempt the planner away from the ids.
    meets = case((and_(true(), *wanted), 1)) == 1
    rows = connection.execute(
        select(verdicts.c.capture_id, func.coalesce(verdicts.c.mirror_group, 0))
        .select_from(JUDGED_SITES)
        .where(among(connection, verdicts.c.capture_id, capture_ids), CURRENT_VERDICT, meets)
    )
    return dict(sorted(map(tuple, rows), reverse=True))


def _shown_before(connection: Connection, search: Search, groups: set[int]) -> set[int]:
    """The groups whose nearest site on the earlier pages met the filters."""
    query = f"SELECT capture_id {IN_GROUP} AND capture_id >= {search.before:d} ORDER BY capture_id LIMIT 1"
    nearest = for_each_group(connection, groups, query)
    return set(_sift(connection, search, list(filter(None, nearest.values()))).values())
