"""A job's result as one printable page for a clinician or a reviewer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fscore.reports import job_charts
from fscore.reports.formatting import BASELINES, METRICS, significant
from fscore.reports.page import render
from fscore.result import Effect, LogisticModel, Point, Result


def job_report(result: Result, points: Sequence[Point]) -> str:
    """Self-contained HTML. `points` is the convergence of the final run."""
    left_out = defaultdict(list)
    for column in result.left_out:
        left_out[column.detail].append(column.name)
    spec = result.provenance.spec
    curves = [term for term in result.model.terms if term.kind == "curve"] if result.model else []
    heights = [abs(c) for term in curves for effect in term.effects for c in effect.coefficients]
    return render(
        "job.html",
        {
            "result": result,
            "spec": spec,
            "spec_json": spec.model_dump_json(exclude_none=True),
            "points": points,
            "left_out": left_out,
            "equation": list(_equation(result.model)) if result.model else [],
            "curves": curves,
            "curve_reach": max([0.1, *heights]),
            "charts": job_charts,
            "metrics": METRICS,
            "baselines": BASELINES,
        },
    )


class _Line(NamedTuple):
    """One line of the model's table."""

    column: str
    applies: str
    effect: Effect
    limits: str = ""


def _equation(model: LogisticModel) -> Iterator[_Line]:
    for term in model.terms:
        codes = "".join(f" or {code}" for code in term.missing_values)
        if term.kind == "numeric":
            span = f"{significant(term.low)} to {significant(term.high)}"
            gap = f"a missing value{codes} counts as {significant(term.impute)}"
            yield _Line(term.column, "per unit", term, f", from {span}; {gap}")
            special = {"added if missing": term.missing}
        elif term.kind == "curve":
            gap = f"; a missing value{codes} counts as {significant(term.impute)}"
            for place, (value, effect) in enumerate(zip(term.values, term.effects, strict=True)):
                yield _Line(term.column, f"at {significant(value)}", effect, "" if place else gap)
            special = {"added if missing": term.missing}
        else:
            for level, effect in term.levels.items():
                yield _Line(term.column, f"= {level}", effect)
            special = {f"a missing value{codes}": term.missing, "any other value": term.other}
        for case, effect in special.items():
            if any(effect.coefficients):
                yield _Line(term.column, case, effect)
