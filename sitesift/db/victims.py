"""The hacked pages whose owners are to be told."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select, text

from sitesift.db.bulk import among
from sitesift.db.clauses import CURRENT_VERDICT, JUDGED_SITES, AnyRow
from sitesift.db.tables import captures, sites, verdicts
from sitesift.records import FLAGGED, Label

_PAGES = (
    select(*verdicts.c["site_id", "tampered", "cloaked", "needs_review"], *sites.c["url", "host"])
    .add_columns(*captures.c["final_url", "scanned_at", "ip", "archive"])
    .select_from(JUDGED_SITES)
    .where(CURRENT_VERDICT)
)


def tampered_pages(connection: Connection) -> Sequence[AnyRow]:
    return connection.execute(_PAGES.where(text("verdicts.tampered")).order_by(sites.c.id)).all()


def findings_on(connection: Connection, site_ids: Sequence[int]) -> dict[int, list[dict[str, str]]]:
    found = select(*verdicts.c["site_id", "findings"]).where(among(connection, verdicts.c.site_id, site_ids))
    return dict(connection.execute(found.where(CURRENT_VERDICT)).all())


def clean_pages(
    connection: Connection, hosts: Collection[str], final_urls: Collection[str]
) -> Sequence[AnyRow]:
    """Those of these hosts that ended at one of these URLs, and had nothing wrong."""
    clean = _PAGES.where(verdicts.c.label == Label.NORMAL, ~verdicts.c.tampered)
    at_hosts = clean.where(among(connection, sites.c.host, list(hosts)))
    return connection.execute(at_hosts.where(among(connection, captures.c.final_url, list(final_urls)))).all()


def condemned_urls(connection: Connection, hosts: Collection[str]) -> list[str]:
    """Those of these hosts that a person or an import has given any label but normal."""
    condemned = _PAGES.where(verdicts.c.origin.is_not(None), verdicts.c.label.in_(FLAGGED))
    return [
        row.url for row in connection.execute(condemned.where(among(connection, sites.c.host, list(hosts))))
    ]
