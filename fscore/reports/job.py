"""A job's result as one printable page for a clinician or a reviewer."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fscore.description.small_counts import is_small
from fscore.reports import job_charts, masking, performance_charts
from fscore.reports.drawing import COLOURS
from fscore.reports.formatting import BASELINES, METRICS, significant
from fscore.reports.origin import Origin
from fscore.reports.page import render
from fscore.reports.verdict import verdict
from fscore.result import ColumnEffect, CurveTerm, Effect, LogisticModel, Point, Result


def job_report(result: Result, points: Sequence[Point] = (), origin: Origin | None = None) -> str:
    """Self-contained HTML. `points` is the convergence of the final run."""
    left_out = defaultdict(list)
    for column in result.left_out:
        left_out[column.detail].append(column.name)
    question = _question(result)
    return render(
        "job.html",
        {
            "result": result,
            "origin": origin or Origin(),
            "spec": result.provenance.spec,
            "question": question,
            "spec_json": json.dumps(question, ensure_ascii=False),
            "lead": result.leading,
            "verdict": verdict(result),
            "notes": masking.notes(result.notes),
            "points": points,
            "left_out": left_out,
            "equation": list(_equation(result.model)) if result.model else [],
            "effect_limits": _limits(result.effects),
            "colours": COLOURS,
            "charts": job_charts,
            "performance_charts": performance_charts,
            "mask": masking,
            "metrics": METRICS,
            "baselines": BASELINES,
        },
    )


def _question(result: Result) -> dict[str, Any]:
    """The spec, without the values that could point to a patient."""
    fields = result.provenance.spec.model_dump(mode="json", exclude_none=True)
    personal = set(result.population.personal) if result.population else set()
    personal |= {c.name for c in result.left_out if c.reason in ("identifier", "text", "group")}
    for name in ("drop_rows", "missing_values"):
        few = name == "drop_rows" and is_small(result.rows.dropped)
        fields[name] |= {
            column: masking.WITHHELD for column in fields[name] if few or column in personal
        }
    if (holdout := fields.get("holdout", {})).get("values") and holdout["column"] in personal:
        holdout["values"] = masking.WITHHELD
    return fields


def _limits(effects: Sequence[ColumnEffect]) -> tuple[float, float]:
    said = [value for effect in effects for own in effect.predictions.values() for value in own]
    low, high = min(said, default=0), max(said, default=0)
    margin = max(0.08 * (high - low), 0.02 * abs(high)) or 1
    return low - margin, high + margin


class _Line(NamedTuple):
    """One line of the model's table. That of a curve holds all its points."""

    column: str
    applies: str
    effect: Effect | CurveTerm
    limits: str = ""


def _equation(model: LogisticModel) -> Iterator[_Line]:
    for term in model.terms:
        codes = "".join(f" or {code}" for code in term.missing_values)
        if term.kind == "categorical":
            for level, effect in term.levels.items():
                yield _Line(term.column, f"= {level}", effect)
            special = {f"a missing value{codes}": term.missing, "any other value": term.other}
        else:
            gap = f"a missing value{codes} counts as {significant(term.impute)}"
            special = {"added if missing": term.missing}
            if term.kind == "numeric":
                span = f"{significant(term.low)} to {significant(term.high)}"
                yield _Line(term.column, "per unit", term, f", from {span}; {gap}")
            elif len(model.outcomes) == 1:
                yield _Line(term.column, "", term, gap)
            else:
                for at, (value, effect) in enumerate(zip(term.values, term.effects, strict=True)):
                    yield _Line(
                        term.column, f"at {significant(value)}", effect, f"; {gap}" * (not at)
                    )
        for case, effect in special.items():
            if any(effect.coefficients):
                yield _Line(term.column, case, effect)
