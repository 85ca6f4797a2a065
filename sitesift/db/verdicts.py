"""Ends jobs with their verdicts."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from sitesift.db.clauses import CURRENT_VERDICT, AnyRow
from sitesift.db.dismissing import dismissed_under
from sitesift.db.labels import current_labels, lock_sites
from sitesift.db.leases import held
from sitesift.db.overruling import overrule
from sitesift.db.tables import captures, jobs, verdicts
from sitesift.db.tallies import Changes, Stage, count
from sitesift.db.transactions import moment
from sitesift.db.visits import group_of, store_sightings
from sitesift.records import Job, OcrLine, State, Verdict


def finish(
    connection: Connection, results: Sequence[tuple[Job, Verdict]], changes: Changes | None = None
) -> int:
    """Returns how many were stored: a job whose lease was lost is another worker's to finish."""
    changes = Changes() if changes is None else changes
    now = moment(connection)
    stored = 0
    for job, verdict in sorted(results, key=lambda result: result[0].url):
        row = connection.execute(delete(jobs).where(held(job)).returning(jobs)).first()
        if row is not None:
            changes[row.list, Stage.ANALYSE, ""] -= 1
            stored += _store(connection, row, verdict, now, changes)
    count(connection, changes)
    return stored


def _store(connection: Connection, job: AnyRow, verdict: Verdict, now: datetime, changes: Changes) -> bool:
    lock_sites(connection, [job.site_id])
    current = connection.execute(
        select(*verdicts.c["id", "capture_id", "state", "label"], *captures.c["list", "archive"])
        .select_from(verdicts.join(captures))
        .where(verdicts.c.site_id == job.site_id, CURRENT_VERDICT)
    ).first()
    # A refresh that failed, or that a newer page has overtaken, leaves things as they are.
    if job.refresh and current and (current.capture_id != job.capture_id or verdict.state is State.CRASHED):
        return False
    fields: dict[str, Any] = asdict(verdict) | {"tampered": bool(verdict.findings)}
    del fields["visits"], fields["profile"]
    capture_id = job.capture_id
    if verdict.visits:
        group = group_of(connection, capture_id)
        store_sightings(connection, group, verdict.visits)
        capture_id = group[verdict.profile]
    if fields.pop("screen_lines") is not None:
        store_screen_lines(connection, capture_id, verdict.screen_lines or ())
    if given := current_labels(connection, [job.site_id]).get(job.site_id):
        fields |= overrule(fields, given.label, given.origin, dismissed_under(connection, given))
    # A page from an archive does not retire the verdict of a live visit.
    is_current = not (current and job.archive and not current.archive)
    if is_current:
        changes[job.list, Stage.DONE, fields["label"] or verdict.state] += 1
    if is_current and current:
        connection.execute(update(verdicts).where(verdicts.c.id == current.id).values(is_current=False))
        changes[current.list, Stage.DONE, current.label or current.state] -= 1
    place = {"site_id": job.site_id, "capture_id": capture_id, "is_current": is_current, "judged_at": now}
    connection.execute(insert(verdicts), place | fields)
    return True


def store_screen_lines(connection: Connection, capture_id: int, lines: Sequence[OcrLine]) -> None:
    unread = update(captures).where(captures.c.id == capture_id, captures.c.screen_lines.is_(None))
    connection.execute(unread.values(screen_lines=[asdict(line) for line in lines]))
