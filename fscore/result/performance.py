"""How well some rows were predicted."""

from pydantic import Field

from fscore.outcomes.metric import MetricName
from fscore.outcomes.regression.summary import AgreementPoint
from fscore.outcomes.risks.curves import Curves
from fscore.outcomes.survival.curves import RiskGroup
from fscore.schema import Record

Interval = tuple[float, float]


class Estimate(Record):
    """How well some rows were predicted."""

    rows: int
    score: float | None
    """The spec's metric. Null where it is undefined, as for rows of a single class."""
    interval: Interval | None
    """The 95% interval of the score."""
    metrics: dict[str, float | None]
    """Every metric by name. Two classes and survival also have `sensitivity`, `specificity`, `ppv`,
    `npv`, `calibration_slope`, `calibration_intercept`, `mean_risk` and `observed_rate`. An amount
    has `rank_correlation`, `calibration_slope`, `mean_prediction`, `observed_mean`,
    `interval_coverage` and `interval_width`."""
    intervals: dict[str, Interval] = {}
    """The 95% interval of each of those that has one. A baseline has them for the spec's metric
    and for the measure of discrimination."""
    events: int | None = None
    """Rows of the positive class, or with the event by the horizon."""


class Subgroup(Estimate):
    """The rows with one level of one column."""

    column: str
    level: str


class Comparison(Record):
    """An existing score beside the panel, on the rows that have that score."""

    column: str
    rows: int
    higher_means_positive: bool
    """The direction of the score, learned from training rows."""
    metric: MetricName = "roc_auc"
    """`c_index` for survival, and `r2` for an amount."""
    roc_auc: float | None = None
    panel_roc_auc: float | None = None
    """For classes, the same as `score` and `panel_score`."""
    score: float = Field(default_factory=lambda given: given.get("roc_auc"))
    interval: Interval
    panel_score: float = Field(default_factory=lambda given: given.get("panel_roc_auc"))
    difference: float
    """The panel's score less the existing one."""
    difference_interval: Interval
    """The paired 95% interval of the difference."""


class Performance(Estimate):
    """An estimate in full."""

    discrimination: MetricName = "roc_auc"
    """The metric of how well patients are told apart: `roc_auc`, `c_index` or `r2`."""
    confusion_matrix: list[list[int]] = []
    """True classes down, predicted across, in the order of `classes`. Of the first repeat."""
    curves: Curves | None = None
    risk_groups: list[RiskGroup] = []
    """For survival, from the lowest risks to the highest. Of the first repeat."""
    agreement: list[AgreementPoint] = []
    """For an amount: predicted against observed."""
    subgroups: list[Subgroup]
    compare: list[Comparison]


class Difference(Record):
    """The panel's score less another, on the same rows."""

    difference: float
    interval: Interval
    """The paired 95% interval."""


class Baseline(Estimate):
    """A simpler procedure, on the same outer folds."""

    n_features: float
    """Mean panel size."""
    differences: dict[str, Difference] = {}
    """For the spec's metric, and for the measure of discrimination."""


class Validation(Performance):
    """From outer rows only, which no search or model had seen."""

    estimates: str
    """What these figures do and do not describe."""
    folds: int
    repeats: int
    n_features: float
    """Mean panel size over the outer folds."""
    baselines: dict[str, Baseline]
    """`all_features` and `filter`. For an `ensemble`, `additive` is that equation of its panel."""
    stability: float | None
    """Nogueira's index of the folds' panels: 1 is identical, about 0 is chance."""
    frequency: dict[str, float]
    """The share of folds that chose each column of any panel, highest first."""
    importance: dict[str, float] = {}
    """The discrimination that a model loses when it is fitted again without the column, in the
    folds that chose it. Highest first; empty for panels of over 30 columns."""
    sites: list[Subgroup] = []
    """Each level of the spec's `site`, as predicted by a panel and model from the other sites."""
