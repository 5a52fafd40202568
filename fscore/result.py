"""What a job answers: the one definition behind Python, the CLI and HTTP."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from fscore.notes import Note
from fscore.outcomes.links import Link
from fscore.outcomes.metric import MetricName, Task
from fscore.outcomes.regression.summary import AgreementPoint, Amounts
from fscore.outcomes.risks.curves import Curves
from fscore.outcomes.survival.curves import RiskGroup
from fscore.outcomes.survival.summary import FollowUp
from fscore.schema import Record, Value
from fscore.scoring.learners import UsedLearner
from fscore.spec import Spec

Stop = Literal["completed", "max_evaluations", "patience"]
Interval = tuple[float, float]


class Point(Record):
    """One iteration of a run."""

    iteration: int
    """0 is the first population."""
    best_fitness: float
    """Of the panel that the run would return if it stopped here. Lower is better. It never rises
    for an optimizer, but `auto` and `filter` may come to prefer a panel with a higher one."""
    mean_fitness: float
    """Of this iteration's population."""
    n_features: int
    """Columns in that panel."""
    evaluations: int
    """Subsets evaluated so far."""


class BestPanel(Record):
    """The panel that a run would return if it stopped now."""

    features: list[str]
    fitness: float
    """On the inner folds: optimistic."""
    validated: Literal[False] = False
    """Nothing has tested this panel on other patients."""


OnIteration = Callable[[Point, BestPanel], None]
"""Hears each iteration of a run. It may raise to stop the run."""


class LeftOut(Record):
    """A column that was not a candidate."""

    name: str
    reason: str
    """A code, such as `identifier` or `excluded`."""
    detail: str


class Rows(Record):
    """Where the table's rows went."""

    total: int
    used: int
    """Rows that the panel was chosen and validated on."""
    dropped: int
    """Removed by `drop_rows`."""
    unlabelled: int
    """Set aside for having no outcome."""
    unidentified: int = 0
    """Set aside for having no patient identifier, where patients have several rows."""
    held_out: int
    """Set aside for the hold-out."""
    shared_with_holdout: int
    """Kept out of training because the same patient is in the hold-out."""
    copied: int = 0
    """Used rows that are a copy of another, and stayed with it in every split."""
    searched: int
    """Rows that the final search scored subsets on. Fewer than `used` means a sample."""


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
    has `calibration_slope`, `mean_prediction`, `observed_mean`, `interval_coverage` and
    `interval_width`."""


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

    confusion_matrix: list[list[int]] = []
    """True classes down, predicted across, in the order of `classes`. Of the first repeat."""
    curves: Curves | None = None
    risk_groups: list[RiskGroup] = []
    """For survival, from the lowest risks to the highest. Of the first repeat."""
    agreement: list[AgreementPoint] = []
    """For an amount: predicted against observed."""
    subgroups: list[Subgroup]
    compare: list[Comparison]


class Baseline(Estimate):
    """A simpler procedure, on the same outer folds."""

    n_features: float
    """Mean panel size."""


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


class FrontPanel(Record):
    """The returned panel, or the best found of another size if it beats every smaller one."""

    size: int
    features: list[str]
    search_score: float
    """On the inner folds: optimistic."""
    score: float | None
    """On the outer folds, each using its best panel of at most this size, or else its smallest."""


class Substitute(Record):
    """A candidate that carries much the same information as a chosen column."""

    name: str
    correlation: float


class Effect(Record):
    """What is added to the sum of each of the model's `outcomes`."""

    coefficients: list[float]
    odds_ratios: list[float | None] = []
    """For classes, `exp(coefficient)`. Null where that is too large to write."""
    hazard_ratios: list[float | None] = Field([], exclude_if=lambda ratios: not ratios)
    """The same, for survival. With competing events they are of the subdistribution hazard."""


class NumericTerm(Effect):
    """Adds `coefficient * value`, in the column's own units. A date counts days since 1970."""

    kind: Literal["numeric"] = "numeric"
    column: str
    impute: float
    """The value to use when it is missing."""
    low: float
    """A smaller value counts as this."""
    high: float
    """A larger value counts as this."""
    missing: Effect
    """Added as well when the value was missing."""
    missing_values: list[Value] = []
    """These values count as missing."""


