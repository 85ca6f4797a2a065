"""The stored models, and which of them is active."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Boolean, Connection, Select, column, insert, select, table, update

from sitesift.db.clauses import AnyRow
from sitesift.db.tables import Json, Time, model_parts, models, promotions
from sitesift.db.transactions import lock, moment, upsert
from sitesift.errors import SitesiftError
from sitesift.records import PAGE

# Neither database takes a value over 1 GB, and PostgreSQL's driver sends bytes at twice their size.
PART_BYTES = 4 << 20

history = table(
    "model_history",
    *(column(name) for name in ("version", "recipe")),
    column("added_at", Time),
    column("is_active", Boolean),
    *(column(name) for name in ("parent", "decision", "reason")),
    *(column(name, Json) for name in ("figures", "rounds")),
    column("task"),
)


def register_model(connection: Connection, version: str, recipe: str, **more: Any) -> None:
    """Names it in the history. Its file may be kept elsewhere, or not at all."""
    added = {"version": version, "recipe": recipe, "added_at": moment(connection)} | more
    connection.execute(upsert(connection, models).on_conflict_do_nothing(), added)


def register_starter(connection: Connection, version: str, recipe: str, task: str = PAGE) -> None:
    lock(connection, "models")
    register_model(connection, version, recipe, task=task)
    _mark_active(connection, version, task)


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


def listed_models(connection: Connection) -> Sequence[AnyRow]:
    return connection.execute(select(history)).all()


def _standing(task: str) -> Select[*tuple[Any, ...]]:
    return select(promotions).filter_by(task=task, undone_at=None).order_by(promotions.c.id.desc()).limit(1)


def promoted(connection: Connection, task: str = PAGE) -> str | None:
    """The active version, or None while that is the starter of the installed release."""
    latest = connection.execute(_standing(task)).first()
    return latest.version if latest else None


def last_promoted(connection: Connection, recipes: Sequence[str]) -> str | None:
    """The latest model of these recipes that has not been rolled back, unless the starter came after it."""
    fits = models.c.recipe.in_(recipes) | promotions.c.version.is_(None)
    latest = connection.execute(_standing(PAGE).outerjoin(models).where(fits)).first()
    return latest.version if latest else None


def promote(connection: Connection, version: str, starter: str, task: str = PAGE) -> bool:
    """False if it was active already."""
    lock(connection, "models")
    if version == (promoted(connection, task) or starter):
        return False
    promotion = {"version": None if version == starter else version, "promoted_at": moment(connection)}
    connection.execute(insert(promotions).values(task=task, refresh_due=task == PAGE), promotion)
    _mark_active(connection, starter, task)
    return True


def roll_back(connection: Connection, starter: str, task: str) -> str:
    """Undoes the latest promotion that stands, and returns the version that is now active."""
    lock(connection, "models")
    latest = connection.execute(_standing(task)).first()
    if latest is None:
        raise SitesiftError("there is nothing to roll back: the starter is active, and no promotion stands")
    undone = update(promotions).where(promotions.c.id == latest.id)
    connection.execute(undone.values(undone_at=moment(connection), refresh_due=task == PAGE))
    return _mark_active(connection, starter, task)


def _mark_active(connection: Connection, starter: str, task: str) -> str:
    version = promoted(connection, task) or starter
    is_it = models.c.version == version
    changing = update(models).where(models.c.task == task, models.c.is_active != is_it)
    connection.execute(changing.values(is_active=is_it))
    return version
