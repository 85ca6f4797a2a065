"""The flagged verdicts that the export rules have yet to see, and what the rules write on them."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, bindparam, func, select, text, update

from sitesift.db.bulk import among
from sitesift.db.chores import take_turn
from sitesift.db.clauses import CURRENT_VERDICT, AnyRow
from sitesift.db.labels import lock_sites
from sitesift.db.tables import captures, tallies, verdicts
from sitesift.db.tallies import Stage
from sitesift.records import Label

# Written as in the index, since SQLite would not match another spelling to it.
UNFOLLOWED = text("verdicts.is_current AND NOT verdicts.followed AND verdicts.label <> 'normal'")


def unfollowed(connection: Connection, limit: int) -> Sequence[int]:
    """The ids of their sites."""
    return connection.scalars(
        select(verdicts.c.site_id).where(UNFOLLOWED).order_by(verdicts.c.id).limit(limit)
    ).all()


def reopen(connection: Connection, site_ids: Sequence[int]) -> None:
    """Has the rules see again those that are neither in review nor labelled."""
    passed = select(verdicts.c.id).where(
        among(connection, verdicts.c.site_id, site_ids),
        CURRENT_VERDICT,
        ~verdicts.c.needs_review & verdicts.c.origin.is_(None) & (verdicts.c.label != Label.NORMAL),
    )
    if ids := connection.scalars(passed).all():
        connection.execute(
            update(verdicts).where(among(connection, verdicts.c.id, ids)).values(followed=False)
        )


def take_unfollowed(connection: Connection, site_ids: Sequence[int]) -> dict[int, AnyRow]:
    """Marks them, and keeps their sites from changing until the transaction ends."""
    lock_sites(connection, site_ids)
    rows = connection.execute(
        select(*verdicts.c["id", "site_id", "needs_review", "origin", "reasons"])
        .add_columns(*captures.c["archive", "bare", "list"])
        .select_from(verdicts.join(captures))
        .where(among(connection, verdicts.c.site_id, site_ids), UNFOLLOWED)
    ).all()
    taken = among(connection, verdicts.c.id, [row.id for row in rows])
    connection.execute(update(verdicts).where(taken).values(followed=True))
    return {row.site_id: row for row in rows}


def hold(connection: Connection, taken: Mapping[int, AnyRow], why: Mapping[int, str]) -> None:
    """Sends verdicts to review, unless they are there already or have a real label."""
    changes = [
        {"verdict_id": row.id, "held": why[site_id], "reasons": [*row.reasons, why[site_id]]}
        for site_id, row in taken.items()
        if site_id in why and not (row.needs_review or row.origin)
    ]
    if changes:
        chosen = update(verdicts).where(verdicts.c.id == bindparam("verdict_id"))
        connection.execute(chosen.values(needs_review=True), changes)
        take_turn(connection, "verdicts held")  # Changes the stamp of the exports.


def waiting_in(connection: Connection, lists: Collection[str]) -> int:
    """How many URLs of these lists have yet to be visited."""
    waiting = select(func.sum(tallies.c["count"])).where(
        tallies.c.list.in_(lists), tallies.c.stage == Stage.CAPTURE
    )
    return int(connection.scalar(waiting) or 0)
