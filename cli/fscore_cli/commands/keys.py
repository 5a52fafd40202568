"""`fscore keys`: create, list and revoke API keys."""

from uuid import UUID

import click

from fscore_cli.database import configured_database
from fscore_store.resources import keys as stored_keys


@click.group()
def keys() -> None:
    """Create, list and revoke API keys. These commands use the database directly."""


@keys.command("create")
@click.option(
    "--project",
    default=stored_keys.DEFAULT_PROJECT,
    show_default=True,
    help="A key sees only its project's data. A new name makes a new project.",
)
@click.option("--name", default="", help="Who or what the key is for.")
@click.option(
    "--read-only", is_flag=True, help="It may score, but not upload, run, cancel or delete."
)
def create_key(project: str, name: str, read_only: bool) -> None:
    """Make a key and print it. Only its hash is kept, so it cannot be shown again."""
    if not project.strip():
        raise click.BadParameter("give a name", param_hint="--project")
    with configured_database() as db:
        id, key = stored_keys.create(db, project.strip(), name, read_only)
    click.echo(f"Created the key {id} in the project {project.strip()}.", err=True)
    click.echo(key)


@keys.command("list")
def list_keys() -> None:
    """Print each key's id, project, access, date and name, separated by tabs."""
    with configured_database() as db:
        for key in stored_keys.every(db):
            access = "revoked" if key.revoked_at else "read-only" if key.read_only else "read-write"
            click.echo(f"{key.id}\t{key.project}\t{access}\t{key.created_at:%Y-%m-%d}\t{key.name}")


@keys.command("revoke")
@click.argument("id", type=click.UUID)
def revoke_key(id: UUID) -> None:
    """Refuse the key with this ID from now on, and end its open streams."""
    with configured_database() as db:
        stored_keys.revoke(db, id)
    click.echo(f"Revoked the key {id}.")
