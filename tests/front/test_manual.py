"""The reference is complete, and the examples of using the service run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fscore
from tests.patients import patients

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "how-to" / "use-the-service.md").read_text()


def example(heading):
    """The section's first example, with a search that takes no time."""
    code = re.search(r"```\w+\n(.*?)```", PAGE.partition(f"\n## {heading}\n")[2], re.DOTALL)[1]
    return code.replace('"max_features": 5', '"algorithm": "filter", "repeats": 1')


def test_the_table_has_every_spec_field_and_no_other():
    page = (DOCS / "reference" / "spec.md").read_text()
    first_cells = re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(first_cells))) == set(fscore.Spec.model_fields)


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_the_curl_example(embedded, key, table):
    env = os.environ | {"URL": embedded.url, "FSCORE_API_KEY": key, "no_proxy": "*"}
    command = ["bash", "-euo", "pipefail", "-c", example("With curl")]
    printed = subprocess.check_output(command, cwd=table.parent, env=env, text=True)
    assert printed.startswith("succeeded")
    assert '"lactate"' in printed
    assert "Predicting" in (table.parent / "report.html").read_text()


def test_the_python_example(embedded, key, table, monkeypatch):
    monkeypatch.chdir(table.parent)
    monkeypatch.setenv("FSCORE_API_KEY", key)
    patients(10, seed=1).to_csv("new_patients.csv", index=False)
    exec(example("From Python"), names := {"url": embedded.url})
    assert "lactate" in names["result"].features
    assert len(names["risks"].splitlines()) == 11


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_from_a_job_to_a_monitored_model(embedded, key, http, table, monkeypatch):
    monkeypatch.chdir(table.parent)
    monkeypatch.setenv("FSCORE_API_KEY", key)
    patients(10, seed=1).to_csv("new_patients.csv", index=False)
    patients(200, seed=2).to_csv("next_quarter.csv", index=False)
    page = (DOCS / "how-to" / "use-a-model.md").read_text()
    page = page.replace("--max-features 5", "--repeats 1")
    page = page.replace('"max_features": 5', '"repeats": 1')
    shell, python = (re.findall(rf"```{kind}\n(.*?)```", page, re.S) for kind in ("sh", "python"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"URL": embedded.url, "no_proxy": "*", "PATH": path}
    printed = subprocess.check_output(["bash", "-euo", "pipefail", "-c", "".join(shell)], env=env)
    assert b'"contributions"' in printed
    assert "lactate" in Path("drift.html").read_text()
    exec("".join(python), names := {"url": embedded.url})
    assert 0 < names["patient"].risk < 1
    assert names["evaluation"].performance.rows > 190
