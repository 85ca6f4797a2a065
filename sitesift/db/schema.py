"""Brings a database to the schema of this release."""

from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from sitesift.db.transactions import lock, transact
from sitesift.errors import SitesiftError

MIGRATIONS = Path(__file__).with_name("migrations")
# Migration files are named NNNN_what.py. Reading the names spares most commands the import of Alembic.
REVISIONS = sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
VERSION_TABLE = "sitesift_version"


def ensure_schema(engine: Engine) -> None:
    with engine.connect() as connection:
        revision = _revision(connection)
    if revision == REVISIONS[-1]:
        return
    if revision is not None and revision not in REVISIONS:
        raise SitesiftError(
            f"the database was written by a newer sitesift (schema {revision}); upgrade this one"
        )
    transact(engine, _upgrade)


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    lock(connection, "schema")
    command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision
