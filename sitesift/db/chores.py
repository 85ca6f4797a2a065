"""When each recurring task was last begun, so that only one node does it, across restarts too."""

from sqlalchemy import Connection

from sitesift.db.tables import chores
from sitesift.db.transactions import clock, upsert


def take_turn(connection: Connection, name: str, every_seconds: float = 0) -> bool:
    """Notes the time and returns True, unless the last turn was too recent."""
    now = clock(connection)
    turn = (
        upsert(connection, chores)
        .values(name=name, done_at=now)
        .on_conflict_do_update(
            index_elements=[chores.c.name],
            set_={"done_at": now},
            where=chores.c.done_at <= now - every_seconds,
        )
    )
    return connection.scalar(turn.returning(chores.c.name)) is not None
