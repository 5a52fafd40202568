"""Run a job, or any other plan, in this process."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from os import PathLike
from threading import Event
from typing import Any

import pandas as pd

from fscore.errors import InputError
from fscore.plan import Outcome, Plan, R_co
from fscore.result import Point, Result
from fscore.selection.job import JobPlan
from fscore.selection.threads import single_threaded
from fscore.spec import Spec
from fscore.tables.profile import ReadOptions
from fscore.tables.reading import Source, read_table

Progress = Callable[[str, Point], None]
"""Hears each iteration, with the label of its run."""


def select(
    data: Source, *, threads: int = 1, progress: Progress | None = None, **fields: Any
) -> Result:
    """Choose a panel from a DataFrame or a file, and validate that choice.

    `fields` are those of `fscore.Spec`, of which only `target` is required, and those of
    `fscore.ReadOptions`. Here `holdout` may also be a second DataFrame or file, and
    `classifier` any scikit-learn classifier. The result is the same for any `threads`.
    """
    return run_plan(plan_job(data, fields), threads, progress).result


def plan_job(data: Source, fields: dict[str, Any]) -> JobPlan:
    options = ReadOptions(**{k: v for k, v in fields.items() if k in ReadOptions.model_fields})
    fields = {k: v for k, v in fields.items() if k not in ReadOptions.model_fields}
    second = None
    if isinstance(fields.get("holdout"), pd.DataFrame | str | PathLike | bytes):
        second = read_table(fields["holdout"], options)
        fields["holdout"] = {"dataset_id": second.profile.sha256}
    return JobPlan(Spec.model_validate(fields), read_table(data, options), second)


def run_plan(plan: Plan[R_co], threads: int = 1, progress: Progress | None = None) -> Outcome[R_co]:
    """Threads take a run each, or share the search when there is only one."""
    if threads < 1:
        raise InputError("threads", "threads must be at least 1.")
    labels, stopping = plan.labels, Event()

    def run(index: int) -> bytes:
        def report(point: Point) -> None:
            if stopping.is_set():
                raise CancelledError
            if progress:
                progress(labels[index], point)

        return plan.run(index, report, max(1, threads // len(labels)))

    with single_threaded(), ThreadPoolExecutor(threads) as pool:
        spread = pool.map if threads > 1 else map
        try:
            return plan.combine(list(spread(run, range(len(labels)))))
        finally:
            stopping.set()
