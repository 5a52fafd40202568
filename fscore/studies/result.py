"""What a study answers: the one definition behind Python, the CLI and HTTP."""

from typing import Literal

from fscore.notes import Note
from fscore.schema import Record, Value
from fscore.studies.spec import StudySpec

Measure = Literal["score", "accuracy", "fitness", "size"]
ScoredOn = Literal["untouched_rows", "searched_rows"]
"""Scores on `searched_rows` are optimistic: the search chose its panel for them."""


class StudyRun(Record):
    """One algorithm on one split of one dataset."""

    dataset: str
    algorithm: str
    """Its label."""
    run: int
    """Counted from 1. Runs with the same dataset and number share a split."""
    classifier: str
    scored_on: ScoredOn
    """The test rows behind `score`, `accuracy`, `balanced_accuracy` and `roc_auc`."""
    score: float | None
    """The study's metric. Null where it is undefined, as for test rows of a single class."""
    accuracy: float | None
    balanced_accuracy: float | None
    roc_auc: float | None
    fitness: float
    """What the search minimised, so always optimistic."""
    size: int
    evaluations: int
    """Subsets evaluated."""
    features: list[str]
    """The panel."""


class Spread(Record):
    """A measure over the runs."""

    mean: float | None
    sd: float | None
    """The sample standard deviation. Null for a single run."""


class MeanConvergence(Record):
    """Means over the runs, at up to 101 iterations. A run that ended keeps its last values."""

    iteration: list[int]
    evaluations: list[float]
    best_fitness: list[float]


class Summary(Record):
    """One algorithm on one dataset."""

    dataset: str
    algorithm: str
    baseline: bool
    scored_on: ScoredOn
    score: Spread
    accuracy: Spread
    fitness: Spread
    size: Spread
    kept_ratio: float
    """Mean size over the number of candidates."""
    reduction_ratio: float
    """1 less the kept ratio."""
    stability: float | None
    """Nogueira's index of the runs' panels: 1 is identical, about 0 is chance."""
    evaluations: float
    most_chosen: dict[str, float]
    """The share of runs that chose each column, for the 20 highest."""
    convergence: MeanConvergence


class Standing(Record):
    """One algorithm among the others."""

    algorithm: str
    wins: int
    """Datasets where it alone has the best mean."""
    ties: int
    """Datasets where it shares the best mean."""
    losses: int
    mean_rank: float
    """Over the blocks; 1 is best."""


class Untested(Record):
    """Why a test has no result."""

    reason: str


class Friedman(Record):
    """Whether the mean ranks differ at all, and by Nemenyi's test which pairs do."""

    statistic: float
    p_value: float
    critical_difference: float
    """Mean ranks at least this far apart differ at the 5% level."""
    nemenyi: list[list[float]]
    """The p-value of each pair, in the order of `standings`."""
    groups: list[list[str]]
    """Each largest set of algorithms whose mean ranks span less than the critical difference."""


class RankTest(Record):
    """A two-sided Wilcoxon test."""

    r_plus: float
    """The sum of the ranks in favour of the study's first algorithm."""
    r_minus: float
    """The sum of the ranks in favour of the rival."""
    p_value: float
    holm_p_value: float
    """Corrected for testing every rival."""


class Duel(Record):
    """The study's first algorithm against one rival."""

    rival: str
    dataset: str | None
    """Null compares their means over all datasets. Otherwise this compares one dataset's runs,
    whose rows overlap, so a small p-value says little about other patients."""
    signed_rank: RankTest | Untested
    rank_sum: RankTest | Untested


class Ranking(Record):
    """The algorithms, without the baselines, compared on one measure."""

    measure: Measure
    title: str
    """What was measured, and on which rows."""
    blocks: Literal["datasets", "pooled_runs"]
    """What the ranks were taken within. Pooled runs overstate significance."""
    best: dict[str, list[str]]
    """For each dataset, the algorithms with the best mean."""
    standings: list[Standing]
    """Best mean rank first."""
    friedman: Friedman | Untested
    wilcoxon: list[Duel]


class StudiedDataset(Record):
    """A dataset as the study used it."""

    name: str
    sha256: str
    rows: int
    candidates: int
    classes: dict[str, int]
    """As in a job's result."""
    horizon: float | None = None
    group: str | None
    left_out: dict[str, str]
    """Columns that were not candidates, each with a code for the reason."""
    missing_values: dict[str, list[Value]] = {}
    """The values that were read as not measured or, in the target, as not known."""


class StudyResult(Record):
    """Whether one method beats another on these tables."""

    notes: list[Note]
    """Most severe first."""
    scored_on: ScoredOn
    datasets: list[StudiedDataset]
    comparisons: list[Ranking]
    """For `score` (unless the metric is accuracy), `accuracy`, `fitness` and `size`."""
    summaries: list[Summary]
    runs: list[StudyRun]
    spec: StudySpec
    """With its defaults filled in."""
    versions: dict[str, str]
