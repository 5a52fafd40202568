"""Give tables, models and work the words by which lists find them, and jobs a headline."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    connection = op.get_bind()
    op.add_column("jobs", sa.Column("headline", sa.Text))
    if connection.dialect.name == "postgresql":
        op.execute("ALTER TABLE jobs ALTER headline SET STATISTICS 0")
    found = {"datasets": _of_datasets, "models": _of_models, "jobs": _of_jobs}
    for table, words_of in found.items():
        op.add_column(table, sa.Column("keywords", sa.Text, nullable=False, server_default=""))
        if connection.dialect.name == "postgresql":
            op.execute(f"ALTER TABLE {table} ALTER keywords SET STATISTICS 0")
        if rows := [{"id": id, "words": _fold(words)} for id, words in words_of(connection)]:
            connection.execute(
                sa.text(f"UPDATE {table} SET keywords = :words WHERE id = :id"), rows
            )


def _of_datasets(connection: sa.Connection) -> Iterator[tuple[object, list[str]]]:
    for id, name in connection.exec_driver_sql("SELECT id, name FROM datasets"):
        yield id, [name]


def _of_models(connection: sa.Connection) -> Iterator[tuple[object, list[str]]]:
    for id, name, summary in connection.exec_driver_sql("SELECT id, name, summary FROM models"):
        yield id, [name, json.loads(summary)["target"]]


def _of_jobs(connection: sa.Connection) -> Iterator[tuple[object, list[str]]]:
    tables = defaultdict(list)
    read = "SELECT job_id, name FROM inputs JOIN datasets ON datasets.id = dataset_id"
    for id, name in connection.exec_driver_sql(read):
        tables[id].append(name)
    specs = sa.text("SELECT id, spec FROM jobs").execution_options(yield_per=100)
    for id, text in connection.execute(specs):
        spec = json.loads(text or "{}")
        questions, algorithms = spec.get("datasets", [spec]), spec.get("algorithms", [])
        words = [each.get(field) for each in questions for field in ("name", "target")]
        words += [spec.get("algorithm", {}).get("name"), *(each["label"] for each in algorithms)]
        yield id, [*filter(None, words), *tables[id]]


def _fold(words: Iterable[str]) -> str:
    return unicodedata.normalize("NFKC", " ".join(words)).casefold().replace("\0", " ")
