"""The dashboard."""

from fastapi import APIRouter, Request, Response

from sitesift.db.activity import active_model, verdicts_by_minute
from sitesift.db.overview import read_overview
from sitesift.db.review import count_doubts
from sitesift.web.database import read
from sitesift.web.pages import page

LISTS_SHOWN = 25

router = APIRouter()


@router.get("/")
def dashboard(request: Request) -> Response:
    now = read(request, read_overview)
    return page(
        "dashboard.html",
        now=now,
        lists=now.busiest_lists(LISTS_SHOWN),
        by_minute=read(request, verdicts_by_minute),
        model=read(request, active_model),
        doubtful=read(request, count_doubts),
        workers_stopped=request.app.state.workers_stopped,
    )
