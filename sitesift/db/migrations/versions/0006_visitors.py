"""Visits under several profiles, discovery, and their views."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0006"
down_revision = "0005"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Json = sa.JSON().with_variant(JSONB, "postgresql")

# Each index's table, columns and condition.
INDEXES = {
    "captures_by_visit_group": ("captures", "visit_group", "visit_group IS NOT NULL"),
    "verdicts_cloaked": ("verdicts", "capture_id", "is_current AND cloaked"),
    "frontier_by_discovery": ("frontier", "discovery owner", None),
    "frontier_pending": ("frontier", "discovery id", "pending"),
    "leads_by_site_id": ("leads", "site_id", None),
    "leads_by_owner": ("leads", "owner id", None),
}
EACH_FINDING = {
    "sqlite": ("json_each(s.findings) AS f", "json_extract(f.value, '$.{}')"),
    "postgresql": ("jsonb_array_elements(s.findings) AS f", "f.value ->> '{}'"),
}
VISITS = """
    CREATE VIEW visits AS
    SELECT s.url, s.host, c.profile, c.scanned_at, c.final_url, coalesce(j.state, c.state) AS state, j.label,
        j.confidence, j.tampered, c.title, c.status AS http_status, c.chain, c.ip, c.visit_group,
        v.cloaked, v.is_current
    FROM captures c JOIN sites s ON s.id = c.site_id LEFT JOIN sightings j ON j.capture_id = c.id
    LEFT JOIN verdicts v ON v.id = (
        SELECT max(said.id) FROM captures member JOIN verdicts said ON said.capture_id = member.id
        WHERE member.visit_group = c.visit_group
    )
    WHERE c.visit_group IS NOT NULL"""
LINKS = """
    CREATE VIEW links AS
    SELECT s.url, s.host, l.target, l.owner AS target_site, l.kind, l.text, l.outcome, l.depth, l.seen_at
    FROM leads l JOIN sites s ON s.id = l.site_id"""


def upgrade() -> None:
    for table in ("jobs", "captures"):
        op.add_column(table, sa.Column("profile", sa.Text(), nullable=False, server_default="desktop"))
        op.add_column(table, sa.Column("visit_group", sa.BigInteger()))
    op.add_column("jobs", sa.Column("all_profiles", sa.Boolean(), nullable=False, server_default=sa.false()))
    _add_tables()
    for name, (table, columns, condition) in INDEXES.items():
        where = sa.text(condition) if condition else None
        op.create_index(name, table, columns.split(), sqlite_where=where, postgresql_where=where)
    _widen_findings(op.get_bind().dialect.name)
    op.execute(VISITS)
    op.execute(LINKS)


def _widen_findings(dialect: str) -> None:
    each, field = EACH_FINDING[dialect]
    released = (f"{field.format(name)} AS {name}" for name in ("kind", "label", "text", "target", "hidden"))
    added = (f"nullif({field.format(name)}, '') AS {name}" for name in ("place", "seen_by"))
    # PostgreSQL adds columns to a view in place, which keeps its grants and the views built on it.
    if dialect == "sqlite":
        op.execute("DROP VIEW findings")
    op.execute(
        f"CREATE {'' if dialect == 'sqlite' else 'OR REPLACE'} VIEW findings AS SELECT s.url, s.host,"
        f" s.scanned_at, {', '.join((*released, *added))} FROM tampered_sites s, {each}"
    )


def _refers(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [target], name=f"{table}_{column}_fk")


def _add_tables() -> None:
    op.create_table(
        "sightings",
        sa.Column("capture_id", Id, autoincrement=False, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("label", sa.Text()),
        sa.Column("confidence", sa.Double()),
        sa.Column("tampered", sa.Boolean(), nullable=False),
        sa.Column("scores", Json, nullable=False),
        _refers("sightings", "capture_id", "captures.id"),
        sa.PrimaryKeyConstraint("capture_id", name="sightings_pk"),
    )
    op.create_table(
        "discoveries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("is_scan", sa.Boolean(), nullable=False),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("budget", sa.Integer(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("max_age", sa.Double(), nullable=False),
        sa.Column("all_profiles", sa.Boolean(), nullable=False),
        sa.Column("used_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="discoveries_pk"),
    )
    op.create_table(
        "frontier",
        sa.Column("id", Id, nullable=False),
        sa.Column("discovery", sa.Text(), nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("archive", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("pending", sa.Boolean(), nullable=False),
        _refers("frontier", "discovery", "discoveries.id"),
        _refers("frontier", "site_id", "sites.id"),
        sa.PrimaryKeyConstraint("id", name="frontier_pk"),
    )
    op.create_table(
        "leads",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("target", "owner", "kind", "text", "outcome")
        ),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        _refers("leads", "site_id", "sites.id"),
        sa.PrimaryKeyConstraint("id", name="leads_pk"),
    )
