"""Where live sites have answered lately. A crawler tries them to learn whether its own network is down."""

from sqlalchemy import Connection, select

from sitesift.db.tables import captures

SAMPLE = 200


def latest_answers(connection: Connection) -> list[tuple[str, str]]:
    """The URL and the IP address of each, the latest first."""
    answered = select(*captures.c["final_url", "ip"]).where(
        captures.c.archive == "", captures.c.ip.is_not(None), captures.c.status.is_not(None)
    )
    return [
        (url, ip) for url, ip in connection.execute(answered.order_by(captures.c.id.desc()).limit(SAMPLE))
    ]
