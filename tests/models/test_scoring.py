"""Every way of scoring gives a row the same risk, and an output that pandas can work with."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fscore
from fscore.jobs.local import run_plan
from fscore.jobs.prediction import PredictionPlan
from tests.patients import patients

PANEL = ["age", "lactate", "ward", "smoker"]
CELLS = {
    "age": [40, 71.5, "88", None, 130, 6500, "old"],
    "lactate": [1.2, "2,070", "4,5", "<0.5", "", 6.25],
    "ward": ["icu", "Medical ", "burns", None],
    "smoker": ["Yes", True, 1, "no", 0, None],
}


@cache
def selector(classifier="logistic"):
    table = patients(200)
    chosen = fscore.FeatureSelector("filter", classifier, options={"require": PANEL})
    return chosen.fit(table[PANEL], table.died)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::fscore.ScoringWarning")
@pytest.mark.parametrize("classifier", ["logistic", "random_forest"])
@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(
        st.fixed_dictionaries({name: st.sampled_from(cells) for name, cells in CELLS.items()}),
        min_size=1,
        max_size=9,
    )
)
def test_every_route_gives_a_row_the_risk_that_it_has_alone(classifier, rows):
    model = selector(classifier).model_
    alone = np.array([model.score([row]).rows[0].risk for row in rows], dtype=float)
    frame = pd.DataFrame(rows, dtype=object)[PANEL]
    file = frame.assign(mrn=range(len(rows))).to_csv(index=False).encode()
    queued = io.BytesIO(run_plan(PredictionPlan(model, file)).rows)
    for risks in (
        model.predict(rows).risk,
        model.predict(frame[::-1]).risk.sort_index(),
        model.predict(file).risk,
        pd.read_csv(queued).risk,
    ):
        np.testing.assert_array_equal(risks, alone)
    if (given := ~np.isnan(alone)).any():
        np.testing.assert_array_equal(
            selector(classifier).predict_proba(frame[given])[:, 1], alone[given]
        )


@pytest.mark.filterwarnings("ignore::fscore.ScoringWarning")
@pytest.mark.parametrize(
    "ids", [[7, 8, 9], ["a", None, "c"], [1, "b", 2.5], pd.Categorical([3, 4, 3])]
)
def test_the_output_is_a_frame_of_its_own(ids):
    new = patients(3, seed=1).assign(mrn=ids, age=[50, 9000, 70]).set_axis(["x", "y", "z"])
    before, model = new.copy(), selector().model_
    output = model.predict(new)
    plain = pd.DataFrame({name: output[name].tolist() for name in output}, index=new.index)
    pd.testing.assert_frame_equal(output, plain.assign(mrn=new.mrn))
    assert output.predicted.isna().tolist() == output.risk.isna().tolist() == [False, True, False]
    output.loc["x"] = output.loc["z"]
    output.index.name = output.columns.name = "changed"
    pd.testing.assert_frame_equal(new, before)
    assert model.predict(new).columns.name is None


def test_an_identifier_in_the_index_stays_there_and_a_series_is_one_row():
    new, model = patients(3, seed=1).assign(mrn=["a", "b", "c"]), selector().model_
    expected = model.predict(new)
    pd.testing.assert_frame_equal(model.predict(new.set_index("mrn")).reset_index(), expected)
    pd.testing.assert_frame_equal(model.predict(new.iloc[0]), expected[:1])


def test_no_rows_give_no_risks():
    for nothing in ([], patients()[:0]):
        assert selector().model_.predict(nothing, contributions=True).shape == (0, 7)


@pytest.mark.parametrize("cells", [lambda age: age / 12, lambda age: age * 2.2])
def test_the_selector_refuses_a_column_in_another_unit(cells):
    new = patients(40, seed=1)[PANEL]
    with pytest.raises(fscore.InputError, match="'age'"):
        selector().predict(new.assign(age=cells(new.age)))
