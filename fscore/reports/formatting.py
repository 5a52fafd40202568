"""Numbers and metrics as people read them, on a page or a terminal."""

from fscore.outcomes.classification import metrics
from fscore.result import Interval

UNDEFINED = "\N{EN DASH}"

METRICS: dict[str, tuple[str, str]] = {
    **{name: (metric.title, metric.meaning) for name, metric in metrics.METRICS.items()},
    "sensitivity": ("Sensitivity", "Share of cases that are flagged"),
    "specificity": ("Specificity", "Share of non-cases that are cleared"),
    "ppv": ("Positive predictive value", "Share of flagged rows that are cases"),
    "npv": ("Negative predictive value", "Share of cleared rows that are non-cases"),
    "calibration_slope": ("Calibration slope", "1 is ideal; below 1, risks are too extreme"),
    "calibration_intercept": ("Calibration intercept", "0 is ideal; below 0, risks are too high"),
    "mean_risk": ("Mean risk", "Average predicted risk"),
    "observed_rate": ("Observed rate", "Share of rows that are cases"),
}
"""Each metric's title and meaning."""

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


def interval(ends: Interval | None, digits: int = 3) -> str:
    return UNDEFINED if ends is None else " to ".join(num(end, digits) for end in ends)


def count(amount: float, noun: str = "") -> str:
    """`1,200 rows`, `1 row`, or a mean such as `4.6 columns`."""
    figure = f"{amount:,.1f}".removesuffix(".0")
    return f"{figure} {noun}{'s' * (figure != '1')}" if noun else figure
