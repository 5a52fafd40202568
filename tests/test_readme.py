"""The examples of the README and the manual run as printed, and their links resolve."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import fscore
from fscore_cli.main import main
from tests.patients import patients

ROOT = Path(__file__).parents[1]
_, CURL, COMMAND, PYTHON = re.findall(r"```\w+\n(.*?)```", (ROOT / "README.md").read_text(), re.S)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients(600).to_csv("patients.csv", index=False)


def shell(script, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "no_proxy": "*", **variables}
    return subprocess.check_output(["bash", "-euo", "pipefail", "-c", script], env=env, text=True)


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_curl(embedded):
    script = CURL.replace("http://127.0.0.1:8000", embedded.url)
    printed = shell(script, FSCORE_API_KEY=embedded.new_key()[1])
    assert "event: iteration" in printed
    assert '"lactate"' in printed


@pytest.mark.slow
def test_command():
    assert "lactate" in shell(COMMAND)
    assert "<svg" in Path("report.html").read_text()


@pytest.mark.slow
def test_python():
    patients(3, seed=1).to_csv("new_patients.csv", index=False)
    exec(PYTHON, names := {})
    assert "lactate" in names["model"].features
    assert "lactate" in names["selector"].get_feature_names_out()


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_anchor_in_the_manual_resolves():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    pages = {page.relative_to(index.parent).as_posix() for page in ROOT.glob("docs/**/*.md")}
    assert pages - set(re.findall(r"\]\(([^)#]+)", prose(index))) == {index.name}


def examples(page):
    """Each code block of a page of the manual, as its language and its text."""
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


@pytest.mark.slow
def test_the_tutorial_leads_to_a_report_and_to_scored_patients():
    _install, *steps = examples("tutorial.md")
    names = {}
    for language, code in steps:
        if language == "python":
            exec(code, names)
        elif language == "sh":
            shell(code)
    sections = re.findall(r"^\| ([A-Z].*?) \|", prose(ROOT / "docs" / "tutorial.md"), re.M)[1:]
    assert sections
    assert all(f"<h2>{section}</h2>" in Path("report.html").read_text() for section in sections)
    assert list(names["scored"]["predicted"]) == ["malignant", "benign", "benign"]
    assert list(names["scored"]["risk"] > 0.5) == [True, False, False]


@pytest.mark.slow
def test_the_selector_example():
    code = next(code for _, code in examples("reference/python.md") if "cross_val_score" in code)
    exec(code, names := {})
    assert "lactate" in names["panel"]
    assert names["scores"].mean() > 0.7


@pytest.mark.parametrize("classifier", ["logistic", "additive"])
def test_the_printed_equation_gives_the_selectors_risks(classifier):
    [(_, code)] = examples("reference/result.md")
    exec(code, names := {"math": math})
    X = pd.read_csv("patients.csv")
    y = X.pop("died")
    options = {"require": ["lactate", "ward"]}
    selector = fscore.FeatureSelector("filter", classifier, options=options).fit(X, y)
    model = selector.result_.model.model_dump()
    by_hand = [names["risk"](model, row) for row in json.loads(X.to_json(orient="records"))]
    assert by_hand == pytest.approx(selector.predict_proba(X)[:, 1], abs=1e-5)


def test_the_reference_names_every_command_and_public_name():
    commands, library = (
        (ROOT / "docs" / "reference" / page).read_text() for page in ("cli.md", "python.md")
    )
    assert [name for name in main.list_commands(None) if f"`fscore {name}" not in commands] == []
    assert [name for name in fscore.__all__ if not re.search(rf"[`.]{name}\b", library)] == []
