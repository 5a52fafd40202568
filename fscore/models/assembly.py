"""Put a fitted model together with all that its file says about it."""

from itertools import pairwise
from typing import Any

import numpy as np

from fscore.arrays import Bools
from fscore.cohort.cohort import Cohort
from fscore.cohort.rules import CohortRules
from fscore.models.file import ModelFile, ModelProvenance
from fscore.models.fitted import FittedModel
from fscore.models.inputs.description import describe_columns, identifier_names
from fscore.models.inputs.distribution import Distribution
from fscore.result import Estimate, Performance, Result
from fscore.spec import Spec

DESCRIBED_ROWS = 5_000
"""The distribution of a model's predictions comes from about this many training rows."""


def assemble(cohort: Cohort, result: Result, mask: Bools, fitted: FittedModel) -> ModelFile:
    training, spec, encoder = cohort.training, result.provenance.spec, fitted.encoder
    values = training.values[:, mask]
    encoded = [set(encoder.shows[start:end].tolist()) for start, end in pairwise(encoder.starts)]
    panel = cohort.features.keep(mask)
    scored = np.flatnonzero(~panel.empty_rows(values))
    some = np.random.default_rng(0).permutation(scored)[:DESCRIBED_ROWS]
    # It is validated when it is read, and a caller's own classifier would not pass.
    return ModelFile.model_construct(
        outcome=cohort.outcome,  # type: ignore[arg-type]
        metric=result.metric,
        priors=cohort.priors,
        threshold=result.threshold,
        columns=describe_columns(panel, training.table, training.rows, values, encoded),
        identifiers=identifier_names(training.table, cohort.group),
        group=cohort.group,
        cohort=_rules_without_patients(spec, cohort),
        fitted=fitted,
        predictions=[Distribution.of_numbers(output) for output in fitted.predict(values[some]).T],
        provenance=ModelProvenance(
            sha256=result.provenance.sha256,
            rows=result.rows.used,
            classifier=result.classifier.model_dump(mode="json"),
            spec=_without_patients(spec, cohort),
            versions=result.provenance.versions,
        ),
        **verdict(result),
    )


def verdict(result: Result) -> dict[str, Any]:
    """The fields of a model file that say how far to trust it."""
    return {
        "validation": _brief(result.validation),
        "holdout": _brief(result.holdout),
        "notes": [note for note in result.notes if note.severity == "critical"],
    }


def _brief(performance: Performance | None) -> Estimate | None:
    return performance and Estimate(**{f: getattr(performance, f) for f in Estimate.model_fields})


def _without_patients(spec: Spec, cohort: Cohort) -> dict[str, Any]:
    fields = spec.model_dump(mode="json", exclude={"holdout": {"values", "dataset_id"}})
    for field in ("drop_rows", "missing_values"):
        fields[field] = _impersonal(fields[field], cohort)
    return fields


def _rules_without_patients(spec: Spec, cohort: Cohort) -> CohortRules:
    rules = cohort.rules(spec)
    return rules.updated(
        drop_rows={name: [] for name in rules.drop_rows} | _impersonal(rules.drop_rows, cohort),
        missing_values=_impersonal(rules.missing_values, cohort),
    )


def _impersonal(values: dict[str, Any], cohort: Cohort) -> dict[str, Any]:
    """A spec may name patients to drop or to hold out, and a model outlives their erasure."""
    return {name: own for name, own in values.items() if not cohort.is_personal(name)}
