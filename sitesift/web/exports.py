"""Exports at stable URLs. Each is written to a temporary file, and served from there until the data changes."""

import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import IO, Annotated, Any

from cachetools import LRUCache
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from sitesift.db.results import stamp
from sitesift.db.transactions import cause_of
from sitesift.errors import SitesiftError
from sitesift.exports.export import Export
from sitesift.exports.formats import FORMATS, Format
from sitesift.records import Label
from sitesift.web.database import read

KEPT = 12
CHUNK_BYTES = 2**16

router = APIRouter()


@dataclass(frozen=True)
class _Edition:
    stamp: Any
    file: IO[bytes]
    """It has no name, so it goes when its last reader does."""
    etag: str
    report: list[str]

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, self.file.tell(), CHUNK_BYTES):
            yield os.pread(self.file.fileno(), CHUNK_BYTES, start)

    def __del__(self) -> None:
        self.file.close()


@dataclass
class _Shelf:
    editions: LRUCache[Any, _Edition] = field(default_factory=lambda: LRUCache(KEPT))
    last_report: list[str] = field(default_factory=list)
    in_use: threading.Lock = field(default_factory=threading.Lock)
    writing: threading.Lock = field(default_factory=threading.Lock)
    """One export is made at a time, so that the pages keep their share of the connections."""


_shelves = defaultdict[Engine, _Shelf](_Shelf)


def last_report(request: Request) -> list[str]:
    """What the last blocklist held, and what it left out."""
    return _shelves[request.app.state.engine].last_report


@router.get("/exports/{name}", response_class=Response)
@router.head("/exports/{name}", include_in_schema=False)
def download(request: Request, name: str, label: Annotated[Sequence[Label], Query()] = ()) -> Response:
    """A blocklist or the results, as `sitesift export` writes them."""
    if name not in FORMATS:
        raise HTTPException(404, f"The formats are {', '.join(FORMATS)}.")
    form = FORMATS[name]
    edition = _edition(request, form, frozenset(label))
    headers = {"ETag": f'W/"{edition.etag}"', "Cache-Control": "private, no-cache"}
    if f'"{edition.etag}"' in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    headers["Content-Disposition"] = f'attachment; filename="sitesift-{name}.{form.suffix}"'
    headers["Content-Length"] = str(edition.file.tell())
    return StreamingResponse(edition.chunks() if request.method == "GET" else (), 200, headers, form.media_type)


def _edition(request: Request, form: Format, labels: frozenset[Label]) -> _Edition:
    engine = request.app.state.engine
    shelf, key, asked_at = _shelves[engine], (form.name, labels), read(request, stamp)
    with shelf.in_use:
        before = shelf.editions.get(key)
    if before and before.stamp == asked_at:
        return before
    with shelf.writing:
        with shelf.in_use:
            edition = shelf.editions.get(key)
        # One that another request made meanwhile will do, if it was begun after this one came.
        if not (edition and edition.stamp in (asked_at, now := read(request, stamp))):
            edition = _write(Export(engine, labels), form, now)
        with shelf.in_use:
            shelf.editions[key] = edition
    if form.is_blocklist:
        shelf.last_report = edition.report
    return edition
