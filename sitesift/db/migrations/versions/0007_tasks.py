"""Models of other things than pages: each task has an active one of its own."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

MODEL_HISTORY = """
    SELECT m.version, m.recipe, m.added_at, m.is_active, m.parent,
        t.decision, t.reason, t.figures, t.rounds, m.task
    FROM models m
    LEFT JOIN trainings t ON t.id = (SELECT max(id) FROM trainings WHERE version = m.version)
    ORDER BY m.added_at, m.version"""


def upgrade() -> None:
    for table in ("models", "promotions"):
        op.add_column(table, sa.Column("task", sa.Text(), nullable=False, server_default="page"))
    if op.get_bind().dialect.name == "postgresql":
        op.execute(f"CREATE OR REPLACE VIEW model_history AS {MODEL_HISTORY}")
    else:
        op.execute("DROP VIEW model_history")
        op.execute(f"CREATE VIEW model_history AS {MODEL_HISTORY}")
