"""The dashboard."""

from fastapi import APIRouter, Request, Response

from sitesift.db.overview import read_overview
from sitesift.web.database import read
from sitesift.web.pages import page

LISTS_SHOWN = 25

router = APIRouter()


@router.get("/")
def dashboard(request: Request) -> Response:
    now = read(request, read_overview)
    return page("dashboard.html", now=now, lists=now.busiest_lists(LISTS_SHOWN))
