"""Charts of how well some rows were predicted. No mark on them stands for one patient."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fscore.description.small_counts import FEWEST, is_small
from fscore.outcomes.regression.summary import AgreementPoint
from fscore.outcomes.risks.curves import Curves
from fscore.outcomes.survival.curves import STEPS, TICKS, RiskGroup
from fscore.reports import masking
from fscore.reports.drawing import (
    ACCENT,
    CONTRAST,
    INK,
    MUTED,
    ROUND,
    chart,
    heighten,
    label,
    percent,
)
from fscore.reports.formatting import METRICS, significant
from fscore.result import Estimate

_THIRD = 2.6, 2.5
_RISING = (ACCENT, "#2e9e5b", "#b39700", CONTRAST)
_DASHES = ("-", "--", "-.", ":")
_IDEALS = {"calibration_slope": 1, "calibration_intercept": 0}


@chart(*_THIRD)
def roc(axes: Axes, curves: Curves, figures: masking.Figures) -> None:
    alarms = [point.false_positive_rate for point in curves.roc]
    axes.plot(alarms, [point.true_positive_rate for point in curves.roc], color=ACCENT)
    found, cleared = (figures.estimate.metrics[name] for name in ("sensitivity", "specificity"))
    if found is not None and cleared is not None and not figures.coarse:
        axes.plot(1 - cleared, found, "o", color=CONTRAST, markersize=6, label="Threshold")
        axes.legend(loc="lower right", handletextpad=0)
    _shares(axes, 1, "Non-cases flagged", "Cases flagged")


@chart(*_THIRD)
def calibration(axes: Axes, curves: Curves, rows: int) -> None:
    smooth, each = curves.smooth_calibration, rows / len(curves.calibration)
    dots = [
        point
        for point in curves.calibration
        if not any(is_small(round(each * rate)) for rate in (point.observed, 1 - point.observed))
    ]
    risks = [point.predicted for point in smooth]
    low, high = np.reshape([point.interval for point in smooth], (-1, 2)).T
    axes.fill_between(risks, low, high, color=ACCENT, alpha=0.18, linewidth=0)
    axes.plot(risks, [point.observed for point in smooth], color=ACCENT)
    axes.plot([p.predicted for p in dots], [p.observed for p in dots], "o", color=INK, ms=2.8)
    ends = [end for point in (*smooth, *dots) for end in (point.predicted, point.observed)]
    _shares(axes, min(1, 1.1 * max([0.01, *ends])), "Predicted risk", "Observed rate")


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
    axes.set(xlim=(0, min(1, useful + 0.1)), ylim=(-0.12 * top, 1.5 * top))
    axes.xaxis.set_major_formatter(percent)
    axes.legend(loc="upper right", handlelength=1.4, labelspacing=0.2, borderaxespad=0)


@chart(7.4, 3.7)
def incidence(axes: Axes, groups: Sequence[RiskGroup], horizon: float, time: str) -> None:
    """A curve for each risk group, above the numbers at risk."""
    grid = axes.figure.add_gridspec(2, height_ratios=[2.6, 0.2 * len(groups)])
    axes.set_subplotspec(grid[0])
    below, times = axes.figure.add_subplot(grid[1]), np.array(groups[0].times)
    ticks, names = times[:: STEPS // TICKS], []
    for place, group in enumerate(groups):
        colour = _RISING[round(place * (len(_RISING) - 1) / max(len(groups) - 1, 1))]
        names.append(f"Mean risk {group.mean_risk:.{int(group.mean_risk < 0.1)}%}")
        shares = np.where(
            np.array(group.at_risk) < FEWEST, np.nan, np.array(group.incidence, float)
        )
        axes.step(times, shares, where="post", color=colour, ls=_DASHES[place], label=names[-1])
        axes.plot(horizon, group.mean_risk, "D", color=colour, markersize=5, zorder=3)
        for tick, text in zip(
            ticks, masking.at_risk(group.at_risk[:: STEPS // TICKS]), strict=True
        ):
            below.text(tick, place, text, ha="center", va="center", color=INK)
    limits = -0.05 * times[-1], 1.05 * times[-1]
    axes.axvline(horizon, color=MUTED, linewidth=0.8)
    axes.set(xlabel=label(time, 60), ylabel="Have had the event", xlim=limits, ylim=(0, None))
    axes.set_xticks(ticks, map(significant, ticks))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=ROUND))
    axes.yaxis.set_major_formatter(percent)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0, columnspacing=1)
    below.set(xlim=limits, ylim=(len(groups) - 0.5, -0.5), xticks=[])
    below.set_yticks(range(len(groups)), names)
    below.set_title("Number at risk", loc="left", fontsize=9, color=MUTED)
    below.tick_params(length=0)
    below.spines[:].set_visible(False)
    below.grid(False)


@chart(4.4, 3.3)
def agreement(axes: Axes, points: Sequence[AgreementPoint]) -> None:
    said = [point.predicted for point in points]
    low, high = np.array([point.observed_quartiles for point in points]).T
    axes.vlines(said, low, high, color=ACCENT, alpha=0.3, linewidth=4, label="Middle half")
    axes.plot(said, [point.observed for point in points], "o", color=ACCENT, label="Mean")
    ends = [
        min(axes.get_xlim()[0], axes.get_ylim()[0]),
        max(axes.get_xlim()[1], axes.get_ylim()[1]),
    ]
    axes.plot(ends, ends, "--", color=MUTED, linewidth=1, zorder=1)
    axes.set(xlabel="Predicted", ylabel="Observed", xlim=ends, ylim=ends)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda value, _: significant(value))
    axes.legend(loc="upper left")


@chart(7.4, 3)
def forest(
    axes: Axes, lines: Sequence[masking.Line], overall: Estimate, names: Sequence[str]
) -> None:
    """A row for each site and one for them all, and a panel for each measure."""
    heighten(axes, 0.19 * (len(lines) + 1) + 0.6)
    grid = axes.figure.add_gridspec(1, len(names))
    axes.set_subplotspec(grid[0])
    panels = [axes, *(axes.figure.add_subplot(grid[at]) for at in range(1, len(names)))]
    for panel, name in zip(panels, names, strict=True):
        hidden = {n for n, line in enumerate(lines) if name in masking.COUNTED - line.counted}
        for row, own in enumerate([*(line.estimate for line in lines), overall]):
            if row not in hidden and (value := own.metrics[name]) is not None:
                colour, mark = (CONTRAST, "D") if own is overall else (ACCENT, "s")
                panel.plot(own.intervals.get(name, [value] * 2), [row] * 2, color=colour, lw=1.2)
                panel.plot(value, row, mark, color=colour)
        if (guide := _IDEALS.get(name, overall.metrics[name])) is not None:
            panel.axvline(guide, color=MUTED, linestyle="--", linewidth=0.8, zorder=1)
            # One small site's interval must not squeeze all the others.
            reach = 3 if name in _IDEALS else 1
            panel.set_xlim(*np.clip(panel.get_xlim(), guide - reach, guide + reach))
        panel.set(xlabel=METRICS[name][0], ylim=(len(lines) + 0.6, -0.6), yticks=[])
        panel.grid(False, axis="y")
    titles = [*(label(line.level, 24) for line in lines), "All sites"]
    axes.set_yticks(range(len(titles)), titles, color=INK)


def _shares(axes: Axes, top: float, across: str, up: str) -> None:
    """Two shares on one scale, with the diagonal."""
    axes.plot([0, top], [0, top], "--", color=MUTED, linewidth=1, zorder=1)
    limits = (-0.02 * top, 1.02 * top)
    axes.set(xlabel=across, ylabel=up, xlim=limits, ylim=limits)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=ROUND))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(percent)
