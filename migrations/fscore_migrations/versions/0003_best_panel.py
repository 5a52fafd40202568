"""Keep each run's best panel so far."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("panel", sa.LargeBinary))
    if op.get_context().dialect.name == "postgresql":
        # Postgres's statistics would keep samples of the names after a job is erased.
        op.execute("ALTER TABLE runs ALTER panel SET STATISTICS 0")
