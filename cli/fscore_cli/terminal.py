"""What the commands show. Users' text never carries markup or escape codes."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import progress
from rich.columns import Columns
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from fscore.models.evaluation import Evaluation
from fscore.notes import Note
from fscore.reports.formatting import BASELINES, METRICS, count, figure, num, pct, significant, span
from fscore.result import Estimate, Performance, Point, Prediction, Result, Subgroup
from fscore.studies.result import StudyResult, Untested

MAX_NAMES = 60
MAX_LEFT_OUT = MAX_SITES = 10
_MEASURES = ("calibration_slope", "sensitivity", "specificity", "ppv", "mae", "interval_coverage")
_SEVERITY_STYLES = {"critical": "bold red", "warning": "yellow", "info": "dim"}


def plain(text: str, style: str = "") -> Text:
    """Text as it is, but for spelling out control characters and those the terminal lacks."""
    spelled = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    spelled = spelled.encode(encoding, "backslashreplace").decode(encoding)
    return Text(spelled, style, overflow="fold")


def describe(point: Point) -> str:
    size = count(point.n_features, "column")
    return f"iteration {point.iteration}: fitness {point.best_fitness:.4f} with {size}"


class Bar:
    """Finished runs, and the latest iteration."""

    def __init__(self, display: progress.Progress) -> None:
        self._display, self.shown = display, not display.disable
        self._task = display.add_task("Reading the table", total=None)

    def say(self, text: str) -> None:
        self._display.update(self._task, description=plain(text).plain)

    def iterated(self, run: str, point: Point) -> None:
        self.say(f"{run}, {describe(point)}")

    def finished(self, done: int, runs: int) -> None:
        self._display.update(self._task, completed=done, total=runs)


@contextmanager
def progress_bar() -> Iterator[Bar]:
    """On standard error, and only when that is a terminal."""
    rest = Column(no_wrap=True, overflow="ellipsis", ratio=1)
    with progress.Progress(
        progress.BarColumn(12),
        progress.MofNCompleteColumn(),
        "runs",
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False, table_column=rest),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        transient=True,
        expand=True,
    ) as display:
        yield Bar(display)


def show_result(result: Result) -> None:
    console, features, validation = Console(), result.features, result.validation
    spec, metric = result.provenance.spec, result.metric
    target = spec.target + (f" by {significant(result.horizon)}" if result.horizon else "")
    if spec.name:
        console.print(plain(spec.name, "bold"))
    size = f"{len(features):,} of {count(len(result.candidates), 'column')}"
    model = f", with {result.classifier.name}" if features else ""
    console.print(plain(f"Panel for {target}: {size}{model}", "bold"))
    _panel(console, result)
    if rest := features[MAX_NAMES:]:
        console.print(plain(f"  and {len(rest):,} more (see --json)"))
    if result.cost is not None:
        console.print(plain(f"Cost: {significant(result.cost)}"))

    def row(title: str, estimate: Estimate, columns: float) -> list[str]:
        return [title, *_score(estimate, metric), count(columns)]

    rows = []
    if validation:
        rows.append(row("Validated", validation, validation.n_features))
        for name, baseline in validation.baselines.items():
            rows.append(row(f"Baseline: {BASELINES[name].lower()}", baseline, baseline.n_features))
    if result.holdout:
        place = 0 if result.holdout_failed else len(rows)
        rows.insert(place, row("Hold-out", result.holdout, len(features)))
    rows.append(
        ["Search (optimistic)", figure(result.search_score, metric), "", count(len(features))]
    )
    _table(console, ["", METRICS[metric][0], "95% interval", "Columns"], rows)
    if validation and features:
        console.print("The validated score is of this way of choosing, not of this exact panel.")
    _evidence(console, result)
    if result.left_out:
        first = ", ".join(f"{c.name} ({c.reason})" for c in result.left_out[:MAX_LEFT_OUT])
        more = len(result.left_out[MAX_LEFT_OUT:])
        console.print(plain(f"Left out: {first}" + f" and {more:,} more" * bool(more)))
    _notes(console, result.notes)


def show_study(result: StudyResult) -> None:
    console, first = Console(), result.comparisons[0]
    metric = result.spec.metric or ""
    console.print(plain(first.title, "bold"))
    for dataset in result.datasets:
        rows = [
            [
                each.algorithm + " (baseline)" * each.baseline,
                figure(each.score.mean, metric)
                + " (optimistic)" * (each.scored_on == "searched_rows"),
                figure(each.score.sd, metric),
                count(each.size.mean or 0),
            ]
            for each in result.summaries
            if each.dataset == dataset.name
        ]
        _table(console, [dataset.name, "Mean score", "SD", "Columns"], rows)
    standings = [
        [each.algorithm, num(each.mean_rank, 2), f"{each.wins} / {each.ties} / {each.losses}"]
        for each in first.standings
    ]
    _table(console, ["Overall", "Mean rank", "Win / tie / loss"], standings)
    if isinstance(test := first.friedman, Untested):
        console.print(plain(f"No Friedman test. {test.reason}"))
    else:
        apart = f"Mean ranks {test.critical_difference:.2f} or more apart differ."
        console.print(plain(f"Friedman p = {test.p_value:.2g}. {apart}"))
    _notes(console, result.notes)


def show_prediction(prediction: Prediction, scored: int) -> None:
    """On standard error, since the risks may be on standard output."""
    console = Console(stderr=True)
    reasons = f" The others' flags say why they have no {_quantity(prediction.task)}."
    reasons *= scored < prediction.rows
    console.print(plain(f"Scored {scored:,} of {count(prediction.rows, 'row')}.{reasons}"))
    _notes(console, prediction.notes)


def show_evaluation(evaluation: Evaluation) -> None:
    console, rows = Console(), evaluation.rows
    said = _quantity(evaluation.task)
    evaluated = f"{rows.evaluated:,} of {count(rows.total, 'row')} have a {said} and an outcome"
    console.print(plain(f"Model for {evaluation.target}: {evaluated}", "bold"))
    estimates = {"This table": evaluation.performance, "Expected": evaluation.validated}
    scores = [
        [title, *_score(estimate, evaluation.metric), count(estimate.rows)]
        for title, estimate in estimates.items()
        if estimate
    ]
    if evaluation.performance:
        _table(console, ["", METRICS[evaluation.metric][0], "95% interval", "Rows"], scores)
        _measures(
            console, "This table", evaluation.performance, evaluation.metric, evaluation.threshold
        )
    # What has changed comes first, so that a wide panel's cut hides none of it.
    columns = sorted(evaluation.drift, key=lambda drift: drift.status == "stable")
    drifts = [
        [
            each.name,
            each.status,
            num(each.psi),
            f"{each.missing:.0%}",
            f"{each.training_missing:.0%}",
        ]
        for each in [*columns[:MAX_NAMES], *evaluation.risk_drift]
    ]
    _table(console, ["Drift", "", "PSI", "Missing", "In training"], drifts)
    if rest := columns[MAX_NAMES:]:
        console.print(plain(f"and {len(rest):,} more (see --json)"))
    _notes(console, evaluation.notes)


def _panel(console: Console, result: Result) -> None:
    if not result.q_values:
        names = [plain(name, "bold cyan") for name in result.features[:MAX_NAMES]]
        columns = Columns(names, padding=(0, 3), column_first=True)
        console.print(Padding(columns, (0, 2), expand=False))
    elif found := [*result.q_values.items()][: min(len(result.features), MAX_NAMES)]:
        _table(console, ["", "q-value"], [[name, num(q)] for name, q in found])


def _evidence(console: Console, result: Result) -> None:
    validation, metric = result.validation, result.metric
    if lead := result.leading:
        _measures(
            console,
            "Validated" if lead is validation else "Hold-out",
            lead,
            metric,
            result.threshold,
        )
    if validation and validation.sites:
        _sites(console, validation.sites, validation.discrimination)
    if (sample := result.sample_size) and sample.minimum:
        console.print(
            f"\nPatients: {sample.patients:,}. Riley's criteria ask for {sample.minimum:,}.",
            highlight=False,
        )


def _quantity(task: str) -> str:
    return "prediction" if task == "regression" else "risk"


def _score(estimate: Estimate, metric: str) -> list[str]:
    return [figure(estimate.score, metric), span(estimate.interval, metric)]


def _measures(
    console: Console, title: str, scored: Performance, metric: str, threshold: float | None
) -> None:
    """The few beside the score that a decision needs."""
    rows = [
        [METRICS[name][0], figure(scored.metrics[name], name), span(scored.intervals[name], name)]
        for name in (scored.discrimination, *_MEASURES)
        if name != metric and name in scored.intervals
    ]
    if rows:
        _table(console, [title, "", "95% interval"], rows)
    if rows and threshold is not None:
        console.print(plain(f"A risk above {pct(threshold, 1)} is flagged."))


def _sites(console: Console, sites: Sequence[Subgroup], metric: str) -> None:
    rows = [
        [
            site.level,
            count(site.rows),
            num(site.metrics[metric]),
            span(site.intervals.get(metric)),
            num(site.metrics.get("calibration_slope"), 2),
        ]
        for site in sorted(sites, key=lambda site: -site.rows)[:MAX_SITES]
    ]
    _table(console, [sites[0].column, "Rows", METRICS[metric][0], "95% interval", "Slope"], rows)
    if rest := sites[MAX_SITES:]:
        console.print(plain(f"and {count(len(rest), 'smaller site')} (see --json)"))


def _table(console: Console, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    figures = (Column(plain(head), justify="right") for head in heads[1:])
    table = Table(Column(plain(heads[0]), overflow="fold"), *figures, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    console.print()
    console.print(table)


def _notes(console: Console, notes: Sequence[Note]) -> None:
    for note in notes:
        severity = plain(f"{note.severity}: ", _SEVERITY_STYLES[note.severity])
        console.print(Text.assemble(severity, plain(note.message)), soft_wrap=True)
