"""Name the release that computes each job, and keep users' values out of Postgres's statistics."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

PRIVATE = {
    "datasets": {"fingerprint": "text", "name": "text", "sha256": "text"},
    "chunks": {"content": "bytea"},
    "jobs": {"idempotency_key": "text", "request_sha256": "text", "error": "text", "spec": "text"},
    "runs": {"label": "text", "output": "bytea"},
    "results": {"document": "text", "rows": "bytea"},
}


def upgrade() -> None:
    # Release 0 is older than any worker, so every unfinished job starts again.
    op.add_column("jobs", sa.Column("release", sa.BigInteger, nullable=False, server_default="0"))
    # A worker of 0.1.0 that was left running ignores `release`. Now it can claim nothing.
    op.execute("ALTER TABLE runs RENAME COLUMN points TO iterations")
    if op.get_context().dialect.name == "postgresql":
        forget_statistics()


def forget_statistics() -> None:
    """Restating a column's type drops its row of `pg_statistic`, with no superuser or rewrite."""
    for table, columns in PRIVATE.items():
        for column, type_ in columns.items():
            op.execute(f'ALTER TABLE {table} ALTER "{column}" TYPE {type_}')
            op.execute(f'ALTER TABLE {table} ALTER "{column}" SET STATISTICS 0')
    op.execute("ALTER TABLE chunks ALTER content SET STORAGE EXTERNAL")  # that was dropped too
