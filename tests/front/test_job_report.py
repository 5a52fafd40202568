"""The job report says what the result says, whatever the job and the names."""

from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd

import fscore
from fscore.reports.drawing import chart, label
from fscore.reports.job import job_report
from fscore.reports.job_charts import convergence
from fscore.result import Point
from tests.front.samples import QUICK, SCRIPT
from tests.patients import patients


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        self.text += " " * (tag in ("td", "th", "li"))

    def handle_data(self, data):
        self.text += data


def report(frame, **fields):
    points = []
    result = fscore.select(
        frame,
        progress=lambda run, point: run == "final" and points.append(point),
        **{"target": "died", "algorithm": QUICK, "outer_folds": 2, "repeats": 1, **fields},
    )
    return result, Page(job_report(result, points))


def test_it_leads_with_the_panel_and_the_validated_score_then_gives_the_rest_in_order():
    result, page = report(
        patients(200),
        classifier="logistic",
        exclude="noise2",
        require=["lactate", "age"],
        subgroups="ward",
        compare="noise2",
        holdout={"column": "ward", "values": "surgical"},
    )
    validation, (low, high) = result.validation, result.validation.interval
    slope = next(term for term in result.model.terms if term.column == "lactate")
    expected = [
        *result.features,
        f"{validation.score:.3f} 95% interval {low:.3f} to {high:.3f}",
        f"all candidates 6 {validation.baselines['all_features'].score:.3f}",
        f"hold-out rows {len(result.features)} {result.holdout.score:.3f}",
        f"{result.search_score:.3f}, is optimistic",
        "noise2 It is named in exclude.",
        *["How often each was chosen", "ROC curve", "Calibration", "Net benefit"],
        "0 {} {}".format(*validation.confusion_matrix[0]),
        *["By subgroup", "medical", "Beside existing scores", "Hold-out performance"],
        f"{slope.coefficients[0]:.4g} {slope.odds_ratios[0]:.4g}",
        *["Convergence", "Methods", result.provenance.sha256],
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
    assert f"on the hold-out rows {result.holdout.score:.3f}" in page.text


def test_a_subgroup_of_one_class_has_no_score_to_show():
    frame = patients()
    frame.loc[frame.query("died == 0").index[:9], "ward"] = "day clinic"
    _, page = report(frame, subgroups="ward")
    assert "day clinic 9 \N{EN DASH} \N{EN DASH}" in page.text


def test_a_score_at_chance_is_flagged_above_the_panel():
    _, page = report(patients(), include=["noise0"])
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
