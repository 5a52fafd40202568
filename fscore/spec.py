"""What an analyst asks for: the one definition behind Python, the CLI and HTTP."""

from datetime import date
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from fscore.optimizers import AnyOptimizer
from fscore.outcomes.metric import MetricName, Task
from fscore.outcomes.risks.threshold import Threshold
from fscore.schema import Record, Value
from fscore.scoring.constraints import Constraints
from fscore.scoring.learners import AnyLearner, Cox, Custom, Knn

RANKED_EVALUATIONS = 500
"""About the most masks that `auto` or `filter` asks for in one run."""
SELF_TUNING = "auto", "discover"
"""The algorithms that can choose their own classifier."""

Name = Annotated[str, Field(min_length=1, max_length=1000)]


def _is_unset(value: object) -> bool:
    """Such a field is not written, so that a request keeps the hash by which 0.1.0 stored it."""
    return value is None


Screen = Annotated[int | None, Field(ge=1, exclude_if=_is_unset)]


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str | int | float) else given


def _named(given: Any) -> Any:
    if hasattr(given, "fit") and not isinstance(given, Record):
        return Custom(model=given)
    return {"name": given} if isinstance(given, str) else given


# Fields that take two forms get default factories: generated clients garble a published default.
Names = Annotated[list[Name], BeforeValidator(_listed, json_schema_input_type=Name | list[Name])]
_one_or_more = BeforeValidator(_listed, json_schema_input_type=Value | list[Value])
Values = Annotated[list[Value], Field(min_length=1), _one_or_more]
AnyValues = Annotated[list[Value], _one_or_more]


class _Ranked(Record):
    """A method that scores a bounded number of panels, however many candidates there are."""

    def workload(self, constraints: Constraints) -> int:
        return RANKED_EVALUATIONS

    def check(self, constraints: Constraints) -> None:
        """No table is too wide."""


class Auto(_Ranked):
    """One ranking by curves and by trees, cut where more columns stop bringing a gain."""

    name: Literal["auto"] = "auto"


class Filter(_Ranked):
    """Columns ranked one at a time by F score, cut at the size that validates best."""

    name: Literal["filter"] = "filter"


class Discover(_Ranked):
    """Every column with evidence of an effect of its own, at a false discovery rate."""

    name: Literal["discover"] = "discover"
    fdr: float = Field(0.1, ge=0.01, le=0.5)
    """The share of the findings that may be expected to be false."""


class AutoClassifier(Record):
    """`ensemble`, or `additive` if trees add nothing, tuned on each run's training rows."""

    tasks: ClassVar[frozenset[str]] = frozenset(get_args(Task))
    search_rows: ClassVar[int] = 50_000

    name: Literal["auto"] = "auto"


_Algorithm = Annotated[Auto | Discover | Filter | AnyOptimizer, Field(discriminator="name")]
_Classifier = Annotated[
    AutoClassifier | AnyLearner | SkipJsonSchema[Custom], Field(discriminator="name")
]
Algorithm = Annotated[_Algorithm, BeforeValidator(_named, json_schema_input_type=_Algorithm | str)]
ClassifierField = Annotated[
    _Classifier, BeforeValidator(_named, json_schema_input_type=_Classifier | str)
]


def default_classifier(algorithm: object, survival: bool) -> AutoClassifier | Knn | Cox:
    """For the algorithm of this name. The optimizers' papers use k-NN, and have no censoring."""
    if algorithm in SELF_TUNING:
        return AutoClassifier()
    return Cox() if survival else Knn()


def check_pairing(algorithm: Algorithm, classifier: ClassifierField | None) -> None:
    if isinstance(classifier, AutoClassifier) and algorithm.name not in SELF_TUNING:
        raise ValueError("classifier `auto` needs algorithm `auto` or `discover`; name another")


class AlgorithmInfo(Record):
    """An algorithm that a spec can name."""

    name: str
    summary: str
    parameters: dict[str, Any]
    """The JSON Schema of the object form."""


