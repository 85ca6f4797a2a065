"""Errors, as a page for a person and as JSON for a program."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from sitesift.db.transactions import cause_of
from sitesift.errors import SitesiftError
from sitesift.web.pages import Json, page
from sitesift.web.submissions import MAX_BYTES


def _fault(request: Request, status: int, cause: str) -> Response:
    if request.scope["path"].startswith("/api/"):
        return Json({"detail": cause}, status)
    title = HTTPStatus(status).phrase.capitalize()
    return page(
        "error.html", status, title=title, cause=cause, live=status == 503 and request.method == "GET"
    )


def refuse_if_too_large(request: Request) -> Response | None:
    if int(request.headers.get("Content-Length", 0)) <= MAX_BYTES:
        return None
    return _fault(request, 413, f"The limit is {MAX_BYTES >> 20} MB for a request.")


async def _refused(request: Request, error: HTTPException) -> Response:
    response = _fault(request, error.status_code, error.detail.replace("Not Found", "There is no such page."))
    response.headers.update(error.headers or {})
    return response


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    causes = (f"{'.'.join(map(str, fault['loc'][:3]))}: {fault['msg']}" for fault in error.errors()[:5])
    return _fault(request, 422, "; ".join(causes))


async def _unavailable(request: Request, error: Exception) -> Response:
    return _fault(request, 503, cause_of(error))


HANDLERS: dict[int | type[Exception], Callable[[Request, Any], Coroutine[Any, Any, Response]]] = {
    HTTPException: _refused,
    RequestValidationError: _invalid,
    SitesiftError: _unavailable,
    OperationalError: _unavailable,
}
