"""What is particular to Postgres: its URLs, its errors and the service's role.

No setting outlives a transaction, because a pooler may give the next one another connection.
"""

import re
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from fscore_store.errors import DiskFullError, StorageError, UnavailableError
from fscore_store.sql import schema

_SEVERAL_HOSTS = re.compile(r"[\w+]+://(?:[^@/]*@)?[^@/?]*,[^@/?]*(?:[/?]|$)")

# The starts of SQLSTATE codes, as in appendix A of the Postgres manual.
_TEMPORARY = ("08", "25P03", "40", "53200", "53300", "55006", "55P03", "57")
_LASTING = ("25006", "28", "3D", "3F", "42501", "42P01", "42703", "53", "54", "58", "F0", "XX")
# An attempt to connect fails with text alone.
_REFUSED = re.compile(
    r"authentication failed|no password supplied|pg_hba\.conf|does not exist|no such database"
    r"|not permitted to log in|permission denied|certificate"
)


def parse_url(text: str) -> sa.URL:
    """SQLAlchemy reads one host and port. A list of them is left to libpq."""
    if not _SEVERAL_HOSTS.match(text):
        return sa.make_url(text).set(drivername="postgresql+psycopg")
    try:
        given = conninfo_to_dict(f"postgresql://{text.partition('://')[2]}")
    except psycopg.ProgrammingError:
        raise sa.exc.ArgumentError("libpq cannot read the URL") from None
    query = {name: str(value) for name, value in given.items()}
    return sa.URL.create("postgresql+psycopg", query=query)


def arguments(url: sa.URL) -> dict[str, Any]:
    """For the driver, beside those of the URL."""
    defaults: dict[str, Any] = {"connect_timeout": 2, "tcp_user_timeout": 30_000}
    hosts = url.normalized_query.get("host", ())
    if len(hosts) > 1 or "," in "".join(hosts):
        defaults["target_session_attrs"] = "read-write"
    unset = {name: value for name, value in defaults.items() if name not in url.query}
    return unset | {"client_encoding": "UTF8"}


def begin(lock_seconds: float, idle_seconds: float) -> str:
    """Locks are taken on what a statement has just read, which needs this isolation level.

    Without the idle timeout, a frozen worker would keep its job's row for ever.
    """
    return (
        "BEGIN ISOLATION LEVEL READ COMMITTED; "
        f"SET LOCAL lock_timeout = {lock_seconds * 1000:.0f}; "
        f"SET LOCAL idle_in_transaction_session_timeout = {idle_seconds * 1000:.0f}"
    )


def set_up(connection: psycopg.Connection[Any], _record: object) -> None:
    query = "SELECT current_setting('server_encoding'), pg_backend_pid()"
    [(encoding, backend)] = connection.execute(query).fetchall()
    connection.commit()
    if encoding != "UTF8":
        connection.close()
        raise StorageError(
            f"The database's encoding is {encoding}, which cannot hold all text. Make one with "
            "`createdb --encoding UTF8 --template template0`, and restore a dump into it."
        )
    if backend != connection.info.backend_pid:  # a pooler answered the start-up, not Postgres
        connection.prepare_threshold = None


def diagnose(error: BaseException) -> Exception | None:
    """The driver's error as one of ours, unless it is a fault in fscore."""
    if not isinstance(error, psycopg.Error):
        return None
    state, name = error.sqlstate, type(error).__name__
    if isinstance(error, psycopg.errors.DiskFull) or (not state and "No space left" in str(error)):
        return DiskFullError()
    if state and state.startswith(_TEMPORARY):
        return UnavailableError(f"Postgres reports {name} ({state}).")
    if state and state.startswith(_LASTING):
        return StorageError(f"Postgres reports {name} ({state}). An operator must fix that.")
    if state or not isinstance(error, psycopg.OperationalError | psycopg.InterfaceError):
        return None
    if reason := _REFUSED.search(str(error)):
        return StorageError(
            f"Postgres refuses the connection ({reason[0]}). Check FSCORE_DATABASE_URL."
        )
    return UnavailableError("Postgres does not answer.")


def try_disk(connection: sa.Connection) -> None:
    """Make Postgres write a temporary file, which needs no right and leaves nothing behind."""
    connection.exec_driver_sql("SET LOCAL work_mem = '64kB'")
    connection.exec_driver_sql("SELECT count(*) FROM generate_series(1, 20000)")


def admit(connection: sa.Connection, role: str, password: str | None) -> None:
    """Let a role run the service. It owns nothing, so it can change no table and no trigger."""
    driver: Any = connection.connection.driver_connection
    name = sql.Identifier(role)

    def run(template: str, *parts: sql.Composable) -> None:
        statement = sql.SQL(template).format(*parts).as_string(driver)
        connection.exec_driver_sql(statement, execution_options={"no_parameters": True})

    powerful = sa.text(
        "SELECT rolcreaterole OR pg_has_role(pg_roles.oid, relowner, 'MEMBER') "
        "FROM pg_roles, pg_class WHERE rolname = :role AND pg_class.oid = 'audit'::regclass"
    )
    found = connection.scalar(powerful, {"role": role})
    if found or password == driver.info.password:
        raise StorageError(
            f"The role {role} could act as the tables' owner. "
            "Give the service a plain role, with a password of its own."
        )
    if found is None:
        run("CREATE ROLE {} LOGIN", name)
    if password:
        hashed = driver.pgconn.encrypt_password(password.encode(), role.encode()).decode()
        run("ALTER ROLE {} PASSWORD {}", name, sql.Literal(hashed))
    rights = dict.fromkeys(schema.metadata.tables, "SELECT, INSERT, UPDATE, DELETE")
    rights |= {"audit": "SELECT, INSERT", "alembic_version": "SELECT"}
    for table, allowed in rights.items():
        run("GRANT {} ON {} TO {}", sql.SQL(allowed), sql.Identifier(table), name)
