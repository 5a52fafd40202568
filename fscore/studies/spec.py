"""What a researcher asks to compare: the one definition behind Python, the CLI and HTTP."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Self

from pydantic import Field

from fscore.errors import InputError, LimitError
from fscore.optimizers.base import Swarm
from fscore.outcomes.metric import MetricName, Task
from fscore.schema import Record
from fscore.scoring.learners import AnyLearner, Cox, Logistic, Ridge
from fscore.spec import AutoClassifier, ClassifierField, Name, Question, Screen, Spec
from fscore.studies.contenders import ALL_FEATURES, Contender, Contenders, labelled
from fscore.studies.protocols import FOLDS, PROTOCOLS, ProtocolName
from fscore.tables.profile import Profile
lazy from fscore.cohort.roles import assign_roles
lazy from fscore.jobs import spec_checks
lazy from fscore.outcomes.target import Target

MAX_RUNS = 20_000
MAX_PANEL_CELLS = 20_000_000
"""Runs times columns: the result lists every run's panel."""
_LINEAR: dict[Task, AnyLearner] = {
    "classification": Logistic(),
    "regression": Ridge(),
    "survival": Cox(),
}


class StudyDataset(Question):
    """A table, and the question put to it."""

    dataset_id: Name
    name: Name | None = None
    """Its name in the results. The default is the target and the end of the id."""


class Trial(NamedTuple):
    """One queued run of a study."""

    dataset: StudyDataset
    run: int
    """Counted from 1. Trials with the same dataset and run share a split."""
    contender: Contender


class StudySpec(Record):
    """Datasets times algorithms times runs, on splits that all the algorithms share."""

    datasets: list[StudyDataset] = Field(min_length=1, max_length=100)
    algorithms: Contenders = Field(default_factory=list, max_length=100)
    """Each is a name, or an object with `name`, parameters, `classifier` and `label`. The first
    is tested against each of the others. The default is the protocol's own field."""
    baselines: Contenders | None = Field(None, max_length=300)
    """Run on the same splits and shown, but not ranked or tested. The default is `all_features`,
    `filter` and `random` with each classifier in the study."""
    protocol: ProtocolName = "nested"
    """`desfo-paper` lets the search see the test rows, so its scores are optimistic."""
    runs: int | None = Field(None, ge=1, le=1000)
    """80/20 splits of each dataset. The default is 20, or 30 for `desfo-paper`."""
    budget: int | None = Field(None, ge=1, le=10**7)
    """Subsets that each search evaluates, unless it states its own `iterations`. The default is
    4,530 for `nested`; the papers' protocols run 100 iterations instead."""
    classifier: ClassifierField | None = None
    """For algorithms that name none. The default is a job's."""
    metric: MetricName | None = None
    """The default is a job's. For classes, the papers' protocols use `accuracy`."""
    alpha: float = Field(0.99, gt=0, le=1)
    """Fitness is `alpha * error + (1 - alpha) * share of candidates kept`."""
    inner_folds: int = Field(5, ge=2, le=20)
    """Folds of a run's training rows on which the search compares subsets."""
    max_features: int | None = Field(None, ge=1)
    """The most columns in a panel."""
    screen: Screen = None
    """As in a job, for the algorithms and baselines that state none."""
    pool_runs: bool = False
    """Rank within every run rather than every dataset, as the mDA paper does. Runs on one table
    are not independent, so the p-values come out too small."""
    seed: int = Field(0, ge=0, lt=2**63)
    """The same tables, spec and seed give the same result."""

    @property
    def contenders(self) -> list[Contender]:
        return [*self.algorithms, *(self.baselines or [])]

    @property
    def trials(self) -> list[Trial]:
        """In run order. A study that `check` has not filled in may lack some."""
        return [
            Trial(dataset, run, contender)
            for dataset in self.datasets
            for run in range(1, (self.runs or 0) + 1)
            for contender in self.contenders
        ]

    @property
    def labels(self) -> list[str]:
        """A name for each queued run."""
        trials = self.filled().trials
        return [f"{each.dataset.name} / {each.contender.label} / {each.run}" for each in trials]

    def filled(self, task: Task = "classification") -> Self:
        """With every default stated, for datasets with this kind of outcome."""
        protocol = PROTOCOLS[self.protocol]
        budget = self.budget or protocol.budget

        def fill(contenders: list[Contender]) -> list[Contender]:
            return [each.filled(protocol, self.classifier, budget, task) for each in contenders]

        algorithms = fill(self.algorithms or [Contender(name=name) for name in protocol.algorithms])
        baselines = fill(_baselines(algorithms, task) if self.baselines is None else self.baselines)
        everyone = labelled([*algorithms, *baselines])
        return self.model_copy(
            update={
                "datasets": [_with_name(dataset) for dataset in self.datasets],
                "algorithms": everyone[: len(algorithms)],
                "baselines": everyone[len(algorithms) :],
                "runs": self.runs or protocol.runs,
                "metric": self.metric or protocol.metric,
                "budget": budget,
            }
        )

    def job(self, dataset: StudyDataset, contender: Contender, features: int) -> Spec:
        """What one contender does on a dataset with this many candidates."""
        algorithm, budget = contender.algorithm, self.budget if contender.budgeted else None
        screen = contender.screen or self.screen
        if budget and isinstance(algorithm, Swarm):
            searched = min(features, screen + len(dataset.require)) if screen else features
            algorithm = algorithm.spending(budget, searched)
        selects = contender.name != ALL_FEATURES
        return Spec(
            **dataset.model_dump(include=set(Question.model_fields)),
            algorithm=algorithm,
            classifier=contender.classifier,
            metric=self.metric,
            alpha=self.alpha,
            inner_folds=self.inner_folds,
            max_features=self.max_features if selects else None,
            screen=screen if selects else None,
            max_evaluations=budget if selects else 1,
            outer_folds=FOLDS,
        )