def algorithms() -> list[AlgorithmInfo]:
    return [
        AlgorithmInfo(
            name=kind().name,
            summary=kind.__doc__.splitlines()[0],
            parameters=kind.model_json_schema(),
        )
        for kind in get_args(get_args(_Algorithm)[0])
    ]


class Question(Record):
    """Which outcome, which rows and which columns."""

    target: Name
    """The column with the outcome."""
    positive_label: Values | None = None
    """Predict these values of the target against all the others."""
    time: Name | None = Field(None, exclude_if=_is_unset)
    """The follow-up time, for survival. `target` then says whether the event happened, and
    `positive_label` which of its values are the event."""
    competing: AnyValues | None = Field(None, exclude_if=_is_unset)
    """The values of the target that rule the event out, such as death from another cause. An empty
    list says that all values but the event's are censoring."""
    horizon: float | None = Field(None, gt=0, exclude_if=_is_unset)
    """The time at which risks are given, in the unit of `time`. The default is about the median."""
    group: Name | Literal[False] | None = None
    """The column whose rows stay together in every split. By default the patient column is found
    from its name or its values, and copied rows stay together too; `false` turns both off."""
    include: Names | None = None
    """Only these columns are candidates. Names or patterns such as `lab_*`."""
    exclude: Names = Field(default_factory=list)
    """These columns are not candidates. Names or patterns."""
    require: Names = Field(default_factory=list)
    """Every panel has these columns, even ones that would be left out by default."""
    kinds: dict[Name, Literal["numeric", "categorical"]] = {}
    """Treat these columns as this kind, whatever the profile says. A `numeric` target is predicted
    as an amount, and a `categorical` one as classes."""
    drop_rows: dict[Name, Values] = {}
    """Remove the rows where a column has one of these values. `""` stands for a missing value."""
    missing_values: dict[Name, AnyValues] = {}
    """The values of a column that mean "not measured", or for the target "not known". By default
    codes such as 999 and outcomes such as `Unknown` are found; an empty list turns that off."""

    @model_validator(mode="after")
    def _has_time(self) -> Self:
        if self.time is None and (self.competing is not None or self.horizon):
            raise ValueError("competing and horizon need `time`, the column of the follow-up time")
        return self


