"""A model's evaluation on a later table as one printable page."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from fscore.description.small_counts import hidden_parts
from fscore.models.evaluation import Drift, Evaluation
from fscore.reports import masking, performance_charts
from fscore.reports.drawing import ACCENT, CONTRAST, chart, label
from fscore.reports.formatting import METRICS
from fscore.reports.origin import Origin
from fscore.reports.page import render

MAX_CHARTS = 12
MAX_LEVELS = 8

_URGENCY = ["shifted", "moved", "stable"]
_TRAINING = "#b9c4ce"


def evaluation_report(evaluation: Evaluation, origin: Origin | None = None) -> str:
    """Self-contained HTML."""
    columns = sorted(evaluation.drift, key=lambda d: (_URGENCY.index(d.status), -(d.psi or 0)))
    every = [*evaluation.risk_drift, *columns]
    charted = [d for d in [*evaluation.risk_drift[:3], *columns] if len(d.bins) > 1]
    return render(
        "evaluation.html",
        {
            "result": evaluation,
            "columns": columns,
            "every": every,
            "charted": charted[:MAX_CHARTS],
            "spread": _spread,
            "origin": origin or Origin(),
            "notes": masking.notes(evaluation.notes),
            "performance_charts": performance_charts,
            "mask": masking,
            "metrics": METRICS,
        },
    )


@chart(2.6, 1.9)
def _spread(axes: Axes, drift: Drift, values: float) -> None:
    """`values` is how many the later table has."""
    then, now = np.array(drift.training_shares), np.array(drift.shares)
    now[hidden_parts(np.round(now * values))] = 0
    colour = ACCENT if drift.status == "stable" else CONTRAST
    if drift.kind == "categorical":
        shown = np.argsort(-np.maximum(then, now), kind="stable")[:MAX_LEVELS]
        places = np.arange(len(shown))
        axes.barh(places - 0.2, then[shown], 0.4, color=_TRAINING)
        axes.barh(places + 0.2, now[shown], 0.4, color=colour)
        axes.set_yticks(places, [label(drift.bins[at], 14) for at in shown])
        axes.invert_yaxis()
    else:
        places = np.arange(len(now))
        axes.bar(places - 0.2, then, 0.4, color=_TRAINING)
        axes.bar(places + 0.2, now, 0.4, color=colour)
        ticks = np.unique(np.linspace(0, len(now) - 1, 2 if drift.kind == "date" else 3).round())
        axes.set_xticks(ticks, [label(drift.bins[int(at)], 18) for at in ticks])
    bins, shares = (axes.xaxis, axes.yaxis)[:: -1 if drift.kind == "categorical" else 1]
    bins.grid(visible=False)
    shares.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    shares.set_major_formatter(PercentFormatter(1, decimals=0))
