"""The forms that give a label or dismiss findings, and undo that."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from sqlalchemy import Connection

from sitesift.db import dismissing, undoing
from sitesift.db.browsing import Number
from sitesift.records import Label
from sitesift.web.database import answering_engine, write
from sitesift.web.pages import go_to
from sitesift.web.showing import Trail, dossier_of
from sitesift.workers.reviewing import answer

router = APIRouter(prefix="/sites/{site_id}")


@router.post("/label")
def give_label(
    request: Request,
    site_id: Number,
    trail: Annotated[Trail, Query()],
    label: Annotated[Label | Literal["none"], Form()],
    whole_group: Annotated[bool, Form()] = False,
) -> Response:
    dossier = dossier_of(request, site_id)
    given = None if label == "none" else Label(label)
    done = answer(answering_engine(request), dossier, given, whole_group=whole_group)
    acts = [*trail.undo, done.act] if done.act else trail.undo
    return _back(site_id, trail, undo=acts, spared=done.spared, more=done.more)


@router.post("/dismiss")
def dismiss(request: Request, site_id: Number, trail: Annotated[Trail, Query()]) -> Response:
    def store(connection: Connection) -> str | None:
        return undoing.last_act(connection, [site_id]) if dismissing.dismiss(connection, site_id) else None

    act = write(request, store)
    return _back(site_id, trail, undo=[*trail.undo, act] if act else trail.undo)


@router.post("/undo")
def undo(request: Request, site_id: Number, trail: Annotated[Trail, Query()]) -> Response:
    if not trail.undo:
        return _back(site_id, trail)
    *earlier, act = trail.undo
    kept = write(request, lambda connection: undoing.undo(connection, act))
    return _back(site_id, trail, undo=earlier, kept=kept, site=trail.reviewing and site_id)


def _back(site_id: int, trail: Trail, **changes: Any) -> Response:
    return go_to("/review" if trail.reviewing else f"/sites/{site_id}", **trail.onward(**changes))
