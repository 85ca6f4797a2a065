"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Json = sa.JSON().with_variant(JSONB, "postgresql")
Time = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("sha256", sa.LargeBinary(), nullable=False),
        sa.Column("deflated", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("sha256", name=op.f("blobs_pk")),
    )
    op.create_table(
        "hosts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("delay", sa.Double(), nullable=False),
        sa.Column("next_at", sa.Double(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("booked_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("hosts_pk")),
    )
    op.create_table(
        "models",
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("added_at", Time, nullable=False),
        sa.PrimaryKeyConstraint("version", name=op.f("models_pk")),
    )
    op.create_table(
        "sites",
        sa.Column("id", Id, nullable=False),
        sa.Column("url_hash", sa.LargeBinary(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("sites_pk")),
        sa.UniqueConstraint("url_hash", name=op.f("sites_url_hash_key")),
    )
    op.create_index(op.f("sites_by_host"), "sites", ["host"], unique=False)
    op.create_index("sites_by_url", "sites", ["url"], unique=False, postgresql_using="hash")
    op.create_table(
        "tallies",
        sa.Column("list", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("result", sa.Text(), nullable=False),
        sa.Column("shard", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("list", "stage", "result", "shard", name=op.f("tallies_pk")),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("node", sa.Text(), nullable=False),
        sa.Column("pid_space", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("parent", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("done", sa.BigInteger(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("workers_pk")),
    )
    op.create_table(
        "captures",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("archive", sa.Text(), nullable=False),
        sa.Column("list", sa.Text(), nullable=False),
        sa.Column(
            "route", sa.Text(), nullable=False, comment="A digest of the network settings of the visit"
        ),
        sa.Column("scanned_at", Time, nullable=False),
        sa.Column("final_url", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("notes", Json, nullable=False),
        sa.Column("status", sa.Integer(), nullable=True),
        sa.Column("ip", sa.Text(), nullable=True),
        sa.Column("chain", Json, nullable=False),
        sa.Column("certificate_error", sa.Text(), nullable=True),
        sa.Column("dead_end", sa.Text(), nullable=True),
        sa.Column("passing", sa.Boolean(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("document", sa.LargeBinary(), nullable=True),
        sa.Column("html", sa.LargeBinary(), nullable=True),
        sa.Column("screenshot", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["document"], ["blobs.sha256"], name=op.f("captures_document_fk")),
        sa.ForeignKeyConstraint(["html"], ["blobs.sha256"], name=op.f("captures_html_fk")),
        sa.ForeignKeyConstraint(["screenshot"], ["blobs.sha256"], name=op.f("captures_screenshot_fk")),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name=op.f("captures_site_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("captures_pk")),
    )
    op.create_index(op.f("captures_by_site_id"), "captures", ["site_id"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("archive", sa.Text(), nullable=False),
        sa.Column("bare", sa.Boolean(), nullable=False),
        sa.Column("list", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("run", sa.Text(), nullable=True, comment="The scan that waits for it, if any"),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("booked", sa.Boolean(), nullable=False, comment="`due_at` is its turn at a busy host"),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("crashes", sa.Integer(), server_default="0", nullable=False),
        sa.Column("capture_id", Id, nullable=True),
        sa.Column("worker", sa.Text(), nullable=True),
        sa.Column("token", sa.Text(), nullable=True),
        sa.Column("lease_until", sa.Double(), nullable=True),
        sa.CheckConstraint("(stage = 'analyse') = (capture_id IS NOT NULL)", name="analysis_has_a_capture"),
        sa.CheckConstraint("(token IS NULL) = (lease_until IS NULL)", name="token_has_a_lease"),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name=op.f("jobs_capture_id_fk")),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name=op.f("jobs_site_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("jobs_pk")),
        sa.UniqueConstraint("site_id", "archive", name=op.f("jobs_site_id_key")),
    )
    op.create_index("jobs_in_order", "jobs", ["stage", "priority", "booked", "due_at", "id"], unique=False)
    op.create_index(
        "jobs_leased",
        "jobs",
        ["lease_until"],
        unique=False,
        sqlite_where=sa.text("lease_until IS NOT NULL"),
        postgresql_where=sa.text("lease_until IS NOT NULL"),
    )
    op.create_index(
        "jobs_of_run",
        "jobs",
        ["run", "stage", "priority", "booked", "due_at", "id"],
        unique=False,
        sqlite_where=sa.text("run IS NOT NULL"),
        postgresql_where=sa.text("run IS NOT NULL"),
    )
    op.create_table(
        "verdicts",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("capture_id", Id, nullable=False),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.Column("judged_at", Time, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("confidence", sa.Double(), nullable=True),
        sa.Column("needs_review", sa.Boolean(), nullable=False),
        sa.Column("tampered", sa.Boolean(), nullable=False),
        sa.Column("cloaked", sa.Boolean(), nullable=True),
        sa.Column("scores", Json, nullable=False),
        sa.Column("reasons", Json, nullable=False),
        sa.Column("findings", Json, nullable=False),
        sa.Column("ocr", Json, nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.CheckConstraint("(state = 'ok') = (label IS NOT NULL)", name="state_is_not_topic"),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name=op.f("verdicts_capture_id_fk")),
        sa.ForeignKeyConstraint(["model"], ["models.version"], name=op.f("verdicts_model_fk")),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name=op.f("verdicts_site_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("verdicts_pk")),
    )
    op.create_index(
        "one_current_verdict",
        "verdicts",
        ["site_id"],
        unique=True,
        sqlite_where=sa.text("is_current"),
        postgresql_where=sa.text("is_current"),
    )
    op.create_index(op.f("verdicts_by_capture_id"), "verdicts", ["capture_id"], unique=False)
