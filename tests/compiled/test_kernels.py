"""Kernels on other CPUs, without a cache folder, after an upgrade, and after warming."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fscore.compiled.kernel import kernel
from fscore.scoring.learners import Cox, Knn, Logistic, RandomForest, Ridge
from tests.scoring.designs import amounts, blobs, folds, times


def python(code, root, **environment):
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=root, env=os.environ | environment, capture_output=True
    )
    assert run.returncode == 0, run.stderr.decode()
    return run.stdout


def scores():
    classes, masks = blobs(90, 101, 3), np.arange(101) < np.array([[3], [20], [101]])
    cases = [(kind, classes) for kind in (Knn(), Logistic(), RandomForest())]
    cases += [(kind, amounts(90, 101)) for kind in (Knn(), Ridge(), RandomForest())]
    cases += [(Cox(), times(90, 101, competing=0.2))]
    return np.array([kind.scorer(d, folds(d), 0)(masks)[..., 0] for kind, d in cases])


@pytest.mark.slow
def test_a_cpu_without_wide_vectors_gives_the_same_scores(pytestconfig):
    code = """
import sys
from fscore.compiled.lanes import LANES
from tests.compiled.test_kernels import scores
assert LANES == 8
sys.stdout.buffer.write(scores())
"""
    here = scores()
    cache = pytestconfig.rootpath / ".pytest_cache" / "numba"
    output = python(code, pytestconfig.rootpath, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=cache)
    gaps = np.abs(np.frombuffer(output, np.float32).reshape(here.shape) - here)
    knn, logistic, forest, knn_means, ridge, forest_means, cox = gaps
    assert knn.max() == 0
    assert max(knn_means.max(), ridge.max()) < 1e-5
    assert max(logistic.max(), cox.max()) < 0.01
    assert forest.mean() < 0.01
    assert forest_means.mean() < 0.2  # Rounding decides between equally good splits.


def test_a_kernel_with_nowhere_to_cache_still_runs():
    assert kernel(eval("lambda x: x + 1"))(1) == 2


PROBE = """
import numpy as np
from fscore.compiled.draws import mix
from fscore.compiled.kernel import kernel
from .between import START

@kernel
def probe():
    return mix(np.uint64(START))
"""


@pytest.mark.slow
def test_a_kept_cache_never_runs_old_code(pytestconfig, tmp_path):
    package = tmp_path / "fscore"
    shutil.copytree(pytestconfig.rootpath / "fscore", package, ignore=lambda *_: ["__pycache__"])
    (package / "probe.py").write_text(PROBE)
    (package / "between.py").write_text("import fscore.far\nSTART = fscore.far.START")
    (package / "far.py").write_text("START = 1")

    def run():
        code = "from fscore.probe import *; print(probe(), len(probe.dispatcher.stats.cache_hits))"
        value, hits = python(code, tmp_path, NUMBA_CACHE_DIR=tmp_path / "volume").split()
        return int(value), "cached" if int(hits) else "compiled"

    def edit(name, old, new):
        source = (package / name).read_text()
        assert old in source
        (package / name).write_text(source.replace(old, new))

    first, _ = run()
    edit("spec.py", "Which outcome", "What outcome")
    assert run() == (first, "cached")
    edit("far.py", "1", "20")
    second, _ = run()
    edit("compiled/draws.py", "np.uint64(31)", "np.uint64(3)")
    third, _ = run()
    assert len({first, second, third}) == 3

    (release := tmp_path / "fscore_service-99.dist-info").mkdir()
    (release / "METADATA").write_text("Name: fscore-service\nVersion: 99\n")
    assert run() == (third, "compiled")


@pytest.mark.slow
def test_code_that_was_replaced_after_its_import_is_not_cached(tmp_path):
    source = "from fscore.compiled.kernel import kernel\nprobe = kernel(lambda: {})"
    (tmp_path / "probe.py").write_text(source.format(1))
    upgraded = f"""
import pathlib, time, probe
time.sleep(0.05)  # The clock of file times is coarse.
pathlib.Path("probe.py").write_text({source.format(20)!r})
print(probe.probe())
"""
    assert int(python(upgraded, tmp_path)) == 1
    assert int(python("import probe; print(probe.probe())", tmp_path)) == 20


@pytest.mark.slow
def test_threads_that_first_call_kernels_together_get_the_right_answers(tmp_path):
    code = """
from concurrent.futures import ThreadPoolExecutor
from fscore.compiled.kernel import inlined, kernel
step = inlined(lambda x: x + 1)
inner = kernel(lambda x: 2 * step(x))
outer = kernel(lambda x: inner(x) + step(x))
print(*ThreadPoolExecutor(6).map(lambda call: call(1), [outer, inner] * 3))
"""
    assert python(code, tmp_path).split() == [b"6", b"4"] * 3


@pytest.mark.slow
def test_nothing_compiles_after_warming(pytestconfig):
    code = """
from numba.core.dispatcher import Dispatcher
from sklearn.datasets import load_wine
import fscore
fscore.warm()
Dispatcher.compile = None
for classifier, metric in [("knn", "mcc"), ("logistic", "brier"), ("random_forest", "roc_auc")]:
    fscore.select(
        load_wine(as_frame=True).frame, target="target", classifier=classifier, metric=metric,
        algorithm={"name": "mda", "iterations": 1}, max_features=3, outer_folds=2, repeats=1,
    )
for fields in [{}, {"max_cost": 1, "costs": {"hue": 1}}, {"algorithm": "de", "screen": 3}]:
    fscore.select(load_wine(as_frame=True).frame, target="target", outer_folds=2, **fields)
wine = load_wine(as_frame=True).frame
for question, linear in [
    ({"target": "alcohol"}, "linear"),
    ({"target": "target", "time": "hue", "positive_label": 1, "competing": 2}, "cox"),
]:
    fscore.select(wine, outer_folds=2, repeats=1, **question)
    for learner in (linear, "knn", "random_forest"):
        search = {"algorithm": {"name": "mda", "iterations": 1}, "classifier": learner}
        fscore.fit(wine, outer_folds=2, repeats=1, **question, **search)
"""
    python(code, pytestconfig.rootpath)


@pytest.mark.slow
@pytest.mark.parametrize("module", ["fscore.spec", "fscore_cli.client", "fscore_api.server"])
def test_reading_a_spec_loads_neither_numba_nor_sklearn(module, pytestconfig):
    code = f"import sys, {module}; print({{'numba', 'sklearn'}} & set(sys.modules))"
    assert python(code, pytestconfig.rootpath).strip() == b"set()"
