"""Visit groups: the captures of one URL under every profile.

A job that wants all profiles passes through the capture stage once for each, so every visit has its own
lease, retries and turn at the host. The group is then judged as one, and its verdict is stored on the capture
that shows what the site is.
"""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, func, select, update

from sitesift.db.bulk import among
from sitesift.db.clauses import AnyRow
from sitesift.db.leases import UNLEASED
from sitesift.db.tables import captures, jobs, sightings, verdicts
from sitesift.db.tallies import Changes, Stage, count
from sitesift.db.transactions import replacing
from sitesift.records import Profile, Verdict

NEXT_PROFILE = {Profile.DESKTOP: Profile.PHONE, Profile.PHONE: Profile.CRAWLER}


def next_visit(profile: Profile, group: int) -> dict[str, object]:
    """The columns of a job that has made this visit. It keeps its place in the queue."""
    onward = {"profile": NEXT_PROFILE[profile], "visit_group": group, "failures": 0, "crashes": 0}
    return {"stage": Stage.CAPTURE, "capture_id": None, **onward, **UNLEASED}


def want_all_profiles(connection: Connection, site_ids: Sequence[int]) -> None:
    """Of the live jobs that these sites have. One that awaits analysis goes back for the other visits."""
    narrow = (among(connection, jobs.c.site_id, site_ids), jobs.c.archive == "", ~jobs.c.all_profiles)
    widen = update(jobs).where(*narrow, ~jobs.c.refresh).values(all_profiles=True)
    changes = Changes()
    for job in connection.execute(widen.returning(*jobs.c["id", "capture_id", "list"])).all():
        if job.capture_id:
            start_group(connection, job.capture_id)
            onward = next_visit(Profile.DESKTOP, job.capture_id)
            connection.execute(update(jobs).where(jobs.c.id == job.id).values(onward))
            changes[job.list, Stage.ANALYSE, ""] -= 1
            changes[job.list, Stage.CAPTURE, ""] += 1
    count(connection, changes)


def known_to_cloak(connection: Connection, site_ids: Sequence[int]) -> Sequence[int]:
    """At any visit, since a later one may have missed it: some sites cloak only once a day."""
    cloaked = select(captures.c.site_id).join(verdicts).where(verdicts.c.cloaked)
    return connection.scalars(cloaked.where(among(connection, captures.c.site_id, site_ids))).all()


def start_group(connection: Connection, capture_id: int) -> None:
    connection.execute(update(captures).where(captures.c.id == capture_id).values(visit_group=capture_id))


def group_of(connection: Connection, capture_id: int) -> dict[Profile, int]:
    """The ids of the captures that go with this one, itself included. Empty if it is in no group."""
    group = select(captures.c.visit_group).where(captures.c.id == capture_id).scalar_subquery()
    members = select(*captures.c["profile", "id"]).where(captures.c.visit_group == group)
    return {Profile(profile): member for profile, member in connection.execute(members.order_by("id"))}


def visits_in(connection: Connection, group: int | None) -> Sequence[AnyRow]:
    """Each capture of a group, with what the model made of it. Empty without a group."""
    facts = captures.c["id", "profile", "scanned_at", "final_url", "chain", "title", "html", "screenshot"]
    rows = (
        select(*facts, func.coalesce(sightings.c.state, captures.c.state).label("state"))
        .add_columns(*sightings.c["label", "confidence", "tampered", "scores"])
        .add_columns(captures.c.status.label("http_status"))
        .select_from(captures.outerjoin(sightings))
        .where(captures.c.visit_group == group)
    )
    return connection.execute(rows.order_by(captures.c.id)).all() if group else []


def store_sightings(
    connection: Connection, group: Mapping[Profile, int], said: Mapping[Profile, Verdict]
) -> None:
    rows = [
        {"capture_id": group[profile], "tampered": bool(verdict.findings)}
        | {name: getattr(verdict, name) for name in ("state", "label", "confidence", "scores")}
        for profile, verdict in said.items()
    ]
    connection.execute(replacing(connection, sightings), rows)
