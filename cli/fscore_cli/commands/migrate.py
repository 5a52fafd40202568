"""`fscore migrate`: bring the database's schema up to date."""

import os

import click

from fscore_cli.database import configured_database
from fscore_migrations.revisions import upgrade
from fscore_store.sql import postgres


@click.command()
@click.option(
    "--service-role",
    help="A Postgres role that may use the tables but not alter them. It is made if need be, and "
    "gets the password in SERVICE_PASSWORD, if that is set.",
)
def migrate(service_role: str | None) -> None:
    """Bring the database's schema up to date. Safe to repeat."""
    with configured_database(upgrade) as db:
        if service_role and db.sqlite:
            raise click.BadParameter("only Postgres has roles", param_hint="--service-role")
        if service_role:
            with db.write() as connection:
                postgres.admit(connection, service_role, os.environ.get("SERVICE_PASSWORD"))
        click.echo("The schema is up to date.")
