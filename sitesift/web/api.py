"""The JSON API, and its page of documentation."""

from dataclasses import asdict, replace
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import Field

from sitesift.crawler.lists.lines import read_line, skipped
from sitesift.crawler.sources import Source
from sitesift.db.browsing import Number, Search, find
from sitesift.db.enqueue import Order
from sitesift.db.overview import Overview, read_overview
from sitesift.records import Origin
from sitesift.web import complaints, images, shapes
from sitesift.web.database import answering_engine, read
from sitesift.web.pages import Json, origin_of, page
from sitesift.web.searching import as_stored
from sitesift.web.showing import dossier_of
from sitesift.web.submissions import submit
from sitesift.workers.labelling import Labeller, site_named, wish_for

router = APIRouter(
    prefix="/api",
    default_response_class=Json,
    # Only for the specification: the guard does the checking.
    dependencies=[
        Depends(HTTPBearer(auto_error=False, description="The console's password, if it has one."))
    ],
    responses={"4XX": {"model": shapes.Fault}, 503: {"model": shapes.Fault}},
    generate_unique_id_function=lambda route: route.name,
)


class Page(Search):
    limit: int = Field(100, ge=1, le=1000, description="The most sites to give.")


@router.post("/queue")
def queue(request: Request, asked: shapes.ToQueue) -> list[shapes.Queued]:
    """Queues URLs, and gives the outcome of each."""
    entries = (
        entry
        for line, text in enumerate(asked.urls, 1)
        for entry in (read_line(line, text.strip()) if text.strip() else [skipped(line, text, "it is empty")])
    )
    order = Order(
        asked.list,
        timedelta(asked.max_age_days),
        asked.priority,
        dry_run=asked.dry_run,
        all_profiles=asked.profiles == "all",
        discover=asked.discover,
        budget=asked.discover_budget,
    )
    receipts = submit(request, [Source(asked.list, entries)], order).receipts
    return [shapes.Queued(**asdict(each.entry), site_id=each.site_id) for each in receipts]


@router.get("/lookup")
def lookup(
    request: Request, url: Annotated[str, Query(description="As a list would give it.")]
) -> shapes.Known:
    """Gives what is known of one URL, or 404."""
    wish = wish_for(url, None)
    if wish.outcome:
        raise HTTPException(400, wish.reason)
    site_id = read(request, lambda connection: site_named(connection, wish))
    if site_id is None:
        raise HTTPException(404, "This URL has never been queued.")
    return site(request, site_id)


@router.get("/sites")
def sites(request: Request, asked: Annotated[Page, Query()]) -> shapes.Sites:
    """Searches the sites that have a verdict, newest first."""
    found = read(request, lambda connection: find(connection, as_stored(asked), asked.limit))
    return shapes.Sites(sites=list(map(shapes.Site.of, found.cards)), next=found.next)


@router.get("/sites/{site_id}")
def site(request: Request, site_id: Number) -> shapes.Known:
    """Gives what is known of one site."""
    dossier = dossier_of(request, site_id)
    result = shapes.Site.of(dossier.card) if dossier.card else None
    return shapes.Known(site_id=site_id, url=dossier.site.url, queued=bool(dossier.stage), result=result)


@router.post("/labels")
def labels(
    request: Request, asked: Annotated[list[shapes.ToLabel], Body(max_length=shapes.MAX_LABELS)]
) -> list[shapes.Labelled]:
    """Gives or takes back a person's labels. A URL that was never scanned is queued."""
    wishes = [replace(wish_for(each.url, each.label), line=line) for line, each in enumerate(asked, 1)]
    done = Labeller(answering_engine(request), Origin.PERSON, "api").grant(wishes)
    return [shapes.Labelled.model_validate(asdict(wish) | {"url": wish.url or None}) for wish in done]


@router.get("/status")
def status(request: Request) -> Overview:
    """Gives the queue, the workers and the totals, as `sitesift status --full` does."""
    return read(request, read_overview)


@router.get("", include_in_schema=False)
def documentation(request: Request) -> Response:
    return page("api.html", spec=request.app.openapi(), origin=origin_of(request))


router.include_router(complaints.router)
router.include_router(images.router)
