"""The `fscore` command. A subcommand is imported only when it runs, so that help is instant."""

from pkgutil import resolve_name

import click

COMMANDS = {
    "select": "Choose and validate a panel of columns from a table.",
    "predict": "Give each row of a table its risk, by a model file.",
    "evaluate": "Measure a model's performance and drift on a later table.",
    "study": "Compare algorithms on one or more tables.",
    "demo": "Start the service, run a job on a sample table, and stop.",
    "serve": "Serve the API; with no broker, run the workers too.",
    "worker": "Run a Celery worker.",
    "migrate": "Bring the database's schema up to date.",
    "keys": "Create, list and revoke API keys.",
}
"""Each is the function of that name, in the file of that name in `commands/`."""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        place = f"fscore_cli.commands.{cmd_name}:{cmd_name}"
        return resolve_name(place) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fscore-service")
def main() -> None:
    """Feature selection for patient tables: small panels, and scores that hold."""
