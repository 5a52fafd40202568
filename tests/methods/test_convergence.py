"""Whatever the method and however it stops, the curve ends at the panel that is returned."""

import pytest

import fscore
from fscore.jobs.local import plan_job
from tests.patients import patients

pytestmark = pytest.mark.slow

MDA = {"name": "mda", "iterations": 8}
METHODS = [
    {"algorithm": "auto"},
    {"algorithm": "filter"},
    {"algorithm": "exhaustive", "max_features": 3},
    {"algorithm": MDA},
    {"algorithm": MDA, "screen": 6},
]
STOPS = [{}, {"patience": 1}, {"max_evaluations": 1}, {"max_evaluations": 40}]


def run(seed, **fields):
    heard = []
    plan = plan_job(patients(120, seed, noise=10), {"target": "died", "outer_folds": 0, **fields})
    result = plan.combine([plan.run(0, lambda *step: heard.append(step))]).result
    return result, *zip(*heard, strict=True)


@pytest.mark.parametrize("stop", STOPS, ids=str)
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_the_last_point_and_the_front_hold_the_answer(method, stop):
    for seed in range(2):
        result, points, panels = run(seed, **method, **stop)
        last, size = points[-1], len(result.features)
        assert (last.n_features, last.best_fitness) == (size, result.fitness)
        assert (last.iteration, last.evaluations) == (len(points) - 1, result.evaluations)
        assert (panels[-1].features, panels[-1].fitness) == (result.features, result.fitness)
        [own] = [panel for panel in result.front if panel.size == size]
        assert (own.features, own.search_score) == (result.features, result.search_score)


def test_an_optimizers_curve_never_rises():
    _, points, _ = run(0, algorithm=MDA)
    best = [point.best_fitness for point in points]
    assert best == sorted(best, reverse=True)
    assert best[-1] < best[0]


def test_a_studys_curves_end_at_its_table():
    table = patients(120, noise=10)
    result = fscore.study([table], ["auto", "filter", "mda"], target="died", runs=3, budget=200)
    for summary in result.summaries:
        assert summary.convergence.best_fitness[-1] == pytest.approx(summary.fitness.mean)
        assert summary.convergence.evaluations[-1] == pytest.approx(summary.evaluations)
