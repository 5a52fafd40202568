"""The job report says what the result says, whatever the job and the names."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from fscore.reports.drawing import chart, label, percent
from fscore.reports.job import job_report
from fscore.reports.job_charts import convergence
from fscore.reports.origin import Origin
from fscore.result import Point
from tests.front.samples import SCRIPT
from tests.patients import followed, patients, stays
from tests.reports.pages import Page, report


@pytest.mark.slow
def test_it_leads_with_the_panel_and_the_validated_score_then_gives_the_rest_in_order():
    result, page = report(
        patients(600),
        classifier="logistic",
        exclude="noise2",
        require=["lactate", "age"],
        subgroups="ward",
        compare="noise2",
        holdout={"column": "ward", "values": "surgical"},
    )
    validation, (low, high) = result.validation, result.validation.intervals["roc_auc"]
    slope = next(term for term in result.model.terms if term.column == "lactate")
    gap = validation.baselines["all_features"].differences["roc_auc"]
    expected = [
        *["It predicts better than chance", "Riley's criteria ask for", *result.features],
        f"{validation.metrics['roc_auc']:.3f} 95% interval {low:.3f} to {high:.3f}",
        "({:.3f} to {:.3f})".format(*gap.interval),
        f"All candidates 6 {validation.baselines['all_features'].score:.3f}",
        f"on the hold-out {len(result.features)} {result.holdout.score:.3f}",
        f"{result.search_score:.3f}, is optimistic",
        *["The flow of rows", f"held out {result.rows.held_out}", "median (quartiles)"],
        *["ROC curve", "Calibration", "Net benefit"],
        "{:.3f} to {:.3f}".format(*validation.intervals["calibration_slope"]),
        "Flagged per 1,000",
        "0 {} {}".format(*validation.confusion_matrix[0]),
        *["By subgroup", "medical", "Beside existing scores", "Hold-out performance"],
        "ROC AUC lost without it",
        f"{slope.coefficients[0]:.4g} {slope.odds_ratios[0]:.4g}",
        *["How often each was chosen", "Convergence", "noise2 It is named in exclude."],
        *[result.provenance.sha256, "Methods", "TRIPOD+AI"],
    ]
    rest = page.text
    for text in expected:
        assert text in rest
        rest = rest.partition(text)[2]
    assert all(link.startswith("#") for link in page.links)


def test_without_validation_it_says_so_and_gives_only_an_optimistic_score():
    result, page = report(patients(), outer_folds=0)
    assert "Not validated" in page.text
    assert "95% interval" not in page.text
    assert f"{result.search_score:.3f}, is optimistic" in page.text


def test_a_holdout_leads_when_there_are_no_outer_folds():
    result, page = report(patients(), outer_folds=0, holdout=patients(seed=1))
    assert f"on the hold-out rows {result.holdout.metrics['roc_auc']:.3f}" in page.text


def test_a_subgroup_of_one_class_has_no_score_to_show():
    frame = patients()
    frame.loc[frame.query("died == 0").index[:12], "ward"] = "day clinic"
    _, page = report(frame, subgroups="ward")
    assert "day clinic 12 0 \N{EN DASH} \N{EN DASH}" in page.text


def test_a_score_at_chance_is_flagged_above_the_panel():
    _, page = report(patients(), include=["noise0"])
    assert page.text.index("Do not use this panel") < page.text.index("Critical")
    assert page.text.index("Critical") < page.text.index("The panel:")


def test_many_classes_each_get_a_line():
    frame = patients(240).assign(died=[f"diagnosis {row % 24}" for row in range(240)])
    result, page = report(frame, algorithm="filter", classifier="logistic")
    assert all(f"{name} 10 " in page.text for name in result.classes)
    assert "too large to print whole" in page.text


def test_a_panel_of_thousands_is_listed_whole_but_last():
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3000))).add_prefix("gene_")
    frame = genes.assign(died=["yes", "no"] * 15)
    result, page = report(frame, min_features=3000, outer_folds=0)
    front, _, end = page.text.rpartition("The whole panel")
    assert end.strip().split(", ") == result.features
    assert front.count("gene_") < 50


def test_hostile_names_and_levels_stay_text():
    formula, quote = r"$\frac{$", '"><img src=x>'
    frame = (
        patients()
        .rename(columns={"lactate": SCRIPT})
        .rename(columns={"died": "</title><b>", "age": formula})
    )
    frame["ward"] = frame["ward"].replace("medical", quote)
    frame["</title><b>"] = frame["</title><b>"].map({0: "no", 1: "<iframe>"})
    _, page = report(
        frame,
        target="</title><b>",
        classifier="logistic",
        require=[SCRIPT, formula, "ward"],
        subgroups="ward",
    )
    assert not {"script", "img", "iframe"} & set(page.tags)
    assert all(text in page.text for text in (SCRIPT, formula, quote, "<iframe>"))


@pytest.mark.slow
@pytest.mark.parametrize("competing", [0, 0.3])
def test_survival_has_curves_by_risk_group_and_hazard_ratios(competing):
    fields = {"positive_label": 1, "competing": [2] if competing else [], "classifier": "cox"}
    frame = followed(500, competing=competing)
    result, page = report(frame, target="status", time="days", require="age", **fields)
    age = next(term for term in result.model.terms if term.column == "age")
    assert f"C-index, validated {result.validation.score:.3f}" in page.text
    assert "Number at risk" in page.text
    assert page.text.count("The event is “1”.") == 2
    assert f"{age.coefficients[0]:.4g} {age.hazard_ratios[0]:.4g}" in page.text
    assert ("Subdistribution hazard ratio" in page.text) == bool(competing)


def test_an_amount_has_predicted_against_observed_in_its_own_unit():
    result, page = report(stays(), target="cost", exclude="score", classifier="linear")
    assert f"misses by {result.validation.metrics['mae']:.4g} on average" in page.text
    assert "Predicted against observed" in page.text
    assert not re.search("[Rr]isk(?! of bias)|Odds ratio|Sensitivity", page.text)


def test_sites_get_a_forest_plot_and_a_line_each():
    result, page = report(patients(600), site="ward", classifier="logistic")
    assert "All sites" in page.between("By site", "The model")
    for site in result.validation.sites:
        assert f"{site.level} {site.rows} {site.events} {site.metrics['roc_auc']:.2f}" in page.text


def test_it_says_which_report_it_is():
    result, _ = report(patients(), name="ICU: 30-day mortality", threshold=0.2, outer_folds=0)
    origin = Origin("ward 7.xlsx", date(2025, 3, 1), "job-id", model_sha256="ab" * 32)
    page = Page(job_report(result, origin=origin))
    first = page.between("Feature selection report", "The panel")
    assert all(text in first for text in ("ICU: 30-day", "ward 7.xlsx", "2025-03-01", "job-id"))
    assert "ab" * 32 in page.text
    assert "Threshold 0.2" in page.text
    name = origin.file_name(result.provenance.spec.name, "report")
    assert name == "icu-30-day-mortality-2025-03-01-report.html"


@pytest.mark.parametrize("top", [0.004, 0.11, 1, 87.5, 3e6])
def test_ticks_do_not_touch(top):
    @chart(2, 1)
    def line(axes):
        axes.set(xlim=(0, top), yticks=[])
        axes.xaxis.set_major_formatter(percent)

    ticks = list(ElementTree.fromstring(line()).iterfind(".//{*}text"))
    assert ticks
    for left, right in pairwise(ticks):
        apart = float(right.get("x")) - float(left.get("x"))
        assert apart > 6.5 * (len(left.text) + len(right.text)) / 2


def test_a_chart_shows_any_label_as_it_was_typed():
    @chart(3, 2)
    def titled(axes, text):
        axes.set_title(label(text, 60))

    text = r"$\frac{$ <b> 血圧"
    assert text in "".join(ElementTree.fromstring(titled(text + "\x00")).itertext())


def test_charts_drawn_at_once_come_out_the_same():
    points = [
        Point(iteration=i, best_fitness=1 / (i + 2), mean_fitness=0.6, n_features=3, evaluations=i)
        for i in range(5)
    ]
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(convergence, [points] * 3))) == 1


def test_discover_gives_the_evidence_for_each_column_and_names_its_clusters():
    frame = patients(500)
    result, page = report(frame.assign(**{SCRIPT: frame.lactate * 9}), algorithm="discover")
    evidence = page.between("The evidence for each column", "Columns that the data cannot")
    assert f"age 99% {result.q_values['age']:.3f} 100%" in evidence
    assert SCRIPT in page.between("Probability that one matters", "Validated performance")
    assert "script" not in page.tags
    assert "at a Bayesian false discovery rate of 0.1," in page.text
