"""The charts of a job's report, and of the web page while the job runs."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from fscore.outcomes.risks.curves import Curves
from fscore.reports.drawing import ACCENT, CONTRAST, MUTED, ROUND, RoomyTicks, chart, label
from fscore.reports.formatting import METRICS
from fscore.result import CurveTerm, Performance, Point, Result

_THIRD = 2.6, 2.6


@chart(7.4, 2.5)
def convergence(axes: Axes, points: Sequence[Point]) -> None:
    iterations = [point.iteration for point in points]
    best, mean = [p.best_fitness for p in points], [p.mean_fitness for p in points]
    axes.plot(iterations, best, "-o", color=ACCENT, markevery=[-1], label="Leading panel", zorder=3)
    axes.plot(iterations, mean, color=MUTED, linewidth=0.9, label="Mean of the iteration")
    axes.set(xlabel="Iteration", ylabel="Fitness (lower is better)")
    axes.xaxis.set_major_locator(RoomyTicks(integer=True))
    _legend_above(axes)


@chart(4.0, 3.0)
def size_against_score(axes: Axes, result: Result) -> None:
    sizes, front = [panel.size for panel in result.front], result.front
    if result.validation:
        validated = [panel.score or 0 for panel in front]
        axes.plot(sizes, validated, "-o", color=ACCENT, label="Validated", zorder=3)
    searched = [panel.search_score for panel in front]
    axes.plot(sizes, searched, "--o", color=MUTED, mfc="w", lw=1, label="Search (optimistic)")
    axes.axvline(len(result.features), color=CONTRAST, linewidth=1, label="Panel")
    axes.set(xlabel="Columns", ylabel=METRICS[result.metric][0])
    axes.xaxis.set_major_locator(RoomyTicks(integer=True))
    _legend_above(axes)


@chart(*_THIRD)
def roc(axes: Axes, curves: Curves, performance: Performance) -> None:
    alarms = [point.false_positive_rate for point in curves.roc]
    axes.plot(alarms, [point.true_positive_rate for point in curves.roc], color=ACCENT)
    found, cleared = performance.metrics["sensitivity"], performance.metrics["specificity"]
    if found is not None and cleared is not None:
        axes.plot(1 - cleared, found, "o", color=CONTRAST, markersize=6, label="Threshold")
        axes.legend(loc="lower right", handletextpad=0)
    _square(axes, 1, "Non-cases flagged", "Cases flagged")


@chart(*_THIRD)
def calibration(axes: Axes, curves: Curves) -> None:
    predicted = [point.predicted for point in curves.calibration]
    observed = [point.observed for point in curves.calibration]
    axes.plot(predicted, observed, "-o", color=ACCENT)
    top = min(1, 1.1 * max([0.01, *predicted, *observed]))
    _square(axes, top, "Predicted risk", "Observed rate")


@chart(*_THIRD)
def net_benefit(axes: Axes, curves: Curves) -> None:
    points = curves.net_benefit
    thresholds = [point.threshold for point in points]
    axes.plot(thresholds, [point.model for point in points], color=ACCENT, label="Panel", zorder=3)
    axes.plot(thresholds, [p.treat_all for p in points], "--", color=MUTED, lw=1, label="Treat all")
    axes.axhline(0, color=MUTED, linewidth=1, label="Treat none")
    top = max(0.01, *(max(point.model, point.treat_all) for point in points))
    useful = max((point.threshold for point in points if point.model > top / 100), default=0)
    axes.set(xlabel="Risk at which you would act", ylabel="Net benefit")
    axes.set(xlim=(0, min(1, useful + 0.1)), ylim=(-0.12 * top, 1.4 * top))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(loc="upper right", handlelength=1.4, labelspacing=0.2, borderaxespad=0)


@chart(2.6, 2.0)
def curve(axes: Axes, term: CurveTerm, outcomes: Sequence[str], reach: float) -> None:
    """Each point is a knot. `reach` gives every curve of a model the same scale."""
    for place in range(len(outcomes)):
        heights = [effect.coefficients[place] for effect in term.effects]
        colour = ACCENT if len(outcomes) == 1 else None
        axes.plot(term.values, heights, "-o", markersize=2.5, color=colour)
    axes.axhline(0, color=MUTED, linewidth=1, zorder=1)
    axes.set(ylabel="Added to the log-odds", ylim=(-1.1 * reach, 1.1 * reach))
    if len(outcomes) > 1:
        axes.legend(axes.lines[:-1], [label(name, 12) for name in outcomes], labelspacing=0.1)


def _square(axes: Axes, top: float, across: str, up: str) -> None:
    """Two shares on one scale, with the diagonal."""
    axes.plot([0, top], [0, top], "--", color=MUTED, linewidth=1, zorder=1)
    limits = (-0.02 * top, 1.02 * top)
    axes.set(xlabel=across, ylabel=up, xlim=limits, ylim=limits)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=ROUND))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0 if top > 0.06 else 1))


def _legend_above(axes: Axes) -> None:
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0, columnspacing=1.2
    )
