"""Finds the stored pages that there are to learn from."""

import random
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Connection, cast, func, select

from sitesift.db.clauses import CURRENT_LABEL, CURRENT_VERDICT
from sitesift.db.tables import captures, labels, sides, sites, verdicts
from sitesift.db.transactions import replacing
from sitesift.records import Label, State

_PRIME = 2**31 - 1
# A cloaked site has several faces, and its label may be meant for another than the one that was kept.
_ONE_FACE = verdicts.c.cloaked.is_not(True)


class StoredPage(NamedTuple):
    site_id: int
    capture_id: int
    label: Label | None = None
    group: str | None = None
    frozen: bool | None = None
    """None until a training has put it on one side."""
    url: str = ""
    final_url: str = ""
    """Only a labelled page has these."""


def labelled_pages(connection: Connection) -> tuple[list[StoredPage], int]:
    """Also returns how many labels have no page in the state `ok`.

    A site may have died or changed hands since, so a label goes with the last good page before it was given,
    or else with the first one after.
    """
    good = (
        select(captures.c.id)
        .join(verdicts)
        .where(captures.c.site_id == labels.c.site_id, verdicts.c.state == State.OK, ~captures.c.purged)
        .where(_ONE_FACE)
        .limit(1)
    )
    before = good.where(captures.c.scanned_at <= labels.c.labelled_at).order_by(captures.c.id.desc())
    page = func.coalesce(before.scalar_subquery(), good.order_by(captures.c.id).scalar_subquery())
    chosen = (
        select(labels.c.site_id, page.label("page"), *labels.c["label", "site_group"], sides.c.frozen)
        .select_from(labels.outerjoin(sides, sides.c.site_id == labels.c.site_id))
        .where(CURRENT_LABEL)
        .subquery()
    )
    rows = connection.execute(
        select(chosen, sites.c.url, captures.c.final_url)
        .join_from(chosen, sites, sites.c.id == chosen.c.site_id)
        .outerjoin(captures, captures.c.id == chosen.c.page)
        .order_by(chosen.c.site_id)
    ).all()
    pages = [StoredPage(*row)._replace(label=Label(row.label)) for row in rows if row.page]
    return pages, len(rows) - len(pages)


def sample_pool(connection: Connection, size: int, seed: int) -> list[StoredPage]:
    """Unlabelled pages. A crawl may be nearly all normal, so those that the model flags get up to half."""
    shuffled = (
        cast(verdicts.c.site_id, BigInteger) * random.Random(seed).randrange(_PRIME // 2, _PRIME) % _PRIME
    )
    unlabelled = (
        select(*verdicts.c["site_id", "capture_id"])
        .where(CURRENT_VERDICT, verdicts.c.state == State.OK, verdicts.c.origin.is_(None))
        .where(~select(sides).where(sides.c.site_id == verdicts.c.site_id, sides.c.frozen).exists())
        .where(select(captures).where(captures.c.id == verdicts.c.capture_id, ~captures.c.purged).exists())
        .where(_ONE_FACE)
        .order_by(shuffled)
        .limit(size)
    )
    normal = connection.execute(unlabelled.where(verdicts.c.label == Label.NORMAL)).all()
    flagged = connection.execute(unlabelled.where(verdicts.c.label != Label.NORMAL)).all()
    rows: list[Any] = [*flagged[: max(size // 2, size - len(normal))], *normal]
    return [StoredPage(*row) for row in rows[:size]]


def store_sides(connection: Connection, frozen: Mapping[int, bool]) -> None:
    if frozen:
        rows = [{"site_id": site_id, "frozen": side} for site_id, side in frozen.items()]
        connection.execute(replacing(connection, sides), rows)
