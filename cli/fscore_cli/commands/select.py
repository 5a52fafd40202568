"""`fscore select`: one job, in this process or on a server."""

import time
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import Any

import click

from fscore.errors import InputError
from fscore.reports.origin import Origin
from fscore.result import Result
from fscore.schema import parse
from fscore.spec import Question, Search, Spec
from fscore.tables.profile import ReadOptions
from fscore_api.schemas import IterationEvent, Job, StateEvent
from fscore_cli import execution
from fscore_cli.client import Client, Work
from fscore_cli.execution import Finished
from fscore_cli.exit_codes import EXIT_CODES, exit_codes
from fscore_cli.options import Fields, given_fields, model_options, take
from fscore_cli.paths import INPUT, OUTPUT, check_outputs
from fscore_cli.terminal import Bar, progress_bar, show_result
lazy from fscore.jobs.exports import panel_data
lazy from fscore.jobs.local import plan_job
lazy from fscore.models.file import sha256_of
lazy from fscore.reports.job import job_report

COUNT_SECONDS = 0.5
"""Events do not say when a run ends, so the bar asks this often."""


@click.command(
    params=[
        click.Argument(["file"], type=INPUT),
        *execution.common_options(),
        click.Option(["--data"], type=OUTPUT, help="Save the table cut down to the panel, as CSV."),
        click.Option(["--predictions"], type=OUTPUT, help="Save the out-of-fold risks, as CSV."),
        click.Option(
            ["--model"],
            type=OUTPUT,
            help="Save the model file. That of k-NN or SVM contains the training rows.",
        ),
        click.Option(["--holdout"], type=INPUT, help="Score the final model on this other table."),
        *model_options(Question, Search, Spec, ReadOptions),
    ],
    epilog=EXIT_CODES,
)
@exit_codes()
def select(
    file: Path,
    spec_file: Path | None,
    as_json: bool,
    server: str | None,
    threads: int,
    holdout: Path | None,
    **values: Any,
) -> None:
    """Choose the few columns of FILE that predict --target, and validate that choice.

    \b
      fscore select patients.csv --target died --exclude discharge_code,stay
      fscore select genes.xlsx --target class --algorithm mda:population=20,iterations=50

    Lists take commas or a repeated option. A comma before a space is part of a name.
    """
    fields = given_fields(spec_file, values)
    if holdout and any(values[name] for name in values if name.startswith("holdout_")):
        raise click.UsageError("Give --holdout or the --holdout-* options, not both.")
    if spec_file and isinstance(fields.get("holdout"), str):
        holdout = holdout or spec_file.parent / fields["holdout"]
    if holdout:
        fields["holdout"] = {"dataset_id": "not yet read"}
    if "target" not in fields:
        raise click.UsageError("Name the outcome's column with --target.")
    options, spec = parse(ReadOptions, take(fields, ReadOptions)), parse(Spec, fields)
    outputs = {name: values[name] for name in ("report", "data", "predictions", "model")}
    check_outputs(outputs, [file, holdout, spec_file])
    if outputs["predictions"] and not spec.outer_folds:
        raise InputError("no_predictions", "--predictions needs --outer-folds of 2 or more.")

    with ExitStack() as stack:
        with progress_bar() as bar:
            if server:
                client = stack.enter_context(Client(server))
                finished = _on_server(client, file, holdout, options, fields, bar)
            else:
                finished = _locally(file, holdout, fields | dict(options), threads, bar)
        execution.deliver(finished, None if as_json else show_result, outputs)


def _locally(
    file: Path, holdout: Path | None, fields: Fields, threads: int, bar: Bar
) -> Finished[Result]:
    plan = plan_job(file, fields | {"holdout": holdout} if holdout else fields)
    combined, points = execution.run_locally(plan, threads, bar)
    result = combined.result

    def make(name: str) -> bytes:
        if name == "report":
            sha256 = sha256_of(combined.model) if combined.model else None
            origin = Origin(file.name, date.today(), model_sha256=sha256)
            return job_report(result, points, origin).encode()
        if name == "data":
            return panel_data(result, plan.cohort.training.table)
        if name == "model":
            return plan.model(combined).to_json()
        return combined.rows or b""

    return Finished(result, make)


def _on_server(
    client: Client, file: Path, holdout: Path | None, options: ReadOptions, fields: Fields, bar: Bar
) -> Finished[Result]:
    dataset = client.upload(file, options)
    if holdout:
        fields = fields | {"holdout": {"dataset_id": client.upload(holdout, options).id}}
    return execution.run_on_server(
        client, lambda once: client.submit(dataset.id, fields, once), lambda job: _watch(job, bar)
    )


def _watch(job: Work[Job, Result], bar: Bar) -> None:
    due = 0.0
    for event in job.events() if bar.shown else ():
        if isinstance(event, IterationEvent):
            bar.iterated(event.run, event)
        elif isinstance(event, StateEvent):
            bar.say(f"Job {job.id} is {event.state}")
        if time.monotonic() > due:
            progress = job.status().progress
            bar.finished(progress.finished, progress.runs)
            due = time.monotonic() + COUNT_SECONDS
