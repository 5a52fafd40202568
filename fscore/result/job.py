"""A job's result as a whole."""

from fscore.notes import Note
from fscore.outcomes.metric import MetricName, Task
from fscore.outcomes.regression.summary import Amounts
from fscore.outcomes.survival.summary import FollowUp
from fscore.result.description import ColumnEffect, Population, SampleSize
from fscore.result.discovery import Discovery
from fscore.result.equation import LogisticModel
from fscore.result.performance import Performance, Validation
from fscore.result.progress import Stop
from fscore.schema import Record, Value
from fscore.scoring.learners import UsedLearner
from fscore.spec import Spec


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
    q_values: dict[str, float] = {}
    """From `discover`: the lowest `fdr` at which each candidate is found, likeliest first."""
    discovery: Discovery | None = None
    classifier: UsedLearner
    model: LogisticModel | None
    """Given when the classifier is `logistic`, `linear`, `cox` or `additive`."""
    effects: list[ColumnEffect] = []
    """What each column does to the final model's prediction. Empty for a panel of over 30."""
    population: Population | None = None
    sample_size: SampleSize | None = None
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

    @property
    def leading(self) -> Performance | None:
        """The figures to quote."""
        return self.holdout if self.holdout_failed else self.validation or self.holdout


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
