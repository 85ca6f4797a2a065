"""Labels, stored models, trainings, and their views."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0004"
down_revision = "0003"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Json = sa.JSON().with_variant(JSONB, "postgresql")
Time = sa.DateTime(timezone=True)

FIELDS = """url, final_url, state, label, confidence, needs_review, tampered, cloaked, scanned_at, ip, list,
    title, scores, reasons, findings, model, http_status, chain, certificate_error, host, archive,
    label_origin, model_label"""
MODEL_LABEL = {"sqlite": "json_extract(v.overruled, '$.label')", "postgresql": "v.overruled ->> 'label'"}


def upgrade() -> None:
    _add_columns()
    _add_tables()
    dialect = op.get_bind().dialect.name
    for name, query in _views(dialect).items():
        # PostgreSQL adds columns to a view in place, which keeps its grants and the views built on it.
        if dialect == "sqlite":
            op.execute(f"DROP VIEW IF EXISTS {name}")
        op.execute(f"CREATE {'' if dialect == 'sqlite' else 'OR REPLACE'} VIEW {name} AS {query}")


def _add_columns() -> None:
    for table, name in (("jobs", "refresh"), ("models", "reads_whole_screen"), ("models", "is_active")):
        op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("models", sa.Column("parent", sa.Text()))
    op.add_column("captures", sa.Column("screen_lines", Json))
    op.add_column("verdicts", sa.Column("origin", sa.Text()))
    op.add_column("verdicts", sa.Column("overruled", Json))
    # Until a worker of this release says which starter it has.
    op.execute("UPDATE models SET is_active = true WHERE added_at = (SELECT max(added_at) FROM models)")


def _refers(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [target], name=f"{table}_{column}_fk")


def _add_tables() -> None:
    op.create_table(
        "model_parts",
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        _refers("model_parts", "version", "models.version"),
        sa.PrimaryKeyConstraint("version", "number", name="model_parts_pk"),
    )
    op.create_table(
        "promotions",
        sa.Column("id", Id, nullable=False),
        sa.Column("version", sa.Text()),
        sa.Column("promoted_at", Time, nullable=False),
        sa.Column("undone_at", Time),
        sa.Column("refresh_due", sa.Boolean(), nullable=False),
        _refers("promotions", "version", "models.version"),
        sa.PrimaryKeyConstraint("id", name="promotions_pk"),
    )
    op.create_table(
        "trainings",
        sa.Column("id", Id, nullable=False),
        sa.Column("started_at", Time, nullable=False),
        sa.Column("newest_capture", sa.BigInteger()),
        sa.Column("version", sa.Text()),
        sa.Column("decision", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("figures", Json),
        sa.Column("rounds", Json),
        _refers("trainings", "version", "models.version"),
        sa.PrimaryKeyConstraint("id", name="trainings_pk"),
    )
    op.create_table(
        "labels",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.Column("label", sa.Text()),
        sa.Column("site_group", sa.Text()),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("labelled_at", Time, nullable=False),
        sa.CheckConstraint("label IS NOT NULL OR NOT is_current", name="current_is_a_label"),
        _refers("labels", "site_id", "sites.id"),
        sa.PrimaryKeyConstraint("id", name="labels_pk"),
    )
    op.create_index("labels_by_site_id", "labels", ["site_id"])
    current = sa.text("is_current")
    op.create_index(
        "one_current_label",
        "labels",
        ["site_id"],
        unique=True,
        sqlite_where=current,
        postgresql_where=current,
    )
    op.create_table(
        "sides",
        sa.Column("site_id", Id, autoincrement=False, nullable=False),
        sa.Column("frozen", sa.Boolean(), nullable=False),
        _refers("sides", "site_id", "sites.id"),
        sa.PrimaryKeyConstraint("site_id", name="sides_pk"),
    )
    op.create_table(
        "pseudo_labels",
        sa.Column("id", Id, nullable=False),
        sa.Column("training_id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("votes", Json, nullable=False),
        _refers("pseudo_labels", "training_id", "trainings.id"),
        _refers("pseudo_labels", "site_id", "sites.id"),
        sa.PrimaryKeyConstraint("id", name="pseudo_labels_pk"),
    )
    op.create_index("pseudo_labels_by_training_id", "pseudo_labels", ["training_id"])
    op.create_index("pseudo_labels_by_site_id", "pseudo_labels", ["site_id"])


def _views(dialect: str) -> dict[str, str]:
    return {
        "verdict_history": f"""
            SELECT s.url, c.final_url, v.state, v.label, v.confidence, v.needs_review, v.tampered, v.cloaked,
                c.scanned_at, c.ip, c.list, c.title, v.scores, v.reasons, v.findings, v.model,
                c.status AS http_status, c.chain, c.certificate_error, s.host, c.archive,
                v.is_current, c.site_id, v.id AS verdict_id,
                CASE WHEN v.label IS NOT NULL THEN coalesce(v.origin, 'model') END AS label_origin,
                coalesce({MODEL_LABEL[dialect]}, v.label) AS model_label
            FROM sites s JOIN captures c ON c.site_id = s.id JOIN verdicts v ON v.capture_id = c.id""",
        "labelled_sites": f"SELECT {FIELDS} FROM verdict_history WHERE is_current",
        "tampered_sites": f"SELECT {FIELDS} FROM labelled_sites WHERE tampered",
        "label_history": """
            SELECT s.url, l.label, l.site_group, l.origin, l.source, l.labelled_at, l.is_current, d.frozen,
                l.id AS label_id
            FROM labels l JOIN sites s ON s.id = l.site_id LEFT JOIN sides d ON d.site_id = l.site_id""",
        "pseudo_labelled_sites": """
            SELECT s.url, t.version AS model, p.round, p.label, p.votes
            FROM pseudo_labels p JOIN sites s ON s.id = p.site_id JOIN trainings t ON t.id = p.training_id""",
        "model_history": """
            SELECT m.version, m.recipe, m.added_at, m.is_active, m.parent,
                t.decision, t.reason, t.figures, t.rounds
            FROM models m
            LEFT JOIN trainings t ON t.id = (SELECT max(id) FROM trainings WHERE version = m.version)
            ORDER BY m.added_at, m.version""",
    }
