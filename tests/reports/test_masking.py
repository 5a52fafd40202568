"""No count of 1 to 4 patients is in a report, or follows from it; nor is one patient's value."""

import re
from itertools import product

import numpy as np
import pytest

import fscore
from fscore.description.small_counts import hidden_cells, hidden_parts
from fscore.reports import masking
from fscore.reports.evaluation import evaluation_report
from fscore.reports.formatting import METRICS
from tests.patients import followed, patients, stays
from tests.reports.pages import Page, report


@pytest.mark.parametrize("seed", range(40))
def test_the_sum_and_the_counts_that_are_shown_do_not_settle_a_small_one(seed):
    rng = np.random.default_rng(seed)
    counts = np.r_[rng.integers(0, 9, rng.integers(1, 4)), 20]
    hidden = hidden_parts(counts)
    assert hidden[(counts > 0) & (counts < 5)].all()
    assert not hidden[counts == 0].any()
    ranges = [range(1, 5) if count < 5 else range(5, 35) for count in counts[hidden]]
    fits = [guess for guess in product(*ranges) if sum(guess) == counts[hidden].sum()]
    assert all(len(set(values)) > 1 for values in zip(*fits, strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_no_row_or_column_of_a_table_has_just_one_hidden_cell(seed):
    counts = np.random.default_rng(seed).integers(1, 40, (5, 3))
    hidden = hidden_cells(counts)
    assert hidden[counts < 5].all()
    assert 1 not in [*hidden.sum(axis=0), *hidden.sum(axis=1)]


def test_a_few_missed_cases_cannot_be_worked_out():
    result, page = report(patients(), classifier="logistic", threshold={"sensitivity": 0.98})
    (cleared, alarms), (missed, found) = result.validation.confusion_matrix
    assert 0 < missed < 5
    assert f"0 * * {cleared + alarms} * 1 <5 * {missed + found} *" in page.text
    measures = page.between("Measures", "At other thresholds")
    assert "Sensitivity >0.9" in measures
    for name in ("sensitivity", "specificity", "ppv", "npv", "accuracy", "f1", "mcc"):
        assert re.search(rf"{METRICS[name][0]} (\* \*|[≈<>]\d\.\d\d \d\.\d[05] to)", measures)
    assert "Threshold" not in page.between("ROC curve", "Calibration")


@pytest.mark.slow
def test_a_few_rows_that_were_set_aside_are_not_counted_or_named():
    frame = patients(303).astype({"died": "Int64"}).assign(mrn=[f"MRN{n}" for n in range(303)])
    frame.loc[:1, "died"] = None
    _, page = report(frame, drop_rows={"mrn": ["MRN77", "MRN9999"]}, exclude="mrn")
    assert (
        "In the table about 300 less: removed on request <5 less: without an outcome <5"
        in page.text
    )
    assert "Fewer than 5 rows have no outcome" in page.text
    assert not re.search(r"MRN|\b303\b|(?<![\d.,])[1-4] rows", page.text)


def test_rare_levels_and_extreme_values_stay_out_of_the_tables():
    frame = patients(400)
    frame.loc[:1, "ward"], frame.loc[2, "age"], frame.loc[3:5, "lactate"] = "prison", 108.3, np.nan
    fields = {"require": ["age", "lactate", "ward"], "subgroups": ["ward", "age"]}
    result, page = report(frame, classifier="knn", **fields)
    assert not re.search(rf"prison|108\.3|{frame.age.min()}\b", page.text)
    assert "missing <5 <5 <5" in page.between("lactate median", "ward")
    ward = next(column for column in result.population.columns if column.column == "ward")
    assert sum(counts[0] is None for counts in ward.levels.values()) == 1
    assert str(frame.ward.value_counts().iloc[-2]) not in page.between("By subgroup", "age").split()


@pytest.mark.slow
def test_a_site_with_few_cases_shows_none_of_its_figures():
    frame = patients(400)
    frame.loc[
        [*frame.query("died == 0").index[:20], *frame.query("died == 1").index[:2]], "ward"
    ] = "day"
    _, page = report(frame, site="ward", classifier="logistic")
    assert re.search(r"day 22 <5 \* \* \d+% \* \* \*", page.text)
    assert "day" not in page.between("By site", "All sites")


def test_one_patients_amount_does_not_follow_from_the_other_subgroups_means():
    frame = stays(150).drop(columns="score")
    frame.loc[5, ["smoker", "cost"]] = "Pipe", 9876
    result, page = report(frame, target="cost", classifier="linear", subgroups="smoker")
    means = [f"{part.metrics['observed_mean']:.4g}" for part in result.validation.subgroups]
    assert sum(mean in page.between("By subgroup", "The model") for mean in means) == 1


def test_numbers_at_risk_are_rounded_where_few_leave():
    assert masking.at_risk([60, 41, 12, 3, 0]) == ["60", "41", "12", "<5", "0"]
    assert masking.at_risk([61, 59, 12, 3, 0]) == ["≈60", "≈60", "≈10", "<5", "0"]


def test_an_evaluation_is_masked_too():
    fields = {"algorithm": "filter", "classifier": "cox", "outer_folds": 0, "require": "age"}
    model, later = fscore.fit(followed(), target="status", time="days", **fields), followed(102, 1)
    later.loc[:1, "age"], later.loc[2, "days"] = np.nan, np.nan
    page = Page(evaluation_report(fscore.evaluate(model, later)))
    assert "About 100 rows, of which 101" in page.text
    assert "Number at risk" in page.text
    assert "Follow-up time (days)" in page.text
    assert re.search(r"age Stable [\d. ]+0% <5%", page.text)
