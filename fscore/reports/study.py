"""A study as one self-contained HTML page."""

import json
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from scipy.stats import gaussian_kde

from fscore.arrays import Floats
from fscore.reports import masking
from fscore.reports.drawing import ACCENT, COLOURS, INK, MUTED, RULE, chart, heighten, label
from fscore.reports.formatting import METRICS
from fscore.reports.page import render
from fscore.studies.protocols import PROTOCOLS
from fscore.studies.result import Friedman, Measure, Standing, StudyResult, StudyRun, Summary
from fscore.studies.statistics import LEVEL
from fscore.tables.levels import fold

_DASHES = ("-", "--", ":", "-.")
_ROW = 0.18
"""Inches per algorithm."""


def study_report(result: StudyResult) -> str:
    return render(
        "study.html",
        {
            "result": result,
            "protocol": PROTOCOLS[result.spec.protocol].description,
            "level": LEVEL,
            "spec_json": _spec_json(result),
            "notes": masking.notes(result.notes),
            "summary_of": {(each.dataset, each.algorithm): each for each in result.summaries},
            "metric": METRICS[result.spec.metric or ""][0],
            "critical_difference": critical_difference,
            "convergence": convergence,
            "distributions": distributions,
        },
    )


def _spec_json(result: StudyResult) -> str:
    """A column that was no candidate may name patients, so its dropped values are withheld."""
    fields = result.spec.model_dump(mode="json", exclude_none=True)
    for asked, studied in zip(fields["datasets"], result.datasets, strict=True):
        unused = {fold(name) for name in studied.left_out}
        asked["drop_rows"] |= {n: masking.WITHHELD for n in asked["drop_rows"] if fold(n) in unused}
    return json.dumps(fields, ensure_ascii=False)


def _colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


@chart(7.4, 3)
def critical_difference(axes: Axes, standings: Sequence[Standing], test: Friedman) -> None:
    """Demsar's diagram: the better half is named on the left, and the worse on the right."""
    k, ranks = len(standings), {each.algorithm: each.mean_rank for each in standings}
    top, half = 0.5 * len(test.groups) + 1, (k + 1) // 2
    heighten(axes, _ROW * (top + half + 4.5))
    for place, (name, rank) in enumerate(ranks.items()):
        left = place < half
        edge, row = (1, top + place) if left else (k, top + k - 1 - place)
        axes.plot([rank, rank, edge], [0, row, row], color=MUTED, linewidth=0.8, clip_on=False)
        axes.annotate(
            f"{label(name)} ({rank:.2f})",
            (edge, row),
            (-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
        )
    for row, group in enumerate(test.groups, 1):
        ends = [ranks[group[0]], ranks[group[-1]]]
        axes.plot(ends, [row / 2] * 2, color=ACCENT, linewidth=3, clip_on=False)
    ruler = [1, min(k, 1 + test.critical_difference)]
    axes.plot(ruler, [-2.2, -2.2], "|-", color=INK, linewidth=1, clip_on=False)
    axes.text(1, -2.7, f"Critical difference {test.critical_difference:.2f}")
    axes.set(xlim=(1, k), ylim=(top + half, -3.7), yticks=[], xticks=range(1, k + 1, 1 + k // 17))
    axes.xaxis.tick_top()
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.spines["top"].set(visible=True, color=INK, position=("data", 0))


@chart(7.4, 2)
def convergence(axes: Axes, summaries: Sequence[Summary], by_masks: bool) -> None:
    heighten(axes, max(2, 0.17 * len(summaries) + 0.3))
    lines = {}
    for place in np.argsort([-each.convergence.best_fitness[-1] for each in summaries]).tolist():
        summary, curve = summaries[place], summaries[place].convergence
        if len(curve.iteration) > 1 or not summary.baseline:
            [lines[summary.algorithm]] = axes.plot(
                curve.evaluations if by_masks else curve.iteration,
                curve.best_fitness,
                color=_colour(place),
                linestyle=_DASHES[place // len(COLOURS) % len(_DASHES)],
                linewidth=1.3,
                marker="o" if len(curve.iteration) == 1 else "",
            )
    axes.set(xlabel="Subsets evaluated" if by_masks else "Iteration", ylabel="Fitness (optimistic)")
    axes.figure.legend(
        lines.values(),
        [label(name, 36) for name in lines],
        loc="outside right upper",
        labelspacing=0.35,
    )


@chart(7.4, 3)
def distributions(boxes: Axes, runs: Sequence[StudyRun], measure: Measure, name: str) -> None:
    """A row per algorithm: a box and swarm plot, and a density plot beside it."""
    names = list(dict.fromkeys(run.algorithm for run in runs))
    heighten(boxes, _ROW * len(names) + 0.5)
    grid = boxes.figure.add_gridspec(1, 2, width_ratios=[3, 2])
    boxes.set_subplotspec(grid[0])
    ridges = boxes.figure.add_subplot(grid[1])
    values = np.array([getattr(run, measure) for run in runs], float).reshape(-1, len(names))
    samples = values[~np.isnan(values).any(axis=1)].T
    if samples.size:
        _boxes(boxes, samples)
        _ridges(ridges, samples)
    for axes in (boxes, ridges):
        axes.set(xlabel=name, ylim=(len(names) - 0.4, -0.7), yticks=[])
        axes.grid(False, axis="y")
    boxes.set_yticks(range(len(names)), [label(each, 36) for each in names], color=INK)


def _boxes(axes: Axes, samples: Floats) -> None:
    """Whiskers span all the runs, since every run is drawn."""
    rows = np.arange(len(samples))
    low, first, median, third, high = np.percentile(samples, [0, 25, 50, 75, 100], axis=1)
    axes.hlines(rows, low, high, color=MUTED, linewidth=0.6)
    axes.hlines(rows, first, third, color=RULE, linewidth=10)
    axes.vlines(median, rows - 0.4, rows + 0.4, color=INK, linewidth=1.2, zorder=3)
    cells = np.round(60 * samples / (np.ptp(samples) or 1))
    for row, (sample, cell) in enumerate(zip(samples, cells, strict=True)):
        # Dots that would overlap fan out from the row's line.
        same = cell[:, None] == cell
        offsets = np.tril(same).sum(axis=1) - (same.sum(axis=1) + 1) / 2
        spread = row + offsets * min(0.16, 0.35 / (offsets.max() or 1))
        axes.plot(sample, spread, "o", color=_colour(row), markersize=2.6, markeredgewidth=0)


def _ridges(axes: Axes, samples: Floats) -> None:
    """Each density is scaled to its row's height. Runs that all agree are drawn as a line."""
    outlines = []
    for row, sample in enumerate(samples):
        x, height = np.linspace(sample.min(), sample.max(), 40), np.ones(40)
        if np.ptp(sample) > 1e-9:
            height = gaussian_kde(sample)(x)
        y = row + 0.4 - 0.9 * np.pad(height, 1) / height.max()
        outlines.append(np.column_stack([np.pad(x, 1, "edge"), y]))
    colours = [*map(_colour, range(len(samples)))]
    axes.add_collection(PolyCollection(outlines, color=colours, alpha=0.55, linewidth=0.8))
