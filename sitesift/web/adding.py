"""Adding sites: the form, and what became of each line."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from io import BytesIO
from itertools import groupby
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from sitesift.crawler.lists.reader import read_list
from sitesift.crawler.sources import Source
from sitesift.db.cards import cards_by_site
from sitesift.db.dossier import waiting_among
from sitesift.db.enqueue import Order
from sitesift.db.overview import read_overview
from sitesift.records import MAX_AGE_DAYS, Outcome
from sitesift.rows import csv_lines
from sitesift.web.database import read
from sitesift.web.pages import go_to, page
from sitesift.web.submissions import MAX_BYTES, MAX_LINES, Submission, submit

PAGE_SIZE = 100
AHEAD = 50
COLUMNS = ("line", "input", "outcome", "url", "reason")

router = APIRouter(prefix="/add")


class Filled(BaseModel):
    text: str = ""
    file: UploadFile | None = None
    name: str = Field(default="", max_length=200)
    ahead: bool = False
    again: bool = False
    all_profiles: bool = False
    discover: bool = False
    dry_run: bool = False


@router.get("")
def form() -> Response:
    return _form(Filled())


def _form(filled: Filled, fault: str = "", status: int = 200) -> Response:
    return page(
        "add.html", status, filled=filled, fault=fault, max_lines=MAX_LINES, max_megabytes=MAX_BYTES >> 20
    )


@router.post("")
def add(request: Request, filled: Annotated[Filled, Form()]) -> Response:
    name, sources = f"pasted {datetime.now(UTC):%Y-%m-%d %H:%M}", []
    if filled.text.strip():
        # The byte-order mark spares the reader a guess at the encoding.
        pasted = BytesIO(filled.text.encode("utf-8-sig", errors="replace"))
        sources.append(Source("the pasted text", read_list(pasted, "the pasted text")))
    if filled.file and filled.file.filename:
        name = filled.file.filename[:200]
        sources.append(Source(name, read_list(filled.file.file, name)))
    max_age = timedelta(0 if filled.again else MAX_AGE_DAYS)
    order = Order(
        filled.name.strip() or name,
        max_age,
        AHEAD * filled.ahead,
        dry_run=filled.dry_run,
        all_profiles=filled.all_profiles,
        discover=int(filled.discover),
    )
    try:
        submission = submit(request, sources, order)
    except HTTPException as error:
        return _form(filled, error.detail, error.status_code)
    if not submission.receipts:
        return _form(
            filled, "There is nothing to add: paste some addresses, or choose a file that has some.", 400
        )
    return _show(request, submission)


@router.post("/{key}")
def add_checked(request: Request, key: str) -> Response:
    checked: Submission = request.app.state.submissions[key]
    by_source = groupby(checked.receipts, lambda receipt: receipt.source)
    sources = [Source(name, [receipt.entry for receipt in receipts]) for name, receipts in by_source]
    return _show(request, submit(request, sources, replace(checked.order, dry_run=False)))


def _show(request: Request, submission: Submission) -> Response:
    return go_to(f"/add/{request.app.state.submissions.keep(submission)}")


@router.get("/{key}")
def outcomes(
    request: Request, key: str, outcome: Outcome | Literal[""] = "", start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    submission: Submission = request.app.state.submissions[key]
    chosen = [receipt for receipt in submission.receipts if outcome in ("", receipt.entry.outcome)]
    shown = chosen[start : start + PAGE_SIZE]
    site_ids = [receipt.site_id for receipt in shown if receipt.site_id]
    counts = Counter(receipt.entry.outcome for receipt in submission.receipts)

    def render(connection: Connection) -> Response:
        now = read_overview(connection)
        return page(
            "added.html",
            here=f"/add/{key}",
            order=submission.order,
            counts={name: counts[name] for name in Outcome},
            outcome=outcome,
            start=start,
            step=PAGE_SIZE,
            total=len(chosen),
            receipts=shown,
            waiting=waiting_among(connection, site_ids),
            cards=cards_by_site(connection, site_ids),
            progress=next((row for row in now.lists if row.list == submission.order.list), None),
            now=now,
            workers_stopped=request.app.state.workers_stopped,
        )

    return read(request, render)


@router.get("/{key}/outcomes.csv")
def outcomes_file(request: Request, key: str) -> Response:
    receipts = request.app.state.submissions[key].receipts
    rows = ([*(getattr(each.entry, name) for name in COLUMNS), each.source] for each in receipts)
    lines = csv_lines((*COLUMNS, "source"), rows)
    return Response("".join(lines), media_type="text/csv", headers={"Content-Disposition": "attachment"})
