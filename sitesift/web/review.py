"""The review page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from sitesift.db.dossier import read_dossier
from sitesift.db.review import count_doubts, doubts
from sitesift.web.database import read
from sitesift.web.pages import page
from sitesift.web.showing import Trail, site_values, trail_values

UPCOMING = 5

router = APIRouter()


@router.get("/review")
def review(request: Request, trail: Annotated[Trail, Query()]) -> Response:
    trail.reviewing = True

    def render(connection: Connection) -> Response:
        cards, count = doubts(connection, trail.skip, UPCOMING + 1), count_doubts(connection)
        for site_id in filter(None, (trail.site, *(card.site_id for card in cards))):
            if (dossier := read_dossier(connection, site_id)) and dossier.card:
                upcoming = [card for card in cards if card.site_id != site_id][:UPCOMING]
                return page(
                    "review.html", count=count, upcoming=upcoming, **site_values(connection, dossier, trail)
                )
        return page("reviewed.html", count=count, **trail_values(connection, trail))

    return read(request, render)
