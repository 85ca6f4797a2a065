"""The list of sites, and the page of one."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from sqlalchemy import Connection

from sitesift.db.browsing import FLAGS, Number, Search, find
from sitesift.db.cards import group_sizes
from sitesift.db.dossier import unscanned_at, visit_again
from sitesift.db.status import read_lists
from sitesift.exports.evidence import evidence_zip
from sitesift.exports.names import owner_of
from sitesift.exports.notices import file_name, notice_for
from sitesift.exports.victims import each_victim
from sitesift.web.database import answering_engine, read, write
from sitesift.web.pages import go_to, page
from sitesift.web.searching import as_stored, host_in
from sitesift.web.showing import Trail, dossier_of, site_values

PAGE_SIZE = 48
UNSCANNED_SHOWN = 5
LISTS_OFFERED = 200

router = APIRouter(prefix="/sites")


class Browsing(Search):
    view: Literal["", "gallery"] = ""
    each: bool = False
    """Every mirror has a row of its own."""


@router.get("")
def sites(request: Request, asked: Annotated[Browsing, Query()]) -> Response:
    def render(connection: Connection) -> Response:
        # Folded, a mirror could stand in for the very site that was searched for.
        folded = not (asked.each or asked.mirrors or asked.q)
        found = find(connection, as_stored(asked), PAGE_SIZE, fold_mirrors=folded)
        host = "" if asked.before else host_in(asked.q.strip())
        lists = sorted(read_lists(connection), key=lambda row: -row.done)
        return page(
            "sites.html",
            asked=asked,
            query=asked.model_dump(exclude={"before"}),
            found=found,
            page_size=PAGE_SIZE,
            flags=FLAGS,
            sizes={} if asked.mirrors else group_sizes(connection, found.cards),
            unscanned=unscanned_at(connection, host, UNSCANNED_SHOWN) if host else [],
            lists=sorted({row.list for row in lists[:LISTS_OFFERED]} | {asked.list} - {""}),
            total=sum(row.done for row in lists),
        )

    return read(request, render)


@router.get("/{site_id}")
def site(request: Request, site_id: Number, trail: Annotated[Trail, Query()]) -> Response:
    dossier = dossier_of(request, site_id)
    return page("site.html", **read(request, lambda connection: site_values(connection, dossier, trail)))


@router.get("/{site_id}/evidence.zip")
def evidence(request: Request, site_id: Number) -> Response:
    if not dossier_of(request, site_id).card:
        raise HTTPException(404, "It has no result yet, so there is no evidence.")
    download = {"Content-Disposition": f'attachment; filename="evidence-{site_id}.zip"'}
    packed = read(request, lambda connection: evidence_zip(connection, site_id))
    return Response(packed, media_type="application/zip", headers=download)


@router.get("/{site_id}/notice.txt")
def notice(request: Request, site_id: Number) -> Response:
    card = dossier_of(request, site_id).card
    victim = card and next(each_victim(answering_engine(request), owner_of(card.final_url)), None)
    if not victim:
        raise HTTPException(404, "This site is not known to be hacked, so there is no notice.")
    download = {"Content-Disposition": f'attachment; filename="{file_name(victim)}"'}
    return Response(notice_for(victim), media_type="text/plain", headers=download)


@router.post("/{site_id}/rescan")
def rescan(request: Request, site_id: Number, all_profiles: bool = False) -> Response:
    dossier = dossier_of(request, site_id)
    if not dossier.site.url.startswith("http"):
        raise HTTPException(400, "A saved page has no address to visit: scan its file again.")
    write(request, lambda connection: visit_again(connection, dossier, all_profiles=all_profiles))
    return go_to(f"/sites/{site_id}")
