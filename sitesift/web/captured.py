"""What a visit brought back: the screenshot as a picture, and the HTML as a text file."""

from fastapi import APIRouter, HTTPException, Request, Response

from sitesift.db.browsing import Number
from sitesift.db.captures import load_blob
from sitesift.db.clauses import AnyRow
from sitesift.db.dossier import contents_of
from sitesift.web.database import read
from sitesift.web.screenshots import may_be_adult, rendered

router = APIRouter(prefix="/captures/{capture_id}")


@router.get("/screenshot.jpg")
def screenshot(request: Request, capture_id: Number, small: bool = False, reveal: bool = False) -> Response:
    verdict, content = _stored(request, capture_id, "screenshot")
    try:
        picture = rendered(content, small=small, blurred=may_be_adult(verdict) and not reveal)
    except OSError:
        raise HTTPException(404, "This screenshot cannot be decoded.") from None
    return Response(picture, media_type="image/jpeg")


@router.get("/html.txt")
def html(request: Request, capture_id: Number) -> Response:
    download = {"Content-Disposition": f'attachment; filename="capture-{capture_id}-html.txt"'}
    return Response(_stored(request, capture_id, "html")[1], media_type="text/plain", headers=download)


def _stored(request: Request, capture_id: int, part: str) -> tuple[AnyRow, bytes]:
    verdict = read(request, lambda connection: contents_of(connection, capture_id))
    if verdict is None or not (digest := getattr(verdict, part)):
        raise HTTPException(404, "It was not captured, or has been purged.")
    return verdict, read(request, lambda connection: load_blob(connection, digest))
