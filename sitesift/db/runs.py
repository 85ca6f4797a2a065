"""What one scan asks of the database: how much of its work is left."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection, func, select, update

from sitesift.db.tables import jobs
from sitesift.db.tallies import Stage

Page = tuple[int, str]
"""A site's id, and the key of the archive that it is read from."""


def jobs_left(connection: Connection, run: str) -> dict[Stage, int]:
    counts = connection.execute(
        select(jobs.c.stage, func.count()).where(jobs.c.run == run).group_by(jobs.c.stage)
    )
    return {Stage(stage): number for stage, number in counts}


def take_back(connection: Connection, pages: Sequence[Page], run: str) -> dict[Stage, int]:
    """Another scan of the same URLs may have adopted their jobs. Returns how many are at each stage."""
    wanted = set(pages)
    waiting = select(*jobs.c["id", "site_id", "archive", "stage"]).where(
        jobs.c.site_id.in_([page[0] for page in pages])
    )
    rows = [row for row in connection.execute(waiting) if (row.site_id, row.archive) in wanted]
    if rows:
        connection.execute(update(jobs).where(jobs.c.id.in_([row.id for row in rows])).values(run=run))
    return Counter(Stage(row.stage) for row in rows)
