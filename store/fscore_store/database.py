"""Connections, transactions and the clock, alike on Postgres and SQLite."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from fscore_store.settings import Settings

Row = sa.Row[*tuple[Any, ...]]


class _Clock(sa.FunctionElement[float]):
    type = sa.Double()
    inherit_cache = True


@compiles(_Clock)
def _clock_sql(_clock: _Clock, compiler: SQLCompiler, **_options: object) -> str:
    if compiler.dialect.name == "sqlite":
        return "((julianday('now') - 2440587.5) * 86400)"
    return "date_part('epoch', clock_timestamp())"


CLOCK = _Clock()
"""Seconds since 1970 by the database, so that leases do not depend on the workers' clocks."""


class Database:
    """One process's pool of connections."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        url = _url(settings)
        self.sqlite = url.get_backend_name() == "sqlite"
        if self.sqlite:
            # SQLite gives its log files the permissions of this one.
            path = Path(url.database or "")
            if not path.exists():
                path.touch(mode=0o600)
            arguments: dict[str, Any] = {"timeout": 30}
        else:
            # Without the idle timeout, a frozen worker would keep its job's row for ever.
            idle = f"-c idle_in_transaction_session_timeout={max(settings.lease_seconds, 5):.0f}s"
            arguments = {
                "connect_timeout": 2,
                "tcp_user_timeout": 30_000,
                "options": f"{url.query.get('options', '')} {idle}",
            }
        self.engine = sa.create_engine(
            url,
            connect_args=arguments,
            isolation_level="AUTOCOMMIT",
            pool_size=10,
            pool_timeout=10,
            pool_use_lifo=True,
            pool_pre_ping=not self.sqlite,
            hide_parameters=True,
        )
        if self.sqlite:
            sa.event.listen(self.engine, "connect", _set_pragmas)

    def read(self) -> sa.Connection:
        """A connection outside any transaction: each statement sees the latest commit."""
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction. SQLite has no row locks, so there it takes the file's write lock."""
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.sqlite else "BEGIN")
            yield connection

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which still holds copies of deleted rows."""
        if not self.sqlite:
            return
        deadline = time.monotonic() + 30
        with self.read() as connection:
            # It reports "busy" at once, without waiting, while another checkpoint is under way.
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                if time.monotonic() > deadline:
                    return
                time.sleep(0.05)

    def page(
        self, table: sa.Table, *where: sa.ColumnElement[bool], before: UUID | None, limit: int
    ) -> tuple[list[Row], UUID | None]:
        """Rows from newest to oldest, and the cursor of the next page if there is one."""
        query = sa.select(table).where(*where).order_by(table.c.id.desc()).limit(limit + 1)
        with self.read() as connection:
            rows = list(connection.execute(query.where(table.c.id < before) if before else query))
        return rows[:limit], rows[limit - 1].id if len(rows) > limit else None


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.private_file("fscore.sqlite")))
    url = sa.make_url(settings.database_url.get_secret_value())
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise sa.exc.ArgumentError("the database must be Postgres or a SQLite file")
    return url


def _set_pragmas(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}").close()
