"""The `fscore` command. A subcommand is imported only when it runs, so that help is instant."""

from pkgutil import resolve_name

import click

COMMANDS = {
    "select": ("selecting:select", "Choose and validate a panel of columns from a table."),
    "study": ("comparing:study", "Compare algorithms on one or more tables."),
    "demo": ("demo:demo", "Start the service, run a job on a sample table, and stop."),
    "serve": ("operating:serve", "Serve the API; with no broker, run the workers too."),
    "worker": ("operating:worker", "Run a Celery worker."),
    "migrate": ("operating:migrate", "Bring the database's schema up to date."),
    "keys": ("operating:keys", "Create, list and revoke API keys."),
}


class _Lazy(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"fscore_cli.{COMMANDS[cmd_name][0]}") if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=_Lazy, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fscore-service")
def main() -> None:
    """Feature selection for patient tables: small panels, and scores that hold."""
