"""`fscore predict`: score a table with a model file."""

import sys
from pathlib import Path
from typing import Any

import click

from fscore.tables.profile import ReadOptions
from fscore_cli.exit_codes import LOCAL_EXIT_CODES, exit_codes
from fscore_cli.options import model_options, read_options
from fscore_cli.paths import INPUT, OUTPUT, check_outputs
from fscore_cli.terminal import show_prediction
lazy from fscore.jobs.prediction import risks_csv
lazy from fscore.models.model import load_model


@click.command(
    params=[
        click.Argument(["model_file"], metavar="MODEL", type=INPUT),
        click.Argument(["file"], type=INPUT),
        click.Option(["--output"], type=OUTPUT, help="Save the CSV here, instead of printing it."),
        click.Option(
            ["--contributions"], is_flag=True, help="Add how far each column moved each risk."
        ),
        *model_options(ReadOptions),
    ],
    epilog=LOCAL_EXIT_CODES,
)
@exit_codes()
def predict(
    model_file: Path, file: Path, output: Path | None, contributions: bool, **values: Any
) -> None:
    """Give each row of FILE its risk or its predicted amount, by the model file MODEL.

    \b
      fscore select patients.csv --target died --model model.json
      fscore predict model.json new.csv --output risks.csv

    A row that gets no risk has the reason in its `flags`. Notes go to standard error.
    """
    options = read_options(values)
    check_outputs({"output": output}, [model_file, file])
    model = load_model(model_file)
    risks, prediction = model.apply(file, options, contributions=contributions)
    write = output.write_bytes if output else sys.stdout.buffer.write
    write(risks_csv(risks, prediction))
    sys.stdout.flush()
    answers = risks[list(model.file.outcome.shown_outputs)]
    show_prediction(prediction, int(answers.notna().all(axis=1).sum()))
