"""`fscore study`: compare algorithms, in this process or on a server."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from fscore.errors import InputError
from fscore.schema import parse
from fscore.spec import Question
from fscore.studies.names import named
from fscore.studies.result import StudyResult
from fscore.studies.spec import StudySpec
from fscore.tables.profile import ReadOptions
from fscore_api.schemas import Study
from fscore_cli import execution
from fscore_cli.client import Client, Work
from fscore_cli.execution import Finished
from fscore_cli.exit_codes import EXIT_CODES, exit_codes
from fscore_cli.options import Fields, given_fields, model_options, take
from fscore_cli.paths import INPUT, OUTPUT, check_outputs
from fscore_cli.terminal import Bar, progress_bar, show_study
lazy from fscore.reports.study import study_report
lazy from fscore.studies.local import plan_study


@click.command(
    params=[
        click.Argument(["files"], type=INPUT, nargs=-1),
        *execution.common_options(),
        click.Option(["--csv"], type=OUTPUT, help="Save a row for each run here, with its panel."),
        *model_options(StudySpec, Question, ReadOptions, without=["datasets"]),
    ],
    epilog=EXIT_CODES,
)
@exit_codes()
def study(
    files: tuple[Path, ...],
    spec_file: Path | None,
    as_json: bool,
    server: str | None,
    threads: int,
    **values: Any,
) -> None:
    """Compare algorithms on the tables in FILES, over splits that they all share.

    \b
      fscore study heart.csv colon.csv --target class --algorithms auto,mda,desfo
      fscore study heart.csv --target class --algorithms mda:population=10,mda:population=40

    Tables that need fields of their own go in the spec file's `datasets`, each with its path as
    `data`.
    """
    fields = given_fields(spec_file, values)
    shared = take(fields, Question) | take(fields, ReadOptions)
    entries = [*_listed(fields.pop("datasets", []), spec_file), *({"data": f} for f in files)]
    datasets = [shared | entry for entry in named(entries)]
    if not datasets or not all("target" in dataset for dataset in datasets):
        raise click.UsageError("Give at least one file, and its outcome's column with --target.")
    outputs = {"report": values["report"], "csv": values["csv"]}
    check_outputs(outputs, [spec_file, *(dataset["data"] for dataset in datasets)])

    with ExitStack() as stack:
        with progress_bar() as bar:
            if server:
                finished = _on_server(stack.enter_context(Client(server)), datasets, fields, bar)
            else:
                finished = _locally(datasets, fields, threads, bar)
        files_by_route = {"report": outputs["report"], "runs": outputs["csv"]}
        execution.deliver(finished, None if as_json else show_study, files_by_route)


def _listed(entries: object, spec_file: Path | None) -> list[Fields]:
    """A spec file's datasets, whose paths start from its folder."""
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and isinstance(entry.get("data"), str) for entry in entries
    ):
        raise InputError("bad_spec_file", "datasets: list objects, each with a path as `data`.")
    folder = spec_file.parent if spec_file else Path()
    return [entry | {"data": folder / entry["data"]} for entry in entries]


def _locally(
    datasets: list[Fields], fields: Fields, threads: int, bar: Bar
) -> Finished[StudyResult]:
    (result, runs, _), _ = execution.run_locally(plan_study(datasets, fields), threads, bar)

    def make(name: str) -> bytes:
        if name == "report":
            return study_report(result).encode()
        return runs or b""

    return Finished(result, make)


def _on_server(
    client: Client, datasets: list[Fields], fields: Fields, bar: Bar
) -> Finished[StudyResult]:
    for dataset in datasets:
        options = parse(ReadOptions, take(dataset, ReadOptions))
        dataset["dataset_id"] = client.upload(dataset.pop("data"), options).id
    spec = fields | {"datasets": datasets}

    def watch(work: Work[Study, StudyResult]) -> None:
        """A study has too many iterations to be worth streaming."""
        while not (status := work.status(wait=1)).finished_at:
            bar.finished(status.progress.finished, status.progress.runs)
            bar.say(f"Study {work.id} is {status.state}")

    return execution.run_on_server(client, lambda once: client.submit_study(spec, once), watch)
