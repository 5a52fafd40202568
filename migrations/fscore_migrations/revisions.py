"""Bring a database to this release's schema, or refuse one that is not at it."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from fscore_store.sql.database import Database

_FOLDER = Path(__file__).parent
_LOCK = int.from_bytes(b"fscore")


class SchemaError(Exception):
    """The database and this release do not match."""


def upgrade(db: Database) -> None:
    """Apply the missing migrations, all or none. Safe to call from several processes at once."""
    with db.write() as connection:
        if not db.sqlite:
            connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
        if not _is_current(connection):
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
            command.upgrade(config, "head")


def prepare(db: Database) -> None:
    """The embedded service upgrades its own database. A shared one is upgraded on purpose."""
    with db.read() as connection:
        if _is_current(connection):
            return
    if not db.settings.embedded:
        raise SchemaError("The database's schema is missing or old. Run `fscore migrate`.")
    upgrade(db)


def _is_current(connection: sa.Connection) -> bool:
    found = MigrationContext.configure(connection).get_current_revision()
    known = [script.revision for script in ScriptDirectory(str(_FOLDER)).walk_revisions()]
    if found is not None and found not in known:
        raise SchemaError(
            f"The database has schema {found}, which is newer than this release's {known[0]}. "
            "Upgrade fscore, or restore a backup from before the migration."
        )
    return found == known[0]
