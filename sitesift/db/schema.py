"""Brings a database to the schema of this release."""

import logging
from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from sitesift.db.grants import grants_kept
from sitesift.db.transactions import lock, transact
from sitesift.errors import SitesiftError

logger = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).with_name("migrations")
# Migration files are named NNNN_what.py. Reading the names spares most commands the import of Alembic.
REVISIONS = sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
VERSION_TABLE = "sitesift_version"


def ensure_schema(engine: Engine) -> None:
    with engine.connect() as connection:
        if _sees_only_views(connection) or is_current(revision_of(connection)):
            return
    before = transact(engine, _upgrade)
    if before != REVISIONS[-1]:
        logger.info(f"upgraded the schema from {before}" if before else "created the schema")


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision


def is_current(revision: str | None) -> bool:
    if revision is not None and revision not in REVISIONS:
        raise SitesiftError(
            f"the database was written by a newer sitesift (schema {revision}); upgrade this one"
        )
    return revision == REVISIONS[-1]


def _sees_only_views(connection: Connection) -> bool:
    """An analyst can neither read the revision nor upgrade, and takes the views as they are."""
    barred = text(f"SELECT NOT has_table_privilege(to_regclass('{VERSION_TABLE}'), 'SELECT')")
    return connection.dialect.name == "postgresql" and bool(connection.scalar(barred))


def _upgrade(connection: Connection) -> str | None:
    """Returns the revision that it found, which another process may just have upgraded."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    lock(connection, "schema")
    before = revision_of(connection)
    with grants_kept(connection):
        command.upgrade(config, "head")
    return before
