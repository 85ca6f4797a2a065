"""Ends jobs with their verdicts."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, text, update

from sitesift.db.leases import held
from sitesift.db.tables import captures, jobs, models, sites, verdicts
from sitesift.db.tallies import Changes, Stage, count
from sitesift.db.transactions import clock, upsert
from sitesift.records import Job, Verdict


def finish(
    connection: Connection, results: Sequence[tuple[Job, Verdict]], changes: Changes | None = None
) -> int:
    """Returns how many were stored: a job whose lease was lost is another worker's to finish."""
    changes = Changes() if changes is None else changes
    now = datetime.fromtimestamp(clock(connection), UTC)
    stored = 0
    for job, verdict in sorted(results, key=lambda result: result[0].url):
        row = connection.execute(delete(jobs).where(held(job)).returning(jobs)).first()
        if row is None:
            continue
        changes[row.list, Stage.ANALYSE, ""] -= 1
        is_current = _make_way(connection, row, changes)
        if is_current:
            changes[row.list, Stage.DONE, verdict.label or verdict.state] += 1
        place = {
            "site_id": row.site_id,
            "capture_id": row.capture_id,
            "is_current": is_current,
            "judged_at": now,
        }
        fields = {name: value for name, value in asdict(verdict).items() if name in verdicts.c}
        connection.execute(insert(verdicts), place | fields | {"tampered": bool(verdict.findings)})
        stored += 1
    count(connection, changes)
    return stored


def _make_way(connection: Connection, job: Row[*tuple[Any, ...]], changes: Changes) -> bool:
    """Retires the site's current verdict, unless it is from a live visit and the new one from an archive."""
    connection.execute(select(sites.c.id).where(sites.c.id == job.site_id).with_for_update(key_share=True))
    current = connection.execute(
        select(*verdicts.c["id", "state", "label"], *captures.c["list", "archive"])
        .select_from(verdicts.join(captures))
        # Written as in the index, since SQLite would not match `is_current = 1` to it.
        .where(verdicts.c.site_id == job.site_id, text("is_current"))
    ).first()
    if current is None:
        return True
    if job.archive and not current.archive:
        return False
    connection.execute(update(verdicts).where(verdicts.c.id == current.id).values(is_current=False))
    changes[current.list, Stage.DONE, current.label or current.state] -= 1
    return True


def register_model(connection: Connection, version: str, recipe: str) -> None:
    added_at = datetime.fromtimestamp(clock(connection), UTC)
    values = {"version": version, "recipe": recipe, "added_at": added_at}
    connection.execute(upsert(connection, models).on_conflict_do_nothing(), values)
