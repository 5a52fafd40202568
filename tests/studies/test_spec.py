"""What a study's spec fills in and refuses."""

import pytest
from pydantic import ValidationError

from fscore import InputError, StudySpec
from fscore.errors import LimitError
from fscore.studies.spec import check, workload
from fscore.tables.reading import read_table
from tests.studies.tables import signal

PROFILES = {"a": read_table(signal(0)).profile, "wide": read_table(signal(0, 20, 1200)).profile}
A = {"dataset_id": "a", "target": "y"}


def checked(**fields):
    return check(StudySpec.model_validate({"datasets": [A], **fields}), PROFILES)


def labels(contenders):
    return [each.label for each in contenders]


def test_a_checked_study_survives_storage_and_a_second_check():
    study = checked(algorithms=["auto", "mda", {"name": "de", "iterations": 3}], runs=2)
    stored = StudySpec.model_validate_json(study.model_dump_json())
    assert stored == study == check(stored, PROFILES)
    assert stored.labels[:2] == ["y (a) / auto / 1", "y (a) / mda / 1"]
    assert len(set(stored.labels)) == 2 * 6


def test_the_default_is_honest_with_three_baselines():
    study = checked()
    assert (study.protocol, study.metric, study.budget) == ("nested", "balanced_accuracy", 4530)
    assert labels(study.baselines) == ["all_features", "filter", "random"]
    assert labels(checked(algorithms=["random"]).baselines) == ["all_features", "filter"]


@pytest.mark.parametrize(
    ("protocol", "count", "runs", "population", "transfer"),
    [("mda-paper", 8, 20, 30, "bits"), ("desfo-paper", 12, 30, 10, "printed")],
)
def test_paper_protocols_bring_their_own_settings(protocol, count, runs, population, transfer):
    study = checked(protocol=protocol)
    assert (len(study.algorithms), study.runs, study.metric) == (count, runs, "accuracy")
    algorithms = {each.name: each.algorithm for each in study.algorithms}
    assert {(each.population, each.iterations) for each in algorithms.values()} == {
        (population, 100)
    }
    assert algorithms["pso"].transfer == transfer


def test_given_parameters_outrank_the_protocol():
    given = {"name": "pso", "population": 30, "transfer": "threshold"}
    [contender] = checked(protocol="desfo-paper", algorithms=[given]).algorithms
    assert given.items() <= dict(contender.algorithm).items()


def test_labels_say_what_differs():
    study = checked(
        algorithms=[
            {"name": "mda", "population": 10},
            {"name": "mda", "population": 20},
            {"name": "ga", "classifier": {"name": "knn", "k": 3}},
            {"name": "de", "label": "mine"},
        ],
        baselines=[],
    )
    assert labels(study.algorithms) == [
        "mda population=10 + knn",
        "mda population=20 + knn",
        "ga + knn k=3",
        "mine",
    ]


def test_workload_counts_every_search():
    study = checked(protocol="mda-paper", algorithms=["mda", "bda"], baselines=["all_features"])
    assert workload(study, PROFILES) == 20 * (4530 + 3030 + 1)


@pytest.mark.parametrize(
    ("entry", "named"),
    [
        ("annealing", "annealing"),
        ({"name": "mda", "population": 2}, "population"),
        ({"name": "mda", "speed": 2}, "speed"),
        ({"name": "mda", "classifier": "auto"}, "needs algorithm `auto`"),
        ({"name": "all_features", "population": 9}, "no parameters"),
    ],
)
def test_bad_algorithms_are_named(entry, named):
    with pytest.raises(ValidationError, match=named):
        checked(algorithms=[entry])


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"algorithms": ["mda", "mda"]}, InputError, "own `label`"),
        ({"datasets": [A, A]}, InputError, "own `name`"),
        ({"datasets": [A, A | {"target": "z", "name": "B"}]}, InputError, "'B': target"),
        (
            {"datasets": [A | {"dataset_id": "wide"}], "algorithms": ["exhaustive"]},
            LimitError,
            "1,048,576",
        ),
        (
            {"datasets": [A, A | {"name": "B"}], "protocol": "desfo-paper", "runs": 1000},
            LimitError,
            "30,000 runs",
        ),
    ],
)
def test_what_cannot_run_is_refused_before_any_work(fields, error, message):
    with pytest.raises(error, match=message):
        checked(**fields)
