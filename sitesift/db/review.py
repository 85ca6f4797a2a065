"""The doubtful verdicts, most useful first: the model's doubt, times the sites that one answer settles."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select, text

from sitesift.db.browsing import FLAGS
from sitesift.db.cards import Card, cards_of, group_sizes
from sitesift.db.clauses import CURRENT_VERDICT
from sitesift.db.tables import verdicts

RANKED = 150
COUNTED = 10_000
# The model is sure of a site that the export rules hold back, but it stays unblocked until somebody looks.
DOUBT_WHEN_HELD = 0.5


_DOUBTFUL = select(verdicts.c.capture_id).where(CURRENT_VERDICT, FLAGS["doubtful"])


def count_doubts(connection: Connection) -> int:
    """Counting stops one past COUNTED."""
    counted = _DOUBTFUL.order_by(verdicts.c.capture_id).limit(COUNTED + 1).subquery()
    return connection.execute(select(func.count()).select_from(counted)).scalar_one()


def doubts(connection: Connection, skipped: Collection[int], limit: int) -> list[Card]:
    """One card for each mirror group, of the least certain and the newest. Skipping one skips its group."""
    groups = [card.mirror_group for card in cards_of(connection, list(skipped)) if card.mirror_group]
    left = _DOUBTFUL.where(
        verdicts.c.capture_id.not_in(skipped), func.coalesce(verdicts.c.mirror_group, 0).not_in(groups)
    ).limit(RANKED)
    unsure = left.order_by(*verdicts.c["confidence", "capture_id"])
    newest = left.order_by(verdicts.c.capture_id.desc())  # A sample, in which the large groups show.
    held = newest.where(text("verdicts.held IS NOT NULL"))
    cards = cards_of(
        connection, [each for query in (unsure, held, newest) for each in connection.scalars(query)]
    )
    sizes = group_sizes(connection, cards)

    def use_of(card: Card) -> float:
        doubt: float = DOUBT_WHEN_HELD if card.held else 1 - (card.confidence or 0)
        return doubt * (1 if card.held else sizes.get(card.mirror_group, 1))

    best: dict[int, Card] = {}
    for card in sorted(cards, key=use_of, reverse=True):
        best.setdefault(card.mirror_group or -card.capture_id, card)
    return list(best.values())[:limit]
