"""The study report: complete, self-contained, and safe with any names."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import fscore
from fscore.reports.study import study_report
from tests.studies.tables import signal

HOSTILE = '_<script>$\\x$ & "高"'


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(study_report(result))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += re.sub(r"\s+", " ", data)


def test_shows_every_chart_and_test_and_keeps_names_as_text():
    table = signal(0).rename(columns={"x0": HOSTILE})
    algorithms = [{"name": "mda", "label": HOSTILE}, "ga", "de"]
    fields = {"runs": 6, "budget": 60, "pool_runs": True, "protocol": "desfo-paper"}
    result = fscore.study({HOSTILE: table}, algorithms, target="y", **fields)
    page = Page(result)
    assert page.tags.count("svg") == 3 + 3
    assert "script" not in page.tags
    assert all(link.startswith("#") for link in page.links)
    for expected in (
        f"{HOSTILE} against",
        f"{result.summaries[0].accuracy.mean:.3f}",
        "Accuracy on rows that the search saw (optimistic)",
        "With pooled runs as blocks",
        "Critical difference",
        "Wilcoxon rank-sum test",
    ):
        assert expected in page.text
    assert "untouched" not in page.text


def test_one_run_of_one_algorithm_gives_reasons_for_the_missing_tests():
    one_class_is_tested = signal(0).assign(y=[1] * 2 + [0] * 58)
    result = fscore.study(one_class_is_tested, ["filter"], target="y", runs=1, baselines=[])
    assert "Friedman's test needs 3 algorithms" in Page(result).text


@pytest.mark.slow
def test_charts_name_their_axes_and_keep_their_text_inside():
    fields = {"runs": 3, "budget": 60, "pool_runs": True, "baselines": []}
    html = study_report(fscore.study([signal(0)], ["mda", "ga", "de"], target="y", **fields))
    labels = set()
    for svg in map(ElementTree.fromstring, re.findall(r"(?s)<svg.*?</svg>", html)):
        height = float(svg.get("viewBox").split()[-1])
        for text in svg.iterfind(".//{*}text[@y]"):
            assert 8 < float(text.get("y")) < height, text.text
            labels.add(text.text.rstrip(" .0123456789"))
    assert {"Critical difference", "Balanced accuracy", "Fitness"} <= labels


def test_the_patients_that_a_spec_drops_are_not_named():
    table = signal(0).assign(mrn=[f"MRN{number}" for number in range(60)])
    fields = {"target": "y", "runs": 1, "baselines": [], "drop_rows": {"mrn": "MRN7"}}
    assert "MRN7" not in Page(fscore.study(table, ["filter"], **fields)).text


def test_files_of_one_name_are_told_apart(tmp_path):
    paths = [tmp_path / folder / "patients.csv" for folder in "ab"]
    for seed, path in enumerate(paths):
        path.parent.mkdir()
        signal(seed).to_csv(path, index=False)
    result = fscore.study(paths, ["filter"], target="y", runs=1, baselines=[])
    assert [dataset.name for dataset in result.datasets] == ["patients", "patients (2)"]
