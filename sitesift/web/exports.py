"""Exports at stable URLs. A blocklist is written to a temporary file, and served until the data changes."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import batched
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from sitesift.db.results import stamp
from sitesift.exports.editions import Edition
from sitesift.exports.export import NOT_BLOCKABLE, Export
from sitesift.exports.formats import FORMATS, Format
from sitesift.records import Label
from sitesift.web.database import read
from sitesift.workers.following import follow_export

LINES_A_CHUNK = 200

router = APIRouter()


@dataclass
class Shelf:
    editions: dict[tuple[str, frozenset[Label]], Edition] = field(default_factory=dict)
    last_report: list[str] = field(default_factory=list)
    """What the last blocklist held, and what it left out."""
    writing: threading.Lock = field(default_factory=threading.Lock)
    """One list is made at a time, so that the pages keep their share of the connections."""


@router.api_route("/exports/{name}", methods=["GET", "HEAD"], response_class=Response)
def download(request: Request, name: str, label: Annotated[Sequence[Label], Query()] = ()) -> Response:
    """A blocklist or the results, as `sitesift export` writes them."""
    if name not in FORMATS:
        raise HTTPException(404, f"The formats are {', '.join(FORMATS)}.")
    form, headers = FORMATS[name], {}
    if not form.is_blocklist:  # Too large to keep, and their first rows are ready at once.
        etag = sha256(read(request, stamp).encode()).hexdigest()
        chunks = _joined(form.write(Export(request.app.state.engine, label)))
    elif Label.NORMAL in label:
        raise HTTPException(400, NOT_BLOCKABLE)
    else:
        edition = _edition(request, form, frozenset(label))
        etag, chunks, headers["Content-Length"] = edition.digest, edition.chunks(), str(edition.size)
    caching = {"ETag": f'W/"{etag[:32]}"', "Cache-Control": "private, no-cache"}
    if f'"{etag[:32]}"' in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=caching)
    headers["Content-Disposition"] = f'attachment; filename="sitesift-{name}.{form.suffix}"'
    body = chunks if request.method == "GET" else ()
    return StreamingResponse(body, headers=headers | caching, media_type=form.media_type)


def _joined(lines: Iterable[str]) -> Iterator[bytes]:
    return ("".join(some).encode() for some in batched(lines, LINES_A_CHUNK, strict=False))


def _edition(request: Request, form: Format, labels: frozenset[Label]) -> Edition:
    engine = request.app.state.engine
    shelf: Shelf = request.app.state.shelf
    key, asked_at = (form.name, labels), read(request, stamp)
    edition = shelf.editions.get(key)
    if not (edition and edition.stamp == asked_at):
        with shelf.writing:
            edition, now = shelf.editions.get(key), read(request, stamp)
            # Another request may have made it meanwhile.
            if not (edition and edition.stamp in (asked_at, now)):
                edition = Edition(form, export := Export(engine, labels), now)
                follow_export(export)
                shelf.editions = {k: e for k, e in shelf.editions.items() if e.stamp == now} | {key: edition}
    shelf.last_report = edition.report
    return edition
