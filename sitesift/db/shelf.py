"""The stored models, and which of them is active."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Boolean, Connection, Row, column, insert, select, table, update

from sitesift.db.tables import Json, Time, model_parts, models, promotions
from sitesift.db.transactions import lock, moment, upsert
from sitesift.errors import SitesiftError

# Neither database takes a value over 1 GB, and PostgreSQL's driver sends bytes at twice their size.
PART_BYTES = 4 << 20

history = table(
    "model_history",
    *(column(name) for name in ("version", "recipe")),
    column("added_at", Time),
    column("is_active", Boolean),
    *(column(name) for name in ("parent", "decision", "reason")),
    *(column(name, Json) for name in ("figures", "rounds")),
)


def register_model(connection: Connection, version: str, recipe: str, **more: Any) -> None:
    """Names it in the history. Its file may be kept elsewhere, or not at all."""
    added = {"version": version, "recipe": recipe, "added_at": moment(connection)} | more
    connection.execute(upsert(connection, models).on_conflict_do_nothing(), added)


def register_starter(connection: Connection, version: str, recipe: str) -> None:
    lock(connection, "models")
    register_model(connection, version, recipe)
    _mark_active(connection, version)


def store_file(connection: Connection, version: str, content: bytes) -> None:
    lock(connection, "models")
    if not has_file(connection, version):
        for number, start in enumerate(range(0, len(content), PART_BYTES)):
            part = {"version": version, "number": number, "content": content[start : start + PART_BYTES]}
            connection.execute(insert(model_parts), part)


def has_file(connection: Connection, version: str) -> bool:
    return (
        connection.scalar(select(model_parts.c.number).where(model_parts.c.version == version).limit(1))
        is not None
    )


def read_part(connection: Connection, version: str, number: int) -> bytes:
    """Empty after the last."""
    return connection.scalar(select(model_parts.c.content).filter_by(version=version, number=number)) or b""


def listed_models(connection: Connection) -> Sequence[Row[*tuple[Any, ...]]]:
    return connection.execute(select(history)).all()


_standing = select(promotions).where(promotions.c.undone_at.is_(None)).order_by(promotions.c.id.desc())


def promoted(connection: Connection) -> str | None:
    """The active version, or None while that is the starter of the installed release."""
    latest = connection.execute(_standing.limit(1)).first()
    return latest.version if latest else None


def last_promoted(connection: Connection, recipes: Sequence[str]) -> str | None:
    """The latest model of these recipes that has not been rolled back, unless the starter came after it."""
    fitting = _standing.outerjoin(models).where(models.c.recipe.in_(recipes) | promotions.c.version.is_(None))
    latest = connection.execute(fitting.limit(1)).first()
    return latest.version if latest else None


def promote(connection: Connection, version: str, starter: str) -> bool:
    """False if it was active already."""
    lock(connection, "models")
    if version == (promoted(connection) or starter):
        return False
    promotion = {"version": None if version == starter else version, "promoted_at": moment(connection)}
    connection.execute(insert(promotions).values(refresh_due=True), promotion)
    _mark_active(connection, starter)
    return True


def roll_back(connection: Connection, starter: str) -> str:
    """Undoes the latest promotion that stands, and returns the version that is now active."""
    lock(connection, "models")
    latest = connection.execute(_standing.limit(1)).first()
    if latest is None:
        raise SitesiftError("there is nothing to roll back: the starter is active, and no promotion stands")
    undone = update(promotions).where(promotions.c.id == latest.id)
    connection.execute(undone.values(undone_at=moment(connection), refresh_due=True))
    return _mark_active(connection, starter)


def _mark_active(connection: Connection, starter: str) -> str:
    version = promoted(connection) or starter
    is_it = models.c.version == version
    connection.execute(update(models).where(models.c.is_active != is_it).values(is_active=is_it))
    return version
