"""Connections, transactions and the clock, alike on Postgres and SQLite."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from fscore_store.errors import FAULTS, DiskFullError, UnavailableError
from fscore_store.settings import Settings
from fscore_store.sql import postgres, schema, sqlite

log = logging.getLogger("fscore.store")

Row = sa.Row[*tuple[Any, ...]]

LOCK_SECONDS = 4
"""The longest wait for a lock, after which the database counts as unavailable."""
SCRUB_SECONDS = 1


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
    """One process's pool of connections. The driver's errors come out as `errors.FAULTS`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        url = _url(settings)
        self.sqlite = url.get_backend_name() == "sqlite"
        self._file: sqlite.File | None = None
        set_up: Callable[[Any, object], None]
        if self.sqlite:
            self._file = sqlite.File(Path(url.database or ""), LOCK_SECONDS)
            arguments: dict[str, Any] = {"timeout": LOCK_SECONDS}
            set_up, diagnose, self._begin = sqlite.set_up, self._file.diagnose, "BEGIN IMMEDIATE"
        else:
            arguments = postgres.arguments(url)
            set_up, diagnose = postgres.set_up, postgres.diagnose
            self._begin = postgres.begin(LOCK_SECONDS, max(settings.lease_seconds, 5))
        self.engine = sa.create_engine(
            url,
            connect_args=arguments,
            isolation_level="AUTOCOMMIT",
            pool_size=10,
            pool_timeout=10,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        sa.event.listen(self.engine, "connect", set_up, insert=True)
        sa.event.listen(self.engine, "handle_error", lambda on: diagnose(on.original_exception))

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each statement sees the latest commit."""
        with self.engine.connect() if self.sqlite else self._transaction() as connection:
            yield connection

    @contextmanager
    def write(self, size: int = 0) -> Iterator[sa.Connection]:
        """A transaction, which says how many bytes it adds if that is many.

        SQLite has no row locks, so there it excludes all other writers.
        """
        with self._file.turn() if self._file else nullcontext(), self._transaction() as connection:
            if self._file and size:
                self._file.check_room(connection, size)
            yield connection

    def erase(self, deletion: Callable[[sa.Connection], object]) -> None:
        """Run a deletion in a transaction, for which a full disk still has room."""
        try:
            with self.write() as connection:
                deletion(connection)
        except DiskFullError:
            if not self._file:
                raise
            self._file.spend_reserve()
            self._file.empty_log(self.engine)
            with self.write() as connection:
                deletion(connection)

    def scrub(self) -> None:
        """After a deletion, empty SQLite's log, which holds copies of the rows.

        While a backup is reading them they must stay, and `tidy` removes them later.
        """
        deadline = time.monotonic() + SCRUB_SECONDS
        with suppress(*FAULTS):
            while self._file and time.monotonic() < deadline:
                try:
                    if self._file.empty_log(self.engine):
                        return
                except DiskFullError:
                    self._file.spend_reserve()
                time.sleep(0.1)
        if self._file:
            log.warning("deleted data stays in SQLite's files until their readers have finished")

    def tidy(self) -> None:
        """Empty SQLite's log whatever it holds, so that no crash can make us forget an erasure."""
        if self._file and self._file.empty_log(self.engine):
            self._file.keep_reserve()

    def check(self) -> None:
        """Raise the fault that would stop a write now, if there is one."""
        with self.write() as connection:
            for table in (schema.jobs, schema.runs, schema.events):
                connection.execute(sa.delete(table).where(sa.false()))
            if self._file:
                self._file.try_disk()
            else:
                postgres.try_disk(connection)

    def page(
        self, table: sa.FromClause, *where: sa.ColumnElement[bool], before: UUID | None, limit: int
    ) -> tuple[list[Row], UUID | None]:
        """Rows from newest to oldest, and the cursor of the next page if there is one."""
        query = sa.select(table).where(*where).order_by(table.c.id.desc()).limit(limit + 1)
        with self.read() as connection:
            rows = list(connection.execute(query.where(table.c.id < before) if before else query))
        return rows[:limit], rows[limit - 1].id if len(rows) > limit else None

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            try:
                connection.exec_driver_sql(self._begin)
            except UnavailableError:
                if not connection.invalidated:
                    raise
                connection.rollback()  # it died while in the pool, and this makes a new one
                connection.exec_driver_sql(self._begin)
            yield connection
            connection.commit()


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.private_file("fscore.sqlite")))
    text = settings.database_url.get_secret_value()
    try:
        if text.partition(":")[0].partition("+")[0] in ("postgres", "postgresql"):
            return postgres.parse_url(text)
        url = sa.make_url(text)
    except ValueError:
        raise sa.exc.ArgumentError("the port is not a number") from None
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise sa.exc.ArgumentError("the database must be Postgres or a SQLite file")
    return url
