"""Stores captures, with their HTML, text and screenshot once per content hash, and loads them again."""

import hashlib
import zlib
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select, update

from sitesift.db.leases import UNLEASED, held
from sitesift.db.storable import clean, to_json
from sitesift.db.tables import UNPROVEN, blobs, captures, jobs, models, verdicts
from sitesift.db.tallies import Changes, Stage, count
from sitesift.db.transactions import clock, lock, upsert
from sitesift.db.verdicts import finish
from sitesift.db.visits import NEXT_PROFILE, group_of, next_visit, start_group
from sitesift.errors import SitesiftError
from sitesift.records import Capture, Document, Hop, Job, OcrLine, Profile, State, Verdict

DOCUMENT = TypeAdapter(Document)
LINES = TypeAdapter(tuple[OcrLine, ...] | None)
# A page with more characters is no parking page or bot check, so its HTML is not searched for their scripts.
MAX_NOTICE_TEXT = 3000


class PurgedMeanwhile(SitesiftError):
    pass


def store_capture(connection: Connection, job: Job, capture: Capture, route: str) -> bool:
    """Passes the job on to its next visit or to analysis, or ends it. False if the lease was lost."""
    contents = {}
    if capture.screenshot or capture.state is State.OK:
        contents = {
            "document": to_json(asdict(capture.document)).encode(),
            "html": clean(capture.html).encode(),
            "screenshot": capture.screenshot,
        }
    hashes = {name: hashlib.sha256(content).digest() for name, content in contents.items()}
    packed = [  # A JPEG is compressed already.
        {"sha256": hashes[name], "deflated": zlib.compress(content, 0 if name == "screenshot" else 3)}
        for name, content in contents.items()
    ]

    lock(connection, "blobs", shared=True)  # Or a purge could delete one that is about to be shared.
    row = connection.execute(select(jobs).where(held(job)).with_for_update()).first()
    if row is None:
        return False
    if packed:
        connection.execute(upsert(connection, blobs).on_conflict_do_nothing(), packed)
    now = clock(connection)
    values = {
        "site_id": row.site_id,
        "archive": job.archive,
        "bare": job.bare,
        "list": row.list,
        "route": UNPROVEN if capture.unproven else route,
        "scanned_at": datetime.fromtimestamp(now, UTC),
        "final_url": capture.final_url,
        "state": capture.state,
        "notes": capture.notes,
        "status": capture.status,
        "ip": capture.ip,
        "chain": [asdict(hop) for hop in capture.chain],
        "certificate_error": capture.certificate_error,
        "dead_end": capture.dead_end,
        "passing": capture.passing or capture.unproven,
        "title": capture.document.title,
        "profile": job.profile,
        "visit_group": row.visit_group,
    }
    capture_id = connection.execute(insert(captures).returning(captures.c.id), values | hashes).scalar_one()
    group = row.visit_group or capture_id
    if row.all_profiles and not row.visit_group:
        start_group(connection, group)
    # A host that cannot be reached has not learnt who is calling, so it would treat the others alike.
    is_compared = row.all_profiles and bool(row.visit_group or capture.chain or packed)
    if is_compared and job.profile in NEXT_PROFILE:
        connection.execute(update(jobs).where(held(job)).values(next_visit(job.profile, group)))
        return True
    changes = Changes({(row.list, row.stage, ""): -1, (row.list, Stage.ANALYSE, ""): 1})
    moved = update(jobs).where(held(job)).values(stage=Stage.ANALYSE, capture_id=group, due_at=now, crashes=0)
    if packed or is_compared:
        connection.execute(moved.values(UNLEASED))
        count(connection, changes)
    else:
        connection.execute(moved)
        verdict = Verdict(capture.state, capture.notes, cloaked=False if row.all_profiles else None)
        finish(connection, [(job, verdict)], changes)
    return True


def load_visits(connection: Connection, job: Job) -> dict[Profile, Capture]:
    """What analysis needs, which is the HTML of short pages alone. Empty if the lease was lost."""
    if capture_id := connection.scalar(select(jobs.c.capture_id).where(held(job))):
        group = group_of(connection, capture_id) or {Profile.DESKTOP: capture_id}
        with suppress(PurgedMeanwhile):  # Its job went with it.
            return {profile: _for_analysis(connection, member) for profile, member in group.items()}
    return {}


def _for_analysis(connection: Connection, capture_id: int) -> Capture:
    capture = read_capture(connection, capture_id)
    if len(capture.document.visible_text) > MAX_NOTICE_TEXT:
        return capture
    html = connection.scalar(select(captures.c.html).filter_by(id=capture_id))
    return replace(capture, html=load_blob(connection, html).decode()) if html else capture


def latest_capture(connection: Connection, site_id: int | None, archive: str) -> int | None:
    """Of those in the state `ok`."""
    found = select(captures.c.id).filter_by(site_id=site_id, archive=archive, state=State.OK, purged=False)
    found = found.filter_by(profile=Profile.DESKTOP)
    latest: int | None = connection.scalar(found.order_by(captures.c.id.desc()).limit(1))
    return latest


def read_capture(connection: Connection, capture_id: int, *, screenshot: bool = True) -> Capture:
    """With all that OCR has read in it so far."""
    picture_lines = (
        select(verdicts.c.ocr)
        .join(models)
        .where(verdicts.c.capture_id == capture_id, ~models.c.reads_whole_screen)
        .order_by(verdicts.c.id)
        .limit(1)
        .scalar_subquery()
    )
    row = connection.execute(
        select(captures, picture_lines.label("picture_lines")).where(captures.c.id == capture_id)
    ).one()
    has_page = row.document is not None or row.purged
    return Capture(
        final_url=row.final_url,
        state=State(row.state),
        notes=tuple(row.notes),
        status=row.status,
        ip=row.ip,
        chain=tuple(Hop(**hop) for hop in row.chain),
        certificate_error=row.certificate_error,
        dead_end=State(row.dead_end) if row.dead_end else None,
        document=load_document(connection, row.document) if has_page else Document(),
        screenshot=load_blob(connection, row.screenshot) if screenshot and has_page else b"",
        passing=row.passing,
        picture_lines=LINES.validate_python(row.picture_lines),
        screen_lines=LINES.validate_python(row.screen_lines),
    )


def load_document(connection: Connection, sha256: bytes) -> Document:
    return DOCUMENT.validate_json(load_blob(connection, sha256))


def load_blob(connection: Connection, sha256: bytes) -> bytes:
    deflated = connection.scalar(select(blobs.c.deflated).where(blobs.c.sha256 == sha256))
    if deflated is None:
        raise PurgedMeanwhile("a page was purged while it was in use")
    return zlib.decompress(deflated)
