"""What `retry` needs, and PostgreSQL's upkeep of a busy queue."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("captures", sa.Column("bare", sa.Boolean(), nullable=False, server_default=sa.false()))
    if op.get_bind().dialect.name == "postgresql":
        # By default a fifth of a table must be dead first, and every claim would step over those rows.
        op.execute(
            "ALTER TABLE jobs SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000,"
            " autovacuum_vacuum_cost_delay = 0, vacuum_index_cleanup = on)"
        )
        # They arrive compressed.
        op.execute("ALTER TABLE blobs ALTER COLUMN deflated SET STORAGE EXTERNAL")
