"""Store each job's model, the models that are kept by themselves, and their evaluations."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

PRIVATE = {"models": ["name", "sha256", "summary", "columns", "file"], "results": ["model"]}


def upgrade() -> None:
    op.create_table(
        "models",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("project_id", sa.Uuid, sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("job_id", sa.Uuid),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("columns", sa.Text, nullable=False),
        sa.Column("file", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("project_id", "sha256", "name", name="models_content"),
    )
    op.create_index("models_listed", "models", ["project_id", "id"])
    op.add_column("results", sa.Column("model", sa.LargeBinary))
    model_id = sa.Column("model_id", sa.Uuid, sa.ForeignKey("models.id"))
    op.add_column("jobs", model_id, inline_references=True)  # SQLite can add no constraint later
    given = sa.text("model_id IS NOT NULL")
    op.create_index("jobs_model", "jobs", ["model_id"], postgresql_where=given, sqlite_where=given)
    if op.get_context().dialect.name == "postgresql":
        for table, columns in PRIVATE.items():
            for column in columns:
                op.execute(f'ALTER TABLE {table} ALTER "{column}" SET STATISTICS 0')
