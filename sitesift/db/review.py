"""The doubtful verdicts, least certain first: those are the likeliest to be wrong, and teach the most."""

from sqlalchemy import Connection, literal, select, tuple_

from sitesift.db.browsing import CURRENT, FLAGS, Card, cards_of
from sitesift.db.tables import verdicts


def doubtful(connection: Connection, confidence: float, capture_id: int, limit: int) -> list[Card]:
    """Those after the verdict of this confidence and capture."""
    order = verdicts.c["confidence", "capture_id"]
    later = tuple_(*order) > tuple_(literal(confidence), literal(capture_id))
    chosen = select(verdicts.c.capture_id).where(CURRENT, FLAGS["doubtful"], later)
    return cards_of(connection, connection.scalars(chosen.order_by(*order).limit(limit)).all())
