"""Run a job, or any other plan, in this process."""

from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from numbers import Integral
from threading import Event
from typing import Any

from fscore.errors import InputError
from fscore.jobs.arguments import name_columns, split_options
from fscore.jobs.job import JobPlan
from fscore.jobs.plan import Combined, Plan
from fscore.result import BestPanel, Point
from fscore.schema import Record, parse
from fscore.spec import Spec
from fscore.tables.reading import read_table
from fscore.tables.sources import Source, is_source
from fscore.threads import single_threaded

OnProgress = Callable[[str, Point], None]
"""Hears each iteration, with the label of its run."""


def plan_job(data: Source, fields: Mapping[str, Any], keeps_model: bool = True) -> JobPlan:
    options, rest = split_options(fields)
    second = None
    if is_source(rest.get("holdout")):
        second = read_table(rest["holdout"], options)
        rest["holdout"] = {"dataset_id": second.profile.sha256}
    spec = parse(Spec, name_columns(rest))
    return JobPlan(spec, read_table(data, options), second, keeps_model=keeps_model)


def run_plan[R: Record](
    plan: Plan[R], threads: int = 1, progress: OnProgress | None = None
) -> Combined[R]:
    """Threads take a run each, or share the search when there is only one."""
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError("threads", "threads must be a whole number of at least 1.")
    if not (progress is None or callable(progress)):
        raise InputError("invalid_request", "progress: give a function of a label and a point.")
    labels, stopping = plan.labels, Event()

    def run(index: int) -> bytes:
        def report(point: Point, panel: BestPanel) -> None:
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
