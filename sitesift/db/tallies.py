"""Running counts of URLs by list, stage and result, kept in the transaction that changes them."""

import random
from collections import Counter
from enum import StrEnum

from sqlalchemy import Connection

from sitesift.db.tables import tallies
from sitesift.db.transactions import upsert

# Each count is spread over several rows, so that workers seldom wait for one another.
SHARDS = 8


class Stage(StrEnum):
    CAPTURE = "capture"
    REPLAY = "replay"
    """Capture from an archive, which only the process that was given the file can do."""
    ANALYSE = "analyse"
    DONE = "done"


Changes = Counter[tuple[str, str, str]]
"""By list, stage and result. The result is the label or state of a finished URL, and otherwise empty."""


def count(connection: Connection, changes: Changes) -> None:
    """Call this last in a transaction: with the rows in order, that rules out deadlocks."""
    shard = random.randrange(SHARDS)
    rows = [
        {"list": name, "stage": stage, "result": result, "shard": shard, "count": change}
        for (name, stage, result), change in sorted(changes.items())
        if change
    ]
    if rows:
        insert = upsert(connection, tallies)
        summed = {"count": tallies.c["count"] + insert.excluded["count"]}
        connection.execute(
            insert.on_conflict_do_update(index_elements=tallies.primary_key, set_=summed), rows
        )