def _with_name(dataset: StudyDataset) -> StudyDataset:
    name = dataset.name or f"{dataset.target[:100]} ({dataset.dataset_id[-8:]})"
    return dataset.model_copy(update={"name": name})


def _baselines(algorithms: list[Contender], task: Task) -> list[Contender]:
    used = [each.classifier for each in algorithms]
    named = [each for each in used if not isinstance(each, AutoClassifier)] or [_LINEAR[task]]
    present = {(each.name, each.classifier) for each in algorithms}
    return [
        Contender(name=name, classifier=classifier)
        for classifier in dict.fromkeys(named)
        for name in (ALL_FEATURES, "filter", "random")
        if (name, classifier) not in present
    ]


def check(study: StudySpec, profiles: Mapping[str, Profile]) -> StudySpec:
    """The study with its defaults filled in, or an `InputError`. Profiles are by dataset id."""
    datasets, roles = [*map(_with_name, study.datasets)], {}
    _check_distinct("datasets", "name", [dataset.name for dataset in datasets])
    for dataset in datasets:
        with naming(dataset):
            roles[dataset.name] = assign_roles(dataset, profiles[dataset.dataset_id])
    study = _filled_for(study, {name: each.target for name, each in roles.items()})
    _check_distinct("algorithms", "label", [contender.label for contender in study.contenders])
    each = len(study.contenders) * (study.runs or 0)
    columns = sum(len(profiles[dataset.dataset_id].columns) for dataset in study.datasets)
    if (runs := each * len(study.datasets)) > MAX_RUNS or each * columns > MAX_PANEL_CELLS:
        raise LimitError(
            "study_too_large",
            f"The study has {runs:,} runs, baselines included, and {each * columns:,} runs times "
            f"columns. The limits are {MAX_RUNS:,} and {MAX_PANEL_CELLS:,}. Split it into several.",
        )
    for dataset in study.datasets:
        profile = profiles[dataset.dataset_id]
        with naming(dataset):
            features = len(roles[dataset.name].candidates)
            for contender in study.contenders:
                spec_checks.check(study.job(dataset, contender, features), profile)
    return study


def _filled_for(study: StudySpec, targets: Mapping[str | None, Target]) -> StudySpec:
    """Some defaults depend on the kind of outcome, which all datasets must share."""
    by_task = {target.task: (name, target) for name, target in targets.items()}
    if len(by_task) > 1:
        kinds = ", and ".join(f"{name!r} is for {task}" for task, (name, _) in by_task.items())
        raise InputError(
            "mixed_tasks",
            f"datasets: {kinds}. Their scores cannot be compared, so make a study for each.",
        )
    [(_, target)] = by_task.values()
    own = PROTOCOLS[study.protocol].metric
    metric = study.metric or (own if own in target.metrics else target.metrics[0])
    return study.updated(metric=metric).filled(target.task)


def workload(study: StudySpec, profiles: Mapping[str, Profile]) -> int:
    """About how many masks all the runs of a checked study ask for."""
    masks = 0
    for dataset in study.datasets:
        profile = profiles[dataset.dataset_id]
        for contender in study.contenders:
            job = study.job(dataset, contender, len(profile.columns))
            masks += spec_checks.workload(job.model_copy(update={"outer_folds": 0}), profile)
    return masks * (study.runs or 0)


@contextmanager
def naming(dataset: StudyDataset) -> Iterator[None]:
    """Say which dataset a refusal is about."""
    try:
        yield
    except InputError as error:
        raise type(error)(error.code, f"Dataset {dataset.name!r}: {error.message}") from error


def _check_distinct(field: str, key: str, names: list[str | None]) -> None:
    [(name, count)] = Counter(names).most_common(1)
    if count > 1:
        raise InputError(
            "duplicate_entry",
            f"{field}: {name!r} is there {count} times. Keep one, or give each its own `{key}`.",
        )
