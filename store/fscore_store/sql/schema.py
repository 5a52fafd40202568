"""The tables. Constraints and partial indexes hold the queue's invariants."""

import secrets
import time
from datetime import UTC, datetime
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy import CheckConstraint, Column, ForeignKey, Index, Table, UniqueConstraint


class Instant(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> UUID:
    """A version 7 UUID (RFC 9562). These sort by time, so an id is also a list's cursor."""
    millis, nanos = divmod(time.time_ns(), 10**6)
    return UUID(
        int=millis << 80 | 7 << 76 | (nanos * 4096 // 10**6) << 64 | 2 << 62 | secrets.randbits(62)
    )


def _id() -> Column[UUID]:
    return Column("id", sa.Uuid, primary_key=True, default=new_id)


def _project() -> Column[UUID]:
    return Column("project_id", ForeignKey("projects.id"), nullable=False)


def _part_of(owner: str) -> Column[UUID]:
    return Column(f"{owner}_id", ForeignKey(f"{owner}s.id", ondelete="CASCADE"), primary_key=True)


def _created() -> Column[datetime]:
    return Column("created_at", Instant, nullable=False, default=now)


def _count(name: str) -> Column[int]:
    return Column(name, sa.BigInteger, nullable=False, default=0)


def _keywords() -> Column[str]:
    return Column("keywords", sa.Text, nullable=False, server_default="")


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))


metadata = sa.MetaData()

projects = Table(
    "projects",
    metadata,
    _id(),
    Column("name", sa.Text, nullable=False),
    UniqueConstraint("name", name="projects_name"),
)

keys = Table(
    "keys",
    metadata,
    _id(),
    _project(),
    Column("name", sa.Text, nullable=False),
    Column("sha256", sa.Text, nullable=False),
    Column("read_only", sa.Boolean, nullable=False),
    Column("first", sa.Boolean, nullable=False, default=False),
    _created(),
    Column("revoked_at", Instant),
    UniqueConstraint("sha256", name="keys_sha256"),
)

datasets = Table(
    "datasets",
    metadata,
    _id(),
    _project(),
    Column("fingerprint", sa.Text),  # of the bytes and read options; null until all is stored
    Column("name", sa.Text, nullable=False),
    Column("sha256", sa.Text, nullable=False),
    _count("size"),
    _count("rows"),
    _count("n_columns"),
    _created(),
    Column("uploaded_at", Instant, nullable=False, default=now),  # the latest time: for retention
    _keywords(),
    UniqueConstraint("project_id", "fingerprint", name="datasets_fingerprint"),
    Index("datasets_listed", "project_id", "id"),
)

# The parts of a dataset, such as its `original`, in pieces: both databases cap a value at 1 GB.
chunks = Table(
    "chunks",
    metadata,
    _part_of("dataset"),
    Column("part", sa.Text, primary_key=True),
    Column("number", sa.Integer, primary_key=True),
    Column("content", sa.LargeBinary, nullable=False),
)

# A model that is kept by itself, and so outlives the job and the table that it came from.
models = Table(
    "models",
    metadata,
    _id(),
    _project(),
    _created(),
    Column("name", sa.Text, nullable=False),
    Column("sha256", sa.Text, nullable=False),
    Column("job_id", sa.Uuid),  # no foreign key: the job may be gone
    _count("size"),
    Column("summary", sa.Text, nullable=False),  # JSON
    Column("columns", sa.Text, nullable=False),  # JSON
    Column("file", sa.LargeBinary, nullable=False),
    _keywords(),
    UniqueConstraint("project_id", "sha256", "name", name="models_content"),
    Index("models_listed", "project_id", "id"),
)

