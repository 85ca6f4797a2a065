"""PostgreSQL logins that can read the views and nothing else."""

import logging
import re
import secrets

from psycopg2.extensions import encrypt_password
from sqlalchemy import Connection, Engine, text

from sitesift.db.clauses import AnyRow
from sitesift.db.grants import run_as_written, views
from sitesift.db.tables import metadata
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError

logger = logging.getLogger(__name__)

CONNECTIONS = 5
SESSION = {
    "statement_timeout": "5min",
    # An open transaction holds back vacuuming and migrations.
    "idle_in_transaction_session_timeout": "5min",
    "max_parallel_workers_per_gather": "0",
    "default_transaction_read_only": "on",
}
# The role's comment. Only a role that has it is ever changed or removed.
MARK = "A sitesift analyst"
# Any other option of the URL may be a secret of sitesift's own role.
SHARED_OPTIONS = ("host", "port", "sslmode")
PLACE = """
    SELECT quote_ident(current_database()) AS database, quote_ident(current_user) AS user,
        CAST(CAST(relnamespace AS regnamespace) AS text) AS schema, rolsuper OR rolcreaterole AS makes_roles,
        has_database_privilege('public', current_database(), 'TEMP') AS all_make_temporary_tables
    FROM pg_class, pg_roles WHERE pg_class.oid = to_regclass('sites') AND rolname = current_user"""
# What a role can do beyond reading the views, as the statements that would take it away.
EXCESS = """
    SELECT format('REVOKE CREATE, TEMP ON DATABASE %I FROM PUBLIC;', current_database())
    WHERE has_database_privilege(:name, current_database(), 'CREATE, TEMP')
    UNION ALL SELECT format('REVOKE CREATE ON SCHEMA %I FROM PUBLIC;', nspname) FROM pg_namespace
    WHERE has_schema_privilege(:name, oid, 'CREATE') AND oid <> pg_my_temp_schema()
    UNION ALL SELECT format('REVOKE ALL ON %I FROM PUBLIC;', t) FROM unnest(:tables) t
    WHERE has_table_privilege(:name, t, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')"""


def add(engine: Engine, name: str) -> str:
    """Returns the URL to log in with."""

    def create(connection: Connection) -> str:
        place = _place(connection, name)
        if _comment(connection, name) is not None:
            raise SitesiftError(f"the role {name} already exists; `db reset-analyst` renews a lost password")
        statements = [
            f'CREATE ROLE "{name}" LOGIN CONNECTION LIMIT {CONNECTIONS}',
            f"""COMMENT ON ROLE "{name}" IS '{MARK}'""",
            *(f"""ALTER ROLE "{name}" SET {key} = '{value}'""" for key, value in SESSION.items()),
            f'ALTER ROLE "{name}" SET search_path = {place.schema}',
            *(f'GRANT {right} TO "{name}"' for right in _rights(connection, place)),
            f"REVOKE TEMP ON DATABASE {place.database} FROM PUBLIC",  # It cannot be denied to one role.
        ]
        run_as_written(connection, ";".join(statements))
        _check_rights(connection, name)
        if place.all_make_temporary_tables:
            logger.warning("temporary tables in %s now need a grant, except for its owner", place.database)
        return _new_password(connection, name)

    return transact(engine, create)


def reset(engine: Engine, name: str) -> str:
    """Returns the URL to log in with."""

    def renew(connection: Connection) -> str:
        _place(connection, name)
        _end_sessions(connection, name)
        return _new_password(connection, name)

    return transact(engine, renew)


def remove(engine: Engine, name: str) -> None:
    def drop(connection: Connection) -> None:
        place = _place(connection, name)
        _end_sessions(connection, name)
        for right in _rights(connection, place):
            run_as_written(connection, f'REVOKE {right} FROM "{name}"')
        run_as_written(connection, f'DROP ROLE "{name}"')

    transact(engine, drop)


def _place(connection: Connection, name: str) -> AnyRow:
    """Also refuses a name that is unsafe in a statement, and a user who cannot manage roles."""
    if not re.fullmatch(r"(?!pg_)[a-z][a-z0-9_.-]{0,62}", name):
        raise SitesiftError(
            "an analyst's name is a small letter, then up to 62 small letters, digits or _.- and not pg_…"
        )
    place = connection.execute(text(PLACE)).one()
    if not place.makes_roles:
        raise SitesiftError(
            f"the role {place.user} lacks CREATEROLE: have a superuser run "
            f"`ALTER ROLE {place.user} CREATEROLE`, or run this command with a superuser's URL"
        )
    return place


def _rights(connection: Connection, place: AnyRow) -> list[str]:
    return [
        f"CONNECT ON DATABASE {place.database}",
        f"USAGE ON SCHEMA {place.schema}",
        f"SELECT ON {', '.join(views(connection))}",
    ]


def _check_rights(connection: Connection, name: str) -> None:
    """GRANT and REVOKE only warn when their user is not the owner."""
    excess = connection.scalars(text(EXCESS), {"name": name, "tables": list(metadata.tables)}).all()
    if excess:
        raise SitesiftError(
            f"every role here can do more than read the views: have a superuser run `{' '.join(excess)}`"
        )
    reads = text("SELECT has_table_privilege(:name, 'labelled_sites', 'SELECT')")
    if not connection.scalar(reads, {"name": name}):
        raise SitesiftError("only the owner of the views or a superuser can add an analyst")


def _comment(connection: Connection, name: str) -> str | None:
    """None if there is no such role."""
    query = "SELECT coalesce(shobj_description(oid, 'pg_authid'), '') FROM pg_roles WHERE rolname = :name"
    comment: str | None = connection.scalar(text(query), {"name": name})
    return comment


def _end_sessions(connection: Connection, name: str) -> None:
    if _comment(connection, name) != MARK:
        raise SitesiftError(f"`db add-analyst` has made no role named {name}")
    run_as_written(connection, f'GRANT "{name}" TO CURRENT_USER')  # Only a member may end them.
    ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = :name"
    connection.execute(text(ending), {"name": name})


def _new_password(connection: Connection, name: str) -> str:
    """The server gets only a salted hash, so that its log cannot hold the password."""
    password = secrets.token_hex(16)
    verifier = encrypt_password(password, name, connection.connection.dbapi_connection, "scram-sha-256")
    run_as_written(connection, f"""ALTER ROLE "{name}" PASSWORD '{verifier}'""")
    url = connection.engine.url
    query = {key: value for key, value in url.query.items() if key in SHARED_OPTIONS}
    database = connection.scalar(text("SELECT current_database()"))
    login = url.set("postgresql", name, password, database=database, query=query)
    return login.render_as_string(hide_password=False)
