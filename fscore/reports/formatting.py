"""Numbers and metrics as people read them, on a page or a terminal."""

from datetime import date, timedelta

from fscore.outcomes.classification import metrics
from fscore.outcomes.regression.metrics import metrics_for
from fscore.outcomes.survival.metrics import metrics_at
from fscore.result import Interval

UNDEFINED = "\N{EN DASH}"

METRICS: dict[str, tuple[str, str]] = {
    **{
        name: (metric.title, metric.meaning)
        for name, metric in (metrics_at(1) | metrics_for(1) | metrics.METRICS).items()
    },
    "sensitivity": ("Sensitivity", "Share of cases that are flagged"),
    "specificity": ("Specificity", "Share of non-cases that are cleared"),
    "ppv": ("Positive predictive value", "Share of flagged rows that are cases"),
    "npv": ("Negative predictive value", "Share of cleared rows that are non-cases"),
    "calibration_slope": ("Calibration slope", "1 is ideal; below 1, predictions are too extreme"),
    "calibration_intercept": ("Calibration intercept", "0 is ideal; below 0, risks are too high"),
    "mean_risk": ("Mean risk", "Average predicted risk"),
    "observed_rate": ("Observed rate", "Share of rows that are cases"),
    "rank_correlation": (
        "Rank correlation",
        "Spearman's, of predictions with outcomes; 0 is chance",
    ),
    "mean_prediction": ("Mean prediction", "Average predicted amount"),
    "observed_mean": ("Observed mean", "Average amount"),
    "interval_coverage": (
        "Coverage of the 90% intervals",
        "Share of amounts within their interval",
    ),
    "interval_width": ("Width of the 90% intervals", "On average, in the outcome's unit"),
}
"""Each metric's title and meaning."""
_AMOUNTS = {"rmse", "mae", "mean_prediction", "observed_mean", "interval_width"}
"""These are in the outcome's own unit."""

BASELINES = {
    "all_features": "All candidates",
    "filter": "Simple ranking",
    "additive": "Equation on the same panel",
}


def num(value: float | None, digits: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z,.{digits}f}"


def significant(value: float | None) -> str:
    """For a quantity whose scale is not known beforehand."""
    if value is None or 1000 <= abs(value) < 1e12:
        return num(value, 0)
    return f"{value:z.4g}"


def pct(share: float | None, digits: int = 0) -> str:
    return UNDEFINED if share is None else f"{share:.{digits}%}"


def figure(value: float | None, metric: str, digits: int = 3) -> str:
    return significant(value) if metric in _AMOUNTS else num(value, digits)


def span(ends: Interval | None, metric: str = "", digits: int = 3) -> str:
    return UNDEFINED if ends is None else " to ".join(figure(end, metric, digits) for end in ends)


def column_value(value: float | str | None, kind: str) -> str:
    """A level, a number, or a date that counts days since 1970."""
    if isinstance(value, str):
        return value
    if kind == "date" and value is not None and -700_000 < value < 2_900_000:
        return str(date(1970, 1, 1) + timedelta(int(value)))
    return significant(value)


def count(amount: float, noun: str = "") -> str:
    """`1,200 rows`, `1 row`, or a mean such as `4.6 columns`."""
    figure = f"{amount:,.1f}".removesuffix(".0")
    return f"{figure} {noun}{'s' * (figure != '1')}" if noun else figure
