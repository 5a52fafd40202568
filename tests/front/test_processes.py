"""The commands as real processes: what they load, a terminal, Ctrl-C and the demo."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import psutil
import pytest

import fscore

FSCORE = ["-m", "fscore_cli"]


def packages_loaded(*arguments, env=None):
    command = [sys.executable, "-X", "importtime", *FSCORE, *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_help_loads_no_numeric_stack():
    assert packages_loaded("--help") & {"click", "numpy", "pydantic", "sqlalchemy"} == {"click"}


@pytest.mark.parametrize("classifier", ["logistic", "random_forest", "knn"])
def test_predict_loads_neither_numba_nor_scikit_learn_nor_scipy(table, tmp_path, classifier):
    spec = {"algorithm": "filter", "classifier": classifier, "outer_folds": 0}
    fscore.fit(table, target="died", **spec).save(model := tmp_path / "model.json")
    loaded = packages_loaded("predict", model, table)
    assert loaded & {"pandas", "numba", "sklearn", "scipy"} == {"pandas"}


def test_a_job_on_a_server_loads_nothing_that_runs_jobs(embedded, table):
    job = ["select", table, "--target", "died", "--algorithm", "filter", "--outer-folds", 0]
    loaded = packages_loaded(*job, "--server", embedded.url, env=embedded.env)
    assert loaded & {"httpx", "numba", "sklearn", "pandas", "fastapi", "sqlalchemy"} == {"httpx"}


@pytest.mark.parametrize("remote", [False, True], ids=["here", "server"])
def test_a_terminal_shows_progress_and_ctrl_c_cancels(embedded, key, http, table, remote):
    command = [sys.executable, *FSCORE, "select", table, "--target", "died", "--repeats", "1"]
    command += ["--algorithm", "mda:iterations=100000", *["--server", embedded.url] * remote]
    screen, terminal = pty.openpty()
    env = os.environ | {"FSCORE_API_KEY": key, "TERM": "xterm", "COLUMNS": "100"}
    shown, interrupted = b"", False
    # A test run that was started in the background ignores SIGINT, and its children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, env=env, stderr=terminal, stdout=terminal, preexec_fn=heed
    ) as process:
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):
            while text := output.read(4096):
                shown += text
                if b"fitness" in shown and not interrupted:
                    process.send_signal(signal.SIGINT)
                    interrupted = True
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert [job["state"] for job in http.get("/jobs").json()["items"]] == ["cancelled"] * remote


def test_the_demo_runs_a_job_and_leaves_nothing_behind(tmp_path):
    own = {"FSCORE_DATABASE_URL": f"sqlite:///{tmp_path}/mine.db", "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, *FSCORE, "demo"], env=os.environ | own, stdout=subprocess.PIPE, text=True
    ) as demo:
        start = demo.stdout.readline() + demo.stdout.readline()
        service = psutil.Process(demo.pid).children(recursive=True)
        text = start + demo.stdout.read()
    assert demo.returncode == 0
    assert text.index("iteration 0") < text.index("Panel for diagnosis")
    assert service
    _, left = psutil.wait_procs(service, timeout=2)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)
    assert not list(tmp_path.iterdir())
