"""What a crawler asks the database, to tell a list of dead sites from a fault of its own network."""

from sqlalchemy import Connection, func, select

from sitesift.db.tables import captures, jobs
from sitesift.db.tallies import Stage

SAMPLE = 200


def latest_answers(connection: Connection, route: str) -> list[tuple[str, str]]:
    """The URL and the IP address of sites that were reached by this route, the latest first."""
    answered = select(*captures.c["final_url", "ip"]).filter_by(archive="", route=route)
    answered = answered.where(captures.c.ip.is_not(None), captures.c.status.is_not(None))
    return [
        (url, ip) for url, ip in connection.execute(answered.order_by(captures.c.id.desc()).limit(SAMPLE))
    ]


def pages_to_visit(connection: Connection, run: str | None) -> int:
    waiting = select(func.count()).where(jobs.c.stage == Stage.CAPTURE)
    return connection.execute(waiting.where(jobs.c.run == run) if run else waiting).scalar_one()
