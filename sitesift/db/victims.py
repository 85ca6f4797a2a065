"""The hacked pages whose owners are to be told."""

from collections.abc import Sequence

from sqlalchemy import Connection, select, text

from sitesift.db.bulk import among
from sitesift.db.clauses import CURRENT_VERDICT, JUDGED_SITES, AnyRow
from sitesift.db.tables import captures, sites, verdicts

_PAGES = (
    select(*verdicts.c["site_id", "tampered", "cloaked", "needs_review", "label", "origin"])
    .add_columns(*sites.c["url", "host"])
    .add_columns(*captures.c["final_url", "scanned_at", "ip", "archive"])
    .select_from(JUDGED_SITES)
    .where(CURRENT_VERDICT)
)


def tampered_pages(connection: Connection) -> Sequence[AnyRow]:
    return connection.execute(_PAGES.where(text("verdicts.tampered")).order_by(sites.c.id)).all()


def findings_on(connection: Connection, site_ids: Sequence[int]) -> dict[int, list[dict[str, str]]]:
    found = select(*verdicts.c["site_id", "findings"]).where(among(connection, verdicts.c.site_id, site_ids))
    return dict(connection.execute(found.where(CURRENT_VERDICT)).all())


def untampered_pages(connection: Connection, hosts: Sequence[str]) -> Sequence[AnyRow]:
    """Those of these hosts. With a condition on the label, SQLite would read every site that has it."""
    return connection.execute(
        _PAGES.where(among(connection, sites.c.host, hosts), ~verdicts.c.tampered)
    ).all()
