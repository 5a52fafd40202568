"""`fscore evaluate`: a model file's performance and drift on a later table."""

from datetime import date
from pathlib import Path
from typing import Any

import click

from fscore.reports.origin import Origin
from fscore.tables.profile import ReadOptions
from fscore_cli.execution import Finished, deliver
from fscore_cli.exit_codes import LOCAL_EXIT_CODES, exit_codes
from fscore_cli.options import model_options, read_options
from fscore_cli.paths import INPUT, OUTPUT, check_outputs
from fscore_cli.terminal import show_evaluation
lazy from fscore.jobs.evaluation import EvaluationPlan
lazy from fscore.models.model import load_model
lazy from fscore.reports.evaluation import evaluation_report


@click.command(
    params=[
        click.Argument(["model_file"], metavar="MODEL", type=INPUT),
        click.Argument(["file"], type=INPUT),
        click.Option(["--report"], type=OUTPUT, help="Save the HTML report here."),
        click.Option(["--json", "as_json"], is_flag=True, help="Print the whole result as JSON."),
        *model_options(ReadOptions),
    ],
    epilog=LOCAL_EXIT_CODES,
)
@exit_codes()
def evaluate(
    model_file: Path, file: Path, report: Path | None, as_json: bool, **values: Any
) -> None:
    """Measure how the model file MODEL does on FILE, and how FILE differs from training.

    \b
      fscore evaluate model.json next_quarter.csv --report drift.html

    If FILE has no outcomes, only the drift is measured.
    """
    options = read_options(values)
    check_outputs({"report": report}, [model_file, file])
    evaluation = EvaluationPlan(load_model(model_file), file, options).evaluate()

    def make(_name: str) -> bytes:
        return evaluation_report(evaluation, Origin(file.name, date.today())).encode()

    deliver(Finished(evaluation, make), None if as_json else show_evaluation, {"report": report})
