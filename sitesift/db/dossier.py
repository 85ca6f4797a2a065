"""All that is known of one site."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, select

from sitesift.db.browsing import CURRENT, Card, cards_of
from sitesift.db.enqueue import Order, Wanted, enqueue
from sitesift.db.labels import current_labels
from sitesift.db.tables import captures, jobs, labels, sites, verdicts

HISTORY = 20
RESCAN_PRIORITY = 100

AnyRow = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Dossier:
    site: AnyRow
    card: Card | None
    """None until it has a verdict, as is `visit`."""
    visit: AnyRow | None
    stage: str | None
    """Of its job, if it has one."""
    given: AnyRow | None
    """Its real label."""
    verdicts: Sequence[AnyRow]
    labels: Sequence[AnyRow]


def read_dossier(connection: Connection, site_id: int) -> Dossier | None:
    site = connection.execute(select(sites).where(sites.c.id == site_id)).first()
    if site is None:
        return None
    judged = select().select_from(verdicts.join(captures))
    visit = connection.execute(
        judged.add_columns(captures, verdicts.c.ocr).where(verdicts.c.site_id == site_id, CURRENT)
    ).first()
    history = judged.add_columns(
        *verdicts.c["judged_at", "state", "label", "confidence", "origin", "model"], captures.c.title
    ).where(captures.c.site_id == site_id)
    given = select(labels).where(labels.c.site_id == site_id)
    return Dossier(
        site=site,
        card=next(iter(cards_of(connection, [visit.id] if visit else [])), None),
        visit=visit,
        stage=connection.scalar(select(jobs.c.stage).where(jobs.c.site_id == site_id)),
        given=current_labels(connection, [site_id]).get(site_id),
        verdicts=connection.execute(history.order_by(verdicts.c.id.desc()).limit(HISTORY)).all(),
        labels=connection.execute(given.order_by(labels.c.id.desc()).limit(HISTORY)).all(),
    )


def urls_of(connection: Connection, site_ids: Sequence[int]) -> dict[int, str]:
    return dict(connection.execute(select(*sites.c["id", "url"]).where(sites.c.id.in_(site_ids))).all())


def screenshot_of(connection: Connection, capture_id: int) -> AnyRow | None:
    """Its hash, with the latest verdict on it."""
    judged = select(captures.c.screenshot, verdicts).select_from(verdicts.join(captures))
    return connection.execute(
        judged.where(captures.c.id == capture_id).order_by(verdicts.c.id.desc())
    ).first()


def visit_again(connection: Connection, dossier: Dossier) -> None:
    """Ahead of the queue, since somebody waits for it."""
    site, visit = dossier.site, dossier.visit
    order = Order(visit.list if visit else "console", timedelta(0), RESCAN_PRIORITY)
    enqueue(connection, [Wanted(site.url, site.host, bool(visit and visit.bare), "")], order)
