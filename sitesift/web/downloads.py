"""The page of lists to download, and of the names that are never on them."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from sitesift.db.allowed import add_allowed, allowed_among, allowed_rows, remove_allowed
from sitesift.db.storable import clean
from sitesift.errors import SitesiftError
from sitesift.exports.allowing import name_to_allow
from sitesift.exports.formats import FORMATS
from sitesift.records import FLAGGED, Label
from sitesift.web.database import read, write
from sitesift.web.pages import go_to, link, origin_of, page

PAGE_SIZE = 50

router = APIRouter()


@router.get("/exports")
def downloads(
    request: Request, label: Annotated[Sequence[Label], Query()] = (), after: str = "", added: str = ""
) -> Response:
    return _page(request, [each for each in FLAGGED if each in label], after, added)


def _page(
    request: Request, labels: list[Label], after: str = "", added: str = "", **refused: str
) -> Response:
    settings = request.app.state.settings
    allowed = read(request, lambda connection: allowed_rows(connection, clean(after), PAGE_SIZE + 1))
    return page(
        "exports.html",
        400 if refused else 200,
        formats=FORMATS.values(),
        links={name: link(f"/exports/{name}", label=labels) for name in FORMATS},
        origin=origin_of(request),
        flagged=FLAGGED,
        labels=labels,
        has_token=bool(settings.export_token),
        needs_token=bool(settings.console_password and not settings.export_token),
        report=request.app.state.shelf.last_report,
        allowed=allowed[:PAGE_SIZE],
        after=after,
        added=read(request, lambda connection: allowed_among(connection, [clean(added)])),
        has_more=len(allowed) > PAGE_SIZE,
        refused=refused,
    )


@router.post("/allowed")
def allow(
    request: Request, name: Annotated[str, Form()] = "", note: Annotated[str, Form(max_length=500)] = ""
) -> Response:
    try:
        allowed = name_to_allow(name)
    except SitesiftError as error:
        return _page(request, [], name=name, note=note, cause=str(error))
    write(request, lambda connection: add_allowed(connection, allowed, note.strip()))
    return go_to("/exports", added=allowed)


@router.post("/allowed/remove")
def disallow(request: Request, name: Annotated[str, Form()]) -> Response:
    write(request, lambda connection: remove_allowed(connection, name))
    return go_to("/exports")
