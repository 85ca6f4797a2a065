"""The allow list: names that no export blocks, nor any name below them."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, delete, select

from sitesift.db.bulk import among
from sitesift.db.clauses import AnyRow
from sitesift.db.tables import allowed
from sitesift.db.transactions import moment, upsert


def add_allowed(connection: Connection, name: str, note: str) -> None:
    """A name that is there already keeps its date, and its note unless there is a new one."""
    insert = upsert(connection, allowed).values(name=name, note=note, added_at=moment(connection))
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=[allowed.c.name],
            set_={"note": insert.excluded.note},
            where=insert.excluded.note != "",
        )
    )


def remove_allowed(connection: Connection, name: str) -> bool:
    return bool(connection.execute(delete(allowed).where(allowed.c.name == name)).rowcount)


def allowed_rows(connection: Connection, after: str = "", limit: int | None = None) -> Sequence[AnyRow]:
    """Each has `name`, `note` and `added_at`."""
    rows = select(allowed).where(allowed.c.name > after).order_by(allowed.c.name)
    return connection.execute(rows.limit(limit)).all()


def allowed_among(connection: Connection, names: Collection[str]) -> set[str]:
    return set(
        connection.scalars(select(allowed.c.name).where(among(connection, allowed.c.name, list(names))))
    )
