"""Alembic's entry point. `revisions` supplies the connection, inside its own transaction."""

from alembic import context

from fscore_store.sql.schema import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
