"""What the console, the exports and `purge` need."""

import sqlalchemy as sa
from alembic import op

from sitesift.db import trigrams

revision = "0005"
down_revision = "0004"

# Each index's table, columns and condition.
INDEXES = {
    "verdicts_by_label": ("verdicts", "label capture_id", "is_current"),
    "verdicts_by_state": ("verdicts", "state capture_id", "is_current"),
    "verdicts_by_mirror": ("verdicts", "mirror_group capture_id", "is_current"),
    "verdicts_tampered": ("verdicts", "capture_id", "is_current AND tampered"),
    "verdicts_overruled": ("verdicts", "capture_id", "is_current AND origin IS NOT NULL"),
    "verdicts_in_doubt": ("verdicts", "confidence capture_id", "is_current AND needs_review"),
    "verdicts_to_review": ("verdicts", "capture_id", "is_current AND needs_review"),
    "verdicts_held": ("verdicts", "capture_id", "is_current AND needs_review AND held IS NOT NULL"),
    "verdicts_to_follow": ("verdicts", "id", "is_current AND NOT followed AND label <> 'normal'"),
    "verdicts_by_judged_at": ("verdicts", "judged_at id", None),
    "captures_by_list": ("captures", "list id", None),
    "captures_by_document": ("captures", "document", "document IS NOT NULL"),
    "captures_by_html": ("captures", "html", "html IS NOT NULL"),
    "captures_by_screenshot": ("captures", "screenshot", "screenshot IS NOT NULL"),
    "mirror_marks_by_capture_id": ("mirror_marks", "capture_id", None),
    "jobs_by_capture_id": ("jobs", "capture_id", "capture_id IS NOT NULL"),
}
LABEL_CHANGES = """
    CREATE VIEW label_changes AS
    SELECT url, host, old_label, new_label, scanned_at, model FROM (
        SELECT url, host, model_label AS new_label, scanned_at, model,
            lag(model_label) OVER visits AS old_label
        FROM verdict_history WHERE label IS NOT NULL
        WINDOW visits AS (PARTITION BY url, host, archive ORDER BY verdict_id)
    ) AS steps WHERE old_label <> new_label"""


def upgrade() -> None:
    op.add_column("captures", sa.Column("purged", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("verdicts", sa.Column("followed", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("verdicts", sa.Column("held", sa.Text()))
    op.add_column("verdicts", sa.Column("mirror_group", sa.BigInteger()))
    _add_tables()
    for name, (table, columns, condition) in INDEXES.items():
        where = sa.text(condition) if condition else None
        op.create_index(name, table, columns.split(), sqlite_where=where, postgresql_where=where)
    op.execute(LABEL_CHANGES)
    trigrams.create_index(op.get_bind())


def _add_tables() -> None:
    op.create_table(
        "allowed",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("added_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("name", name="allowed_pk"),
    )
    op.create_table(
        "chores",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("done_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="chores_pk"),
    )
    op.create_table(
        "mirror_marks",
        sa.Column("mark", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("capture_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("mark", "capture_id", name="mirror_marks_pk"),
    )
