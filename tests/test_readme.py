"""The README's examples run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.selection.tables import patients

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


def test_command():
    assert "lactate" in shell(COMMAND)
    assert "<svg" in Path("report.html").read_text()


def test_python():
    exec(PYTHON, names := {})
    assert "lactate" in names["result"].features
    assert "lactate" in names["selector"].get_feature_names_out()


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