class CurveTerm(Record):
    """Adds an effect that is read off a table, along straight lines between its points.

    Past the first or last value, the effect stays as it is there. It is 0 at the median.
    """

    kind: Literal["curve"] = "curve"
    column: str
    impute: float
    """The median, which is the value to use when it is missing."""
    values: list[float]
    """Ascending, in the column's own units. A date counts days since 1970."""
    effects: list[Effect]
    """One for each value."""
    missing: Effect
    """Added as well when the value was missing."""
    missing_values: list[Value] = []
    """These values count as missing."""


class CategoricalTerm(Record):
    """Adds the effect of the row's level, measured against the commonest level."""

    kind: Literal["categorical"] = "categorical"
    column: str
    levels: dict[str, Effect]
    """Letter case and outer spaces do not matter."""
    missing: Effect
    """For a missing value."""
    other: Effect
    """For any level that is not listed."""
    missing_values: list[Value] = []
    """These values count as missing."""


Term = NumericTerm | CurveTerm | CategoricalTerm


class LogisticModel(Record):
    """The final, calibrated model, as a sum of terms."""

    link: Link = "softmax"
    """With `softmax` the sums are the classes' log-odds. With `cloglog` the risk at the horizon is
    `1 - exp(-exp(sum))`. With `identity` the sum is the predicted amount."""
    floor: float | None = None
    """A smaller amount counts as this."""
    reference: str | None
    """The class whose log-odds are 0."""
    outcomes: list[str]
    """The other classes. With two classes, the positive one alone. Otherwise the target."""
    intercepts: list[float]
    terms: list[Term]
    threshold: float | None


class Provenance(Record):
    """What it takes to repeat the job."""

    sha256: str
    """Of the dataset."""
    holdout_sha256: str | None
    spec: Spec
    versions: dict[str, str]


class Result(Record):
    """A panel, and how well choosing one this way does on new patients."""

    task: Task = "classification"
    features: list[str]
    """The panel."""
    candidates: list[str]
    """The columns that were eligible."""
    mask: list[bool]
    """One entry per candidate."""
    cost: float | None
    """Of the panel, when the spec has `costs`."""
    metric: MetricName
    fitness: float
    """On the inner folds. Optimistic: the search chose the panel for it. For `auto` and `filter`,
    each inner fold has its own panel of this size."""
    search_score: float
    """The metric on the inner folds. Optimistic: quote `validation.score` instead."""
    evaluations: int
    """Subsets that the final run evaluated, counting repeats."""
    scored: int
    """Distinct subsets that the final run scored."""
    stopped_by: Stop
    classes: dict[str, int] = {}
    """Rows used per class. With two classes, the positive one is last. Survival has `censored`,
    `event` and perhaps `competing`."""
    class_values: dict[str, list[str]] = {}
    """The target's values in each class, commonest first, and at most 200 of them."""
    positive_class: str | None = None
    horizon: float | None = None
    """For survival, the time by which risks are given."""
    follow_up: FollowUp | None = None
    amounts: Amounts | None = None
    threshold: float | None
    """With two classes, and for survival, a risk above this is called positive."""
    validation: Validation | None
    holdout: Performance | None
    """This exact panel and model, scored once on the hold-out rows."""
    front: list[FrontPanel]
    substitutes: dict[str, list[Substitute]]
    """For each chosen column that has any, the closest candidates outside the panel."""
    classifier: UsedLearner
    model: LogisticModel | None
    """Given when the classifier is `logistic`, `linear`, `cox` or `additive`."""
    group: str | None
    rows: Rows
    left_out: list[LeftOut]
    missing_values: dict[str, list[Value]] = {}
    """The values that were read as not measured or, in the target, as not known."""
    notes: list[Note]
    """Most severe first."""
    provenance: Provenance

    @property
    def holdout_failed(self) -> bool:
        """Whether the hold-out overrules the validated score."""
        return any(n.severity == "critical" and n.code.startswith("holdout") for n in self.notes)


class Prediction(Record):
    """A job's final model, applied to another table."""

    task: Task = "classification"
    rows: int
    classes: list[str]
    horizon: float | None = None
    threshold: float | None
    notes: list[Note]
    model_sha256: str | None = None
    """The hash of the model that gave the risks."""
