"""What the page of a site and the review page both show."""

from typing import Annotated, Any

from fastapi import HTTPException, Request
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from sitesift.db import mirrors, undoing
from sitesift.db.browsing import NEWEST, Number
from sitesift.db.captures import load_blob
from sitesift.db.cards import cards_of
from sitesift.db.dossier import Dossier, contents_of, read_dossier
from sitesift.db.frontier import leading_to
from sitesift.db.visits import visits_in
from sitesift.exports.names import owner_of
from sitesift.exports.standing import standing_of
from sitesift.web.database import read
from sitesift.web.screenshots import may_be_adult, size_of

MIRRORS_SHOWN = 6
LINKERS_SHOWN = 50
MAX_SKIPPED = 300
MAX_UNDONE = 20


class Trail(BaseModel):
    """Where a person is in their work. It travels in the address, so each tab has its own."""

    reviewing: bool = False
    site: Number = 0
    """The site to review now, whatever its rank."""
    skip: list[Number] = Field([], max_length=MAX_SKIPPED)
    undo: list[Annotated[str, Field(pattern=f"^{undoing.ACT}$")]] = Field([], max_length=MAX_UNDONE)
    # What became of the last answer or undo.
    spared: Number = 0
    more: bool = False
    kept: Number = 0

    def onward(self, **changes: Any) -> dict[str, Any]:
        """The query of the next page."""
        query: dict[str, Any] = {"reviewing": self.reviewing, "skip": self.skip, "undo": self.undo} | changes
        return query | {"skip": query["skip"][-MAX_SKIPPED:], "undo": query["undo"][-MAX_UNDONE:]}


def dossier_of(request: Request, site_id: int) -> Dossier:
    dossier = read(request, lambda connection: read_dossier(connection, site_id))
    if dossier is None:
        raise HTTPException(404, "There is no such site.")
    return dossier


def trail_values(connection: Connection, trail: Trail) -> dict[str, Any]:
    return {"trail": trail, "act": undoing.labels_of(connection, trail.undo[-1]) if trail.undo else []}


def site_values(connection: Connection, dossier: Dossier, trail: Trail) -> dict[str, Any]:
    card, others = dossier.card, []
    if card and dossier.group_size > 1:
        group = mirrors.members(connection, card.mirror_group, NEWEST, MIRRORS_SHOWN + 1)
        others = [mirror.capture_id for mirror in group if mirror.capture_id != card.capture_id]
    visits = visits_in(connection, dossier.visit.visit_group if dossier.visit else None)
    return trail_values(connection, trail) | {
        "visits": visits,
        "blurred_visits": [
            each.id for each in visits if each.screenshot and may_be_adult(contents_of(connection, each.id))
        ],
        "linkers": leading_to(connection, owner_of(dossier.site.url), LINKERS_SHOWN + 1),
        "linkers_shown": LINKERS_SHOWN,
        "dossier": dossier,
        "site": dossier.site,
        "card": card,
        "visit": dossier.visit,
        "size": size_of(load_blob(connection, card.screenshot)) if card and card.screenshot else None,
        "mirrors": cards_of(connection, others[:MIRRORS_SHOWN]),
        "standings": standing_of(connection, dossier.site.id),
    }
