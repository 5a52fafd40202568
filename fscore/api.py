"""The functions that Python users call."""

from collections.abc import Sequence
from typing import Any, Unpack

from fscore import scoring
from fscore.errors import InputError
from fscore.fields import JobFields, ReadFields
from fscore.jobs.evaluation import EvaluationPlan
from fscore.jobs.local import OnProgress, plan_job, run_plan
from fscore.methods import rankings
from fscore.methods.discovery import posterior
from fscore.models.evaluation import Evaluation
from fscore.models.model import Model
from fscore.optimizers import warmup
from fscore.result import Result
from fscore.schema import parse
from fscore.studies.local import StudyTables, plan_study
from fscore.studies.result import StudyResult
from fscore.tables.profile import ReadOptions
from fscore.tables.sources import Source


def select(
    data: Source,
    *,
    threads: int = 1,
    progress: OnProgress | None = None,
    **fields: Unpack[JobFields],
) -> Result:
    """Choose a panel of columns from a table, and validate that choice.

    Parameters
    ----------
    data
        A path, bytes, an open file, or a table of pandas, polars or Arrow.
    threads
        How many runs to compute at once. The result is the same for any number.
    progress
        Called with the run's label and a `Point` after each iteration.
    **fields
        The fields of `fscore.Spec` and of `fscore.ReadOptions`. Only `target`, the column with the
        outcome, is required. Common ones are `exclude`, `group`, `max_features`, `algorithm`,
        `classifier` and `metric`. Here `holdout` may also be a second table, and `classifier` any
        scikit-learn classifier.

    Raises
    ------
    InputError
        If the table or the fields cannot be used. The message says why.

    Examples
    --------
    >>> import fscore
    >>> from sklearn.datasets import load_breast_cancer
    >>> table = load_breast_cancer(as_frame=True).frame
    >>> result = fscore.select(table, target="target", max_features=3)
    >>> len(result.features) <= 3 and result.validation.score > 0.9
    True
    """
    return run_plan(plan_job(data, fields, keeps_model=False), threads, progress).result


def fit(
    data: Source,
    *,
    threads: int = 1,
    progress: OnProgress | None = None,
    **fields: Unpack[JobFields],
) -> Model:
    """Choose and validate a panel as `select` does, and return its model.

    Parameters
    ----------
    data, threads, progress, **fields
        As for `select`.

    Returns
    -------
    A `Model` to `predict` with and to `save`. Its `result` is what `select` returns.

    Examples
    --------
    >>> import fscore
    >>> from sklearn.datasets import load_breast_cancer
    >>> table = load_breast_cancer(as_frame=True).frame
    >>> model = fscore.fit(table[:400], target="target", max_features=3)
    >>> len(model.predict(table[400:]))
    169
    """
    plan = plan_job(data, fields)
    return plan.model(run_plan(plan, threads, progress))


def evaluate(model: Model, data: Source, **options: Unpack[ReadFields]) -> Evaluation:
    """Measure how a model does on a later table, and how that table differs from training.

    Parameters
    ----------
    model
        From `fit` or `load_model`.
    data
        A table as `select` takes it. Without outcomes, only its drift is measured.
    **options
        The fields of `fscore.ReadOptions`.

    Examples
    --------
    >>> import fscore
    >>> from sklearn.datasets import load_breast_cancer
    >>> table = load_breast_cancer(as_frame=True).frame
    >>> model = fscore.fit(table[::2], target="target", classifier="logistic", outer_folds=0)
    >>> fscore.evaluate(model, table[1::2]).performance.score > 0.85
    True
    """
    if not isinstance(model, Model):
        raise InputError("invalid_request", "model: give what `fit` or `load_model` returns.")
    return EvaluationPlan(model, data, parse(ReadOptions, options)).evaluate()


def study(
    datasets: StudyTables,
    algorithms: Sequence[Any] = (),
    *,
    threads: int = 1,
    progress: OnProgress | None = None,
    **fields: Any,
) -> StudyResult:
    """Compare algorithms on some tables, over splits that they all share.

    Parameters
    ----------
    datasets
        A list, or a dict by name. Each is a table, as `select` takes it, or a dict with the table
        as `data` and its own `name`, `target` and other fields about its rows and columns.
    algorithms
        Names, or dicts with a `name` and parameters. The first is tested against the others.
    threads, progress
        As for `select`.
    **fields
        The fields of `fscore.StudySpec`, and those that all the tables share, such as `target`.

    Examples
    --------
    >>> import fscore
    >>> from sklearn.datasets import load_wine
    >>> table = load_wine(as_frame=True).frame
    >>> result = fscore.study([table], ["mda", "desfo"], target="target", runs=2, budget=100)
    >>> [summary.algorithm for summary in result.summaries][:2]
    ['mda', 'desfo']
    """
    plan = plan_study(datasets, {"algorithms": algorithms, **fields})
    return run_plan(plan, threads, progress).result


def warm() -> None:
    """Compile every kernel, or load it from the cache, so that no job waits for that."""
    scoring.warm()
    warmup.warm()
    rankings.warm()
    posterior.warm()