class Search(Record):
    """How a panel is looked for."""

    algorithm: Algorithm = Field(default_factory=Auto)
    """A name, or an object with `name` and parameters. The default is `auto`."""
    classifier: ClassifierField = Field(default_factory=AutoClassifier)
    """A name, or an object with `name` and parameters. The default is `auto` for the algorithms
    `auto` and `discover`, and for the others `knn`, or `cox` for survival."""
    metric: MetricName | None = None
    """What the score measures. The default is `balanced_accuracy` for classes, `c_index` for
    survival and `r2` for an amount. Lower is better for `brier`, `rmse` and `mae`."""
    alpha: float = Field(0.99, gt=0, le=1)
    """Fitness is `alpha * error + (1 - alpha) * share of candidates kept`."""
    inner_folds: int = Field(5, ge=2, le=20)
    """Folds of a run's training rows on which the search compares subsets."""
    min_features: int = Field(1, ge=1)
    """The fewest columns in a panel."""
    max_features: int | None = Field(None, ge=1)
    """The most columns in a panel."""
    screen: Screen = None
    """Search only the best this many columns, besides the required ones. Each run ranks them from
    its own training rows. For `auto` and `filter`, which already rank, it caps the panel."""
    costs: dict[Name, Annotated[float, Field(ge=0, le=1e12)]] = {}
    """The cost of each column. A column that is not listed is free."""
    max_cost: float | None = Field(None, ge=0)
    """The most that a panel may cost."""
    max_evaluations: int | None = Field(None, ge=1, le=10**9)
    """Stop a run once it has evaluated this many subsets."""
    patience: int | None = Field(None, ge=1)
    """Stop a run after this many iterations without a better subset."""
    search_rows: int | None = Field(None, ge=50, le=1_000_000)
    """Search on a sample of at most this many rows. The default depends on the classifier."""

    @model_validator(mode="before")
    @classmethod
    def _default_classifier(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "classifier" in given:
            return given
        algorithm = _named(given.get("algorithm", "auto"))
        fields = algorithm if isinstance(algorithm, dict) else getattr(algorithm, "__dict__", {})
        survival = given.get("time") is not None
        return {**given, "classifier": default_classifier(fields.get("name"), survival)}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_pairing(self.algorithm, self.classifier)
        if self.max_features is not None and self.min_features > self.max_features:
            raise ValueError("min_features is above max_features")
        if self.max_cost is not None and not self.costs:
            raise ValueError("max_cost needs costs")
        return self

    @property
    def most_rows(self) -> int:
        """That a run searches. The findings of `discover` do not depend on the classifier."""
        limit = AutoClassifier if isinstance(self.algorithm, Discover) else self.classifier
        return self.search_rows or limit.search_rows


class Holdout(Record):
    """Rows that nothing sees until the final model is scored on them.

    Give `dataset_id`, or `column` with `values`, or `column` with `since`.
    """

    dataset_id: Name | None = None
    """A second dataset with the same columns."""
    column: Name | None = None
    """The column that tells hold-out rows from training rows."""
    values: Values | None = None
    """Hold out the rows where the column has one of these values."""
    since: date | None = None
    """Hold out the rows where the column is this date or later."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = {name for name, value in self if value is not None}
        if given not in ({"dataset_id"}, {"column", "values"}, {"column", "since"}):
            raise ValueError("give dataset_id, or column with values, or column with since")
        return self


class Spec(Search, Question):
    """A job: a question, a search, and how to validate the answer."""

    name: str | None = Field(None, min_length=1, max_length=200, exclude_if=_is_unset)
    """What to call the job, in its report and in lists."""
    threshold: Threshold | None = Field(None, exclude_if=_is_unset)
    """The risk above which a patient is flagged; or a `sensitivity`, `specificity` or `flag_share`
    to aim for, from which each run sets that risk. The default is the prevalence."""
    site: Name | None = Field(None, exclude_if=_is_unset)
    """The column of hospitals or centres. Validation then leaves out one site at a time."""
    outer_folds: int = Field(5, ge=0, le=20)
    """Folds that validate the whole procedure. 0 skips validation."""
    repeats: int | None = Field(None, ge=1, le=20)
    """Times to repeat the outer folds with a new shuffle. The default is 3 up to 500 rows,
    and 1 above."""
    holdout: Holdout | None = None
    """Other patients to score the final panel and model on, once."""
    subgroups: Names = Field(default_factory=list, max_length=20)
    """Give the validated metrics for each level of these columns."""
    compare: Names = Field(default_factory=list, max_length=20)
    """Columns with an existing score, to set beside the panel."""
    seed: int = Field(0, ge=0, lt=2**63)
    """The same table, spec and seed give the same result."""

    @model_validator(mode="after")
    def _validates(self) -> Self:
        if self.outer_folds == 1:
            raise ValueError("outer_folds must be 0 (no validation) or at least 2")
        if (self.subgroups or self.compare) and not (self.outer_folds or self.holdout):
            raise ValueError("subgroups and compare need outer_folds or a holdout")
        uses_site = self.outer_folds or isinstance(self.algorithm, Discover)
        if self.site and (not uses_site or (self.repeats or 1) > 1):
            raise ValueError("site leaves out each site once, so drop outer_folds and repeats")
        return self

    @property
    def labels(self) -> list[str]:
        """The job's runs: the final one, then each outer fold of each repeat."""
        folds = self.outer_folds * (self.repeats or 1)
        return ["final", *(f"fold-{number}" for number in range(1, folds + 1))]
