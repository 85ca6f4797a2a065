"""The page of lists to download, and of the names that are never on them."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from sitesift.db.allowed import add_allowed, allowed_rows, remove_allowed
from sitesift.errors import SitesiftError
from sitesift.exports.allowing import name_to_allow
from sitesift.exports.formats import FORMATS
from sitesift.exports.rules import FLAGGED
from sitesift.records import Label
from sitesift.web import exports
from sitesift.web.database import read, write
from sitesift.web.pages import go_to, page

PAGE_SIZE = 50

router = APIRouter()


@router.get("/exports")
def downloads(request: Request, label: Annotated[list[Label] | None, Query()] = None, after: str = "") -> Response:
    return _page(request, [each for each in FLAGGED if each in (label or ())], after)


def _page(request: Request, labels: list[Label], after: str = "", **refused: str) -> Response:
    settings = request.app.state.settings
    allowed = read(request, lambda connection: allowed_rows(connection, after, PAGE_SIZE + 1))
    links = {name: exports.link(settings, name, labels) for name in FORMATS}
    return page(
        "exports.html",
        400 if refused else 200,
        formats=FORMATS.values(),
        links=links,
        flagged=FLAGGED,
        labels=labels,
        needs_token=bool(settings.console_password and not settings.export_token),
        report=exports.last_report(request),
        allowed=allowed[:PAGE_SIZE],
        after=after,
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
    return go_to("/exports")


@router.post("/allowed/remove")
def disallow(request: Request, name: Annotated[str, Form()]) -> Response:
    write(request, lambda connection: remove_allowed(connection, name))
    return go_to("/exports")
