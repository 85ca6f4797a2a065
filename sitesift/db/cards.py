"""Cards: a site's current verdict, with what a list shows of it."""

from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection, Select, select

from sitesift.db.bulk import among
from sitesift.db.clauses import CURRENT_VERDICT, JUDGED_SITES, AnyRow
from sitesift.db.tables import captures, sites, verdicts

MIRRORS_COUNTED = 1000

IN_GROUP = "FROM verdicts WHERE is_current AND mirror_group = column1"

type Card = AnyRow
type Index = Callable[[int, int], Sequence[int]]
"""Takes a capture's id and a limit, and gives ids below it, newest first."""

_CARDS = (
    select(*(column for column in verdicts.c if column.name != "ocr"), *sites.c["url", "host"])
    .add_columns(*captures.c["title", "final_url", "list", "scanned_at", "ip", "screenshot"])
    .select_from(JUDGED_SITES)
    .where(CURRENT_VERDICT)
)


def index_of(connection: Connection, ids: Select[int]) -> Index:
    (position,) = ids.selected_columns
    newest_first = ids.order_by(position.desc())
    return lambda before, limit: connection.scalars(newest_first.where(position < before).limit(limit)).all()


def cards_of(connection: Connection, capture_ids: Sequence[int]) -> list[Card]:
    """In the order given."""
    rows = connection.execute(_CARDS.where(among(connection, verdicts.c.capture_id, capture_ids)))
    cards = {row.capture_id: row for row in rows}
    return [cards[capture_id] for capture_id in capture_ids if capture_id in cards]


def cards_by_site(connection: Connection, site_ids: Sequence[int]) -> dict[int, Card]:
    rows = connection.execute(_CARDS.where(verdicts.c.site_id.in_(site_ids)))
    return {row.site_id: row for row in rows}


def group_sizes(connection: Connection, cards: Sequence[Card]) -> dict[int, int]:
    """Of their mirror groups that have more than one site. Counting stops past MIRRORS_COUNTED mirrors."""
    members = f"SELECT 1 {IN_GROUP} ORDER BY capture_id LIMIT {MIRRORS_COUNTED + 2}"
    groups = {card.mirror_group for card in cards if card.mirror_group}
    sizes = for_each_group(connection, groups, f"SELECT count(*) FROM ({members}) AS members")
    return {group: size for group, size in sizes.items() if size > 1}


def for_each_group(connection: Connection, groups: Collection[int], query: str) -> dict[int, int]:
    """The answers to a query that reads IN_GROUP."""
    if not groups:
        return {}
    asked = ", ".join(f"({group:d})" for group in groups)
    return dict(connection.exec_driver_sql(f"SELECT column1, ({query}) FROM (VALUES {asked}) AS asked").all())
