"""The result describes the patients, and what each column does."""

from functools import cache

import numpy as np
import pytest

import fscore
from fscore.outcomes import sample_size
from tests.patients import followed, patients, stays

QUICK = {"algorithm": "filter", "outer_folds": 2, "require": ["age", "lactate", "ward", "noise0"]}
TABLE = patients(1000).assign(lactate=lambda frame: frame.lactate.mask(frame.index % 10 == 0))


@cache
def result():
    return fscore.select(TABLE, target="died", classifier="logistic", **QUICK)


def test_the_table_of_patients_is_what_pandas_counts():
    columns = {column.column: column for column in result().population.columns}
    sides = [TABLE, *(rows for _, rows in TABLE.groupby("died"))]
    assert result().population.groups == {"0": len(sides[1]), "1": len(sides[2])}
    assert columns["ward"].levels["icu"] == [(rows.ward == "icu").sum() for rows in sides]
    assert columns["lactate"].missing == [rows.lactate.isna().sum() for rows in sides]
    quartiles = [rows.age.quantile([0.25, 0.5, 0.75]) for rows in sides]
    np.testing.assert_allclose(columns["age"].quartiles, quartiles, atol=0.051)


def test_the_sample_size_counts_parameters_and_uses_the_validated_discrimination():
    size, rate = result().sample_size, TABLE.died.mean()
    assert (size.patients, size.events, size.parameters) == (1000, TABLE.died.sum(), 9)
    r_squared = sample_size.r_squared_of_auc(result().validation.metrics["roc_auc"], rate)
    assert size.minimum == max(sample_size.for_classes(9, rate, r_squared).criteria.values())


def test_only_a_column_with_a_signal_is_missed():
    losses = result().validation.importance
    assert min(losses[name] for name in ("age", "lactate", "ward")) > 0.02
    assert abs(losses["noise0"]) < 0.01


@pytest.mark.parametrize(
    ("table", "fields", "scale"),
    [
        (TABLE, {"target": "died", "classifier": "logistic"}, np.exp),
        (followed(), {"target": "status", "time": "days", "classifier": "cox"}, np.exp),
        (stays(), {"target": "score", "exclude": "cost", "classifier": "linear"}, float),
    ],
)
def test_a_contrast_is_the_equations_own(table, fields, scale):
    found = fscore.select(table, **QUICK | fields | {"outer_folds": 0})
    [contrast] = next(effect for effect in found.effects if effect.column == "age").contrasts
    slope = next(term for term in found.model.terms if term.column == "age").coefficients[0]
    assert contrast.value == pytest.approx(table.age.quantile(0.75), abs=0.051)
    assert contrast.effect == pytest.approx(scale(slope * (contrast.value - contrast.reference)))
