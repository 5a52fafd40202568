"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)


def required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False) for name, type_ in types.items()]


def optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_) for name, type_ in types.items()]


def counts(names: str) -> list[sa.Column[Any]]:
    return required(**dict.fromkeys(names.split(), sa.BigInteger))


def owned() -> list[sa.Column[Any]]:
    return [
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("project_id", sa.Uuid, sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
    ]


def part_of(owner: str) -> sa.Column[Any]:
    cascade = sa.ForeignKey(f"{owner}s.id", ondelete="CASCADE")
    return sa.Column(f"{owner}_id", sa.Uuid, cascade, primary_key=True)


def partial(name: str, table: str, columns: list[str], where: str) -> None:
    condition = sa.text(where)
    op.create_index(name, table, columns, postgresql_where=condition, sqlite_where=condition)


def upgrade() -> None:
    create_access()
    create_datasets()
    create_jobs()
    create_records()
    create_audit()


def create_access() -> None:
    op.create_table(
        "projects",
        sa.Column("id", sa.Uuid, primary_key=True),
        *required(name=sa.Text),
        sa.UniqueConstraint("name", name="projects_name"),
    )
    op.create_table(
        "keys",
        *owned(),
        *required(name=sa.Text, sha256=sa.Text, read_only=sa.Boolean, first=sa.Boolean),
        *optional(revoked_at=TIME),
        sa.UniqueConstraint("sha256", name="keys_sha256"),
    )


def create_datasets() -> None:
    op.create_table(
        "datasets",
        *owned(),
        *optional(fingerprint=sa.Text),
        *required(name=sa.Text, sha256=sa.Text, uploaded_at=TIME),
        *counts("size rows n_columns"),
        sa.UniqueConstraint("project_id", "fingerprint", name="datasets_fingerprint"),
    )
    op.create_index("datasets_listed", "datasets", ["project_id", "id"])
    op.create_table(
        "chunks",
        part_of("dataset"),
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        *required(content=sa.LargeBinary),
    )
    if op.get_context().dialect.name == "postgresql":  # compressing would double an upload's time
        op.execute("ALTER TABLE chunks ALTER content SET STORAGE EXTERNAL")


def create_jobs() -> None:
    op.create_table(
        "jobs",
        *owned(),
        sa.Column("parent_id", sa.Uuid, sa.ForeignKey("jobs.id", ondelete="CASCADE")),
        *required(kind=sa.Text, state=sa.Text, request_sha256=sa.Text, seconds=sa.Double),
        *counts("runs waiting running done last_event evaluations lost_leases"),
        *optional(started_at=TIME, served_at=TIME, finished_at=TIME),
        *optional(dataset_id=sa.Uuid, idempotency_key=sa.Text, error=sa.Text, spec=sa.Text),
        sa.UniqueConstraint("project_id", "idempotency_key", name="jobs_idempotency"),
        sa.CheckConstraint(
            "(finished_at IS NULL) = (state IN ('queued', 'running'))", "jobs_state"
        ),
        sa.CheckConstraint("(error IS NOT NULL) = (state = 'failed')", "jobs_error"),
        sa.CheckConstraint("waiting >= 0 AND running >= 0 AND done <= runs + 1", "jobs_counts"),
    )
    op.create_index("jobs_listed", "jobs", ["project_id", "kind", "id"])
    partial("jobs_active", "jobs", ["project_id"], "finished_at IS NULL")
    partial("jobs_served", "jobs", ["project_id", "served_at"], "served_at IS NOT NULL")
    partial("jobs_parent", "jobs", ["parent_id"], "parent_id IS NOT NULL")
    op.create_table(
        "inputs",
        part_of("job"),
        sa.Column("dataset_id", sa.Uuid, sa.ForeignKey("datasets.id"), primary_key=True),
    )
    op.create_index("inputs_dataset", "inputs", ["dataset_id"])
    op.create_table(
        "runs",
        part_of("job"),
        sa.Column("number", sa.Integer, primary_key=True),
        *required(label=sa.Text, state=sa.Text),
        *counts("attempt lost_leases points"),
        *optional(lease_until=sa.Double, output=sa.LargeBinary),
        sa.CheckConstraint("(lease_until IS NOT NULL) = (state = 'running')", "runs_lease"),
    )
    op.create_index("runs_next", "runs", ["job_id", "state", "number"])
    partial("runs_leased", "runs", ["lease_until"], "lease_until IS NOT NULL")


def create_records() -> None:
    op.create_table(
        "events",
        part_of("job"),
        sa.Column("id", sa.BigInteger, primary_key=True),
        *required(kind=sa.Text),
        *optional(state=sa.Text, run=sa.Integer, iteration=sa.Integer, n_features=sa.Integer),
        *optional(best_fitness=sa.Double, mean_fitness=sa.Double, evaluations=sa.BigInteger),
        sa.UniqueConstraint("job_id", "run", "iteration", name="events_iteration"),
    )
    op.create_table(
        "results", part_of("job"), *required(document=sa.Text), *optional(rows=sa.LargeBinary)
    )
    op.create_table(
        "totals",
        sa.Column("state", sa.Text, primary_key=True),
        *counts("jobs done evaluations lost_leases"),
        *required(seconds=sa.Double),
    )
    for state in ("succeeded", "failed", "cancelled"):
        op.execute(f"INSERT INTO totals VALUES ('{state}', 0, 0, 0, 0, 0)")


def create_audit() -> None:
    op.create_table(
        "audit",
        *owned(),
        *optional(key_id=sa.Uuid, request_id=sa.Uuid),
        *required(action=sa.Text, kind=sa.Text, subject_id=sa.Uuid),
    )
    op.create_index("audit_listed", "audit", ["project_id", "id"])
    refusal = "'the audit trail is append-only'"
    if op.get_context().dialect.name == "sqlite":
        for change in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER audit_no_{change} BEFORE {change} ON audit "
                f"BEGIN SELECT RAISE(ABORT, {refusal}); END"
            )
    else:
        op.execute(
            "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN RAISE EXCEPTION {refusal}; END $$"
        )
        op.execute(
            "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit "
            "EXECUTE FUNCTION audit_refuse()"
        )