jobs = Table(
    "jobs",
    metadata,
    _id(),
    _project(),
    Column("kind", sa.Text, nullable=False),
    Column("state", sa.Text, nullable=False),
    Column("dataset_id", sa.Uuid),
    Column("parent_id", ForeignKey("jobs.id", ondelete="CASCADE")),  # a prediction's job
    Column("model_id", ForeignKey("models.id")),  # an evaluation's model
    Column("idempotency_key", sa.Text),
    Column("request_sha256", sa.Text, nullable=False),
    _count("runs"),  # not counting the combining run, whose number this is
    Column("release", sa.BigInteger, nullable=False, server_default="0"),  # see `releases`
    _count("waiting"),
    _count("running"),
    _count("done"),
    _count("last_event"),
    _count("evaluations"),
    _count("lost_leases"),
    Column("seconds", sa.Double, nullable=False, default=0),
    _created(),
    Column("started_at", Instant),
    Column("served_at", Instant),  # when it last used up a turn
    Column("finished_at", Instant),
    Column("error", sa.Text),
    Column("spec", sa.Text),
    Column("headline", sa.Text),  # JSON, once a job has succeeded
    _keywords(),
    UniqueConstraint("project_id", "idempotency_key", name="jobs_idempotency"),
    CheckConstraint("(finished_at IS NULL) = (state IN ('queued', 'running'))", name="jobs_state"),
    CheckConstraint("(error IS NOT NULL) = (state = 'failed')", name="jobs_error"),
    CheckConstraint("waiting >= 0 AND running >= 0 AND done <= runs + 1", name="jobs_counts"),
    Index("jobs_listed", "project_id", "kind", "id"),
    _partial("jobs_active", "project_id", where="finished_at IS NULL"),
    _partial("jobs_served", "project_id", "served_at", where="served_at IS NOT NULL"),
    _partial("jobs_parent", "parent_id", where="parent_id IS NOT NULL"),
    _partial("jobs_model", "model_id", where="model_id IS NOT NULL"),
)

# No cascade from the dataset: it cannot go while anything derived from it remains.
inputs = Table(
    "inputs",
    metadata,
    _part_of("job"),
    Column("dataset_id", ForeignKey("datasets.id"), primary_key=True),
    Index("inputs_dataset", "dataset_id"),
)

runs = Table(
    "runs",
    metadata,
    _part_of("job"),
    Column("number", sa.Integer, primary_key=True),
    Column("label", sa.Text, nullable=False),
    Column("state", sa.Text, nullable=False, default="queued"),
    _count("attempt"),  # the fencing token
    _count("lost_leases"),
    _count("iterations"),  # how many are stored
    Column("lease_until", sa.Double),  # seconds since 1970, on the database's clock
    Column("output", sa.LargeBinary),
    Column("panel", sa.LargeBinary),  # of its last stored iteration: compressed JSON
    CheckConstraint("(lease_until IS NOT NULL) = (state = 'running')", name="runs_lease"),
    Index("runs_next", "job_id", "state", "number"),
    _partial("runs_leased", "lease_until", where="lease_until IS NOT NULL"),
)

# A job's log, in order: `state` and `restart` events, and the `iteration`s of its runs.
events = Table(
    "events",
    metadata,
    _part_of("job"),
    Column("id", sa.BigInteger, primary_key=True),
    Column("kind", sa.Text, nullable=False),
    Column("state", sa.Text),
    Column("run", sa.Integer),
    Column("iteration", sa.Integer),
    Column("best_fitness", sa.Double),
    Column("mean_fitness", sa.Double),
    Column("n_features", sa.Integer),
    Column("evaluations", sa.BigInteger),
    UniqueConstraint("job_id", "run", "iteration", name="events_iteration"),
)

results = Table(
    "results",
    metadata,
    _part_of("job"),
    Column("document", sa.Text, nullable=False),  # JSON, with the final mask
    Column("rows", sa.LargeBinary),  # CSV
    Column("model", sa.LargeBinary),  # a job's model file; see `resources.job_models`
)

# Sums over all jobs that ended in each state. They outlive deletion, so metrics never fall.
totals = Table(
    "totals",
    metadata,
    Column("state", sa.Text, primary_key=True),
    _count("jobs"),
    _count("done"),
    _count("evaluations"),
    _count("lost_leases"),
    Column("seconds", sa.Double, nullable=False),
)

# Triggers refuse to change or delete a row.
audit = Table(
    "audit",
    metadata,
    _id(),
    _project(),
    _created(),
    Column("key_id", sa.Uuid),
    Column("request_id", sa.Uuid),
    Column("action", sa.Text, nullable=False),
    Column("kind", sa.Text, nullable=False),
    Column("subject_id", sa.Uuid, nullable=False),
    Index("audit_listed", "project_id", "id"),
)
