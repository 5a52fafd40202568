"""The charts of a job's search, and of what its model does."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fscore.reports.drawing import (
    ACCENT,
    COLOURS,
    CONTRAST,
    MUTED,
    ROUND,
    RoomyTicks,
    chart,
    label,
    percent,
)
from fscore.reports.formatting import METRICS, column_value, significant
from fscore.result import ColumnEffect, Point, Result


@chart(7.4, 2)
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


@chart(2.6, 1.75)
def effect(axes: Axes, effect: ColumnEffect, limits: tuple[float, float]) -> None:
    """`limits` gives every column of a model the same scale."""
    named = isinstance(effect.values[0], str)
    places = np.arange(len(effect.values)) if named else np.array(effect.values)
    for colour, said in zip(COLOURS, effect.predictions.values(), strict=False):
        axes.plot(*((said, places, "o") if named else (places, said, "-")), color=colour)
    values, predictions = (axes.yaxis, axes.xaxis) if named else (axes.xaxis, axes.yaxis)
    if named:
        values.set_ticks(places, [label(str(level), 17) for level in effect.values])
        axes.set(xlim=limits, ylim=(len(places) - 0.5, -0.5))
    else:
        values.set_major_formatter(lambda value, _: column_value(value, effect.kind))
        predictions.set_major_locator(MaxNLocator(4, steps=ROUND))
        axes.set(ylim=limits)
    if "prediction" in effect.predictions:
        predictions.set_major_formatter(lambda value, _: significant(value))
    else:
        predictions.set_major_formatter(percent)


def _legend_above(axes: Axes) -> None:
    axes.figure.legend(loc="outside upper right", ncols=3, borderaxespad=0, columnspacing=1)
