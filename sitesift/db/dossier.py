"""All that is known of one site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from sitesift.db.cards import Card, cards_by_site, group_sizes
from sitesift.db.clauses import AnyRow
from sitesift.db.enqueue import Order, enqueue
from sitesift.db.labels import current_labels
from sitesift.db.overruling import model_said
from sitesift.db.sites import Wanted
from sitesift.db.tables import captures, jobs, labels, sightings, sites, verdicts
from sitesift.db.visits import group_of
from sitesift.records import HIGHEST_PRIORITY

HISTORY = 20


class Event(NamedTuple):
    at: datetime
    result: str | None
    """A label or a state. None takes a label back."""
    by: str


@dataclass(frozen=True)
class Dossier:
    site: AnyRow
    card: Card | None
    """None until it has a verdict, as is `visit`."""
    visit: AnyRow | None
    group_size: int
    """Its mirrors and itself."""
    stage: str | None
    """Of its job, if it has one."""
    given: AnyRow | None
    """Its real label."""
    history: Sequence[Event]


def read_dossier(connection: Connection, site_id: int) -> Dossier | None:
    site = connection.execute(select(sites).where(sites.c.id == site_id)).first()
    if site is None:
        return None
    # The job is read first: one that finishes meanwhile is then seen twice rather than never.
    stage = connection.scalar(select(jobs.c.stage).where(jobs.c.site_id == site_id))
    card = cards_by_site(connection, [site_id]).get(site_id)
    visit = select(captures, verdicts.c.ocr).select_from(verdicts.join(captures))
    return Dossier(
        site=site,
        card=card,
        visit=connection.execute(visit.where(verdicts.c.id == card.id)).first() if card else None,
        group_size=group_sizes(connection, [card]).get(card.mirror_group, 1) if card else 1,
        stage=stage,
        given=current_labels(connection, [site_id]).get(site_id),
        history=sorted(_events(connection, site_id), key=lambda event: event.at, reverse=True)[:HISTORY],
    )


def _events(connection: Connection, site_id: int) -> Iterator[Event]:
    """A verdict shows what the model said, whatever label stood in for it."""
    judged = select(*verdicts.c["judged_at", "state", "label", "overruled", "model"])
    judged = judged.join(captures).where(captures.c.site_id == site_id)
    for row in connection.execute(judged.order_by(verdicts.c.id.desc()).limit(HISTORY)):
        said = model_said(row)
        yield Event(row.judged_at, said["label"] or row.state, row.model or "the visit")
    given = select(labels).where(labels.c.site_id == site_id)
    for row in connection.execute(given.order_by(labels.c.id.desc()).limit(HISTORY)):
        yield Event(row.labelled_at, row.label, f"{row.origin}, {row.source}")


def unscanned_at(connection: Connection, host: str, limit: int) -> list[AnyRow]:
    """Of the first sites of this host and its `www.` twin, those that have no verdict yet."""
    bare = host.removeprefix("www.")
    there = connection.execute(
        select(sites).where(sites.c.host.in_([bare, f"www.{bare}"])).limit(limit)
    ).all()
    judged = cards_by_site(connection, [site.id for site in there])
    return [site for site in there if site.id not in judged]


def waiting_among(connection: Connection, site_ids: Sequence[int]) -> set[int]:
    return set(connection.scalars(select(jobs.c.site_id).where(jobs.c.site_id.in_(site_ids))))


def contents_of(connection: Connection, capture_id: int) -> AnyRow | None:
    """The hashes of a capture's screenshot and HTML, with the latest verdict on it or on its visit group."""
    together = [capture_id, *group_of(connection, capture_id).values()]
    own = (
        func.coalesce(sightings.c[name], verdicts.c[name]).label(name)
        for name in ("state", "label", "scores")
    )
    judged = (
        select(*captures.c["screenshot", "html"], *own, *verdicts.c["findings", "overruled"])
        .join_from(captures, verdicts, verdicts.c.capture_id.in_(together))
        .outerjoin(sightings, (sightings.c.capture_id == capture_id) & (verdicts.c.capture_id != capture_id))
        .where(captures.c.id == capture_id)
    )
    return connection.execute(judged.order_by(verdicts.c.id.desc())).first()


def visit_again(connection: Connection, dossier: Dossier, *, all_profiles: bool = False) -> None:
    """Ahead of the queue, since somebody waits for it. It keeps the profiles that it had."""
    site, visit = dossier.site, dossier.visit
    all_profiles = all_profiles or bool(visit and visit.visit_group)
    order = Order(
        visit.list if visit else "console", timedelta(0), HIGHEST_PRIORITY, all_profiles=all_profiles
    )
    enqueue(connection, [Wanted(site.url, site.host, bool(visit and visit.bare), "")], order)
