"""What is particular to SQLite: turns to write, emptying its log, and room kept for deletions."""

import fcntl
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from fscore_store.errors import NO_ROOM, DiskFullError, StorageError, UnavailableError

OLDEST = (3, 31)
LOG_BYTES = 5 * 2**20
"""The write-ahead log needs this much room for a piece of an upload."""
RESERVE_BYTES = 16 * 2**20

_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")
_READER_MILLISECONDS = 20
"""Writers wait while a checkpoint does, so it outwaits a request's read but not a backup."""


class File:
    """The database's file, and those beside it."""

    def __init__(self, path: Path, lock_seconds: float) -> None:
        if sqlite3.sqlite_version_info < OLDEST:
            raise StorageError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and fscore needs "
                f"{OLDEST[0]}.{OLDEST[1]} or later. Use a newer Python, or Postgres."
            )
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its log files the permissions of this one
        self._path, self._lock_seconds = path.resolve(), lock_seconds
        self._log, self._lock, self._reserve = (
            Path(f"{self._path}-{suffix}") for suffix in ("wal", "lock", "reserve")
        )

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Exclude every other write and checkpoint, of any thread or process.

        Up to SQLite 3.51.2, a commit that restarts the log while another connection begins a
        checkpoint can corrupt the database (sqlite.org/wal.html, "The WAL-Reset Bug"). SQLite's
        own write lock does not cover the checkpoint that follows a commit, and this one does.
        """
        deadline, pause = time.monotonic() + self._lock_seconds, 0.0005
        with _explained():
            lock = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > deadline:
                    raise UnavailableError("Another process is keeping SQLite's write lock.")
                time.sleep(pause)
                pause = min(2 * pause, 0.005)
            yield
        finally:
            os.close(lock)

    def empty_log(self, engine: sa.Engine) -> bool:
        """Move the log into the database and truncate it. False if a reader still needs it."""
        if not self._logged():
            return True
        with self.turn(), engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {_READER_MILLISECONDS}")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {self._lock_seconds * 1000:.0f}")

    def try_disk(self) -> None:
        if shutil.disk_usage(self._path).free + self._logged() < LOG_BYTES:
            raise DiskFullError

    def check_room(self, connection: sa.Connection, size: int) -> None:
        """Refuse to grow into the last of the disk, where no checkpoint could empty the log."""
        pages, spare, page_size = (
            connection.exec_driver_sql(f"PRAGMA {name}").scalar_one()
            for name in ("page_count", "freelist_count", "page_size")
        )
        growth = pages * page_size + max(0, size - spare * page_size) - self._path.stat().st_size
        if growth > 0 and shutil.disk_usage(self._path).free < growth + size + LOG_BYTES:
            raise DiskFullError

    def keep_reserve(self) -> None:
        """Hold disk space in a file, because a deletion logs every page that it zeroes."""
        with self.turn(), _explained():
            disk = shutil.disk_usage(self._path)
            wanted = min(RESERVE_BYTES + self._path.stat().st_size // 10, disk.total // 4)
            self._reserve.touch(mode=0o600)
            lacking = wanted - self._reserve.stat().st_size
            size = min(lacking, disk.free - 2 * LOG_BYTES, RESERVE_BYTES)
            if size >= 2**20:
                with self._reserve.open("ab") as reserve:
                    reserve.write(os.urandom(size))  # zeros would take no room on some disks

    def spend_reserve(self) -> None:
        self._reserve.unlink(missing_ok=True)

    def diagnose(self, error: BaseException) -> Exception | None:
        """The driver's error as one of ours, unless it is a fault in fscore."""
        name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
        kind = name.partition("_")[2].partition("_")[0]
        if kind in ("BUSY", "LOCKED", "PROTOCOL"):
            return UnavailableError(f"SQLite reports {name}.")
        # A full disk is an I/O error when the log's index is what cannot grow.
        if kind == "FULL" or (kind == "IOERR" and shutil.disk_usage(self._path).free < LOG_BYTES):
            return DiskFullError()
        if kind in ("IOERR", "CORRUPT", "NOTADB", "READONLY", "CANTOPEN", "PERM"):
            return StorageError(
                f"SQLite reports {name}. An operator must check the database's file, "
                "its permissions, its disk and any quota."
            )
        return None

    def _logged(self) -> int:
        with suppress(FileNotFoundError):
            return self._log.stat().st_size
        return 0


def set_up(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}").close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise DiskFullError from error
        raise StorageError(f"The database's folder cannot be written: {error.strerror}.") from error
