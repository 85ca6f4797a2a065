"""Who may read the views in PostgreSQL. Dropping a view drops its grants, so upgrades put them back."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, text

# A role that reads all of these is taken to be meant for every view, those of later releases too.
FIRST_VIEWS = {
    "labelled_sites",
    "tampered_sites",
    "findings",
    "verdict_history",
    "queue_status",
    "model_history",
}
# Those of sitesift's owner, in its schema. PostgreSQL gives each name quoted as need be.
VIEWS = """
    SELECT v.oid, v.relacl, v.relowner, CAST(CAST(v.oid AS regclass) AS text) AS name
    FROM pg_class v JOIN pg_class sites USING (relnamespace, relowner)
    WHERE sites.oid = to_regclass('sites') AND v.relkind = 'v'"""
# A part is a whole view, or one column of it.
PARTS = f"""
    SELECT name, '' AS part, relacl AS acl, relowner FROM ({VIEWS}) v
    UNION ALL SELECT name, format('(%I)', attname), attacl, relowner
    FROM ({VIEWS}) v JOIN pg_attribute ON attrelid = v.oid"""
GRANTS = f"""
    SELECT name, part, is_grantable,
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END AS role
    FROM ({PARTS}) p, aclexplode(acl) WHERE privilege_type = 'SELECT' AND grantee <> relowner"""


def views(connection: Connection) -> set[str]:
    return {view.name for view in connection.execute(text(VIEWS))}


def run_as_written(connection: Connection, statement: str) -> None:
    """A role's name may hold a colon or a percent sign, which must not be taken for a parameter."""
    connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


@contextmanager
def grants_kept(connection: Connection) -> Iterator[None]:
    if connection.dialect.name != "postgresql":
        yield
        return
    old_views, grants = views(connection), connection.execute(text(GRANTS)).all()
    yield
    parts = {(row.name, row.part) for row in connection.execute(text(PARTS))}
    readable = defaultdict(set)
    for view, part, grantable, role in grants:
        if (view, part) in parts:
            option = "WITH GRANT OPTION" if grantable else ""
            run_as_written(connection, f"GRANT SELECT {part} ON {view} TO {role} {option}")
        if not part:
            readable[role].add(view)
    for view in views(connection) - old_views:
        for role in (role for role, names in readable.items() if names >= FIRST_VIEWS):
            run_as_written(connection, f"GRANT SELECT ON {view} TO {role}")
