"""Saving and loading a model, and the refusal of files that cannot be trusted."""

import base64
import hashlib
import json
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

import fscore
from fscore.models.scores import MAX_MODEL_BYTES
from tests.patients import patients

TABLE, NEW = patients(150), patients(40, seed=1)
FIELDS = {"target": "died", "algorithm": "filter", "outer_folds": 0, "require": ["ward", "age"]}
CLASSIFIERS = ["logistic", "knn", "decision_tree", "svm"]


@cache
def fitted(classifier):
    return fscore.fit(TABLE, classifier=classifier, max_features=3, **FIELDS)


def signed(fields):
    """The hash as the manual defines it."""
    content = json.loads(json.dumps(fields), parse_int=float)
    content.pop("sha256", None)
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return json.dumps(fields | {"sha256": hashlib.sha256(canonical.encode()).hexdigest()})


def refusal(document):
    with pytest.raises(fscore.InputError) as raised:
        fscore.Model.from_json(document)
    return raised.value


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_saved_model_is_the_same_model(classifier, tmp_path):
    model = fitted(classifier)
    model.save(tmp_path / "model.json")
    loaded = fscore.load_model(tmp_path / "model.json")
    pd.testing.assert_frame_equal(loaded.predict(NEW), model.predict(NEW), check_exact=True)
    assert (loaded.sha256, loaded.features) == (model.sha256, model.result.features)
    assert loaded.holds_rows == (classifier in ("knn", "svm"))


def test_the_same_job_gives_the_same_file_with_its_validated_score():
    first, again = (
        fscore.fit(TABLE, **FIELDS | {"classifier": "logistic", "outer_folds": 2, "repeats": 1})
        for _ in range(2)
    )
    assert first.to_json() == again.to_json()
    assert first.file.validation.interval == first.result.validation.interval
    assert first.file.provenance.sha256 == first.result.provenance.sha256


def test_reformatting_keeps_the_hash():
    model = fitted("logistic")
    fields = json.loads(
        model.to_json(),
        parse_float=lambda text: int(float(text)) if text.endswith(".0") else float(text),
    )
    for document in (signed(fields), "\ufeff" + json.dumps(fields, indent=2, sort_keys=True)):
        assert fscore.Model.from_json(document).sha256 == model.sha256


def test_it_names_no_patient():
    table = TABLE.assign(patient_id=[f"MRN{7000 + row // 2}" for row in range(len(TABLE))])
    named = {"drop_rows": {"patient_id": "MRN7003"}, "classifier": "logistic"}
    held = {"column": "patient_id", "values": [f"MRN70{n}" for n in range(10, 30)]}
    assert b"MRN" not in fscore.fit(table, holdout=held, **named, **FIELDS).to_json()


def test_a_changed_number_is_noticed():
    fields = json.loads(fitted("logistic").to_json())
    fields["fitted"]["predictor"]["intercepts"][1] += 1e-9
    assert "does not match its hash" in refusal(json.dumps(fields)).message


@pytest.mark.parametrize(
    ("document", "code"),
    [
        (b"", "damaged_model"),
        (b'{"format": "fscore-model", "version": 1', "damaged_model"),
        (b"\x80\x04cos\nsystem\n.", "damaged_model"),
        (b"[" * 100_000, "damaged_model"),
        (b'{"features": ["age"]}', "not_a_model"),
        (b"[]", "not_a_model"),
        (b'{"format": "fscore-model", "version": 2}', "model_version"),
        (b'{"format": "fscore-model", "version": 1, "x": 1e999}', "damaged_model"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_other_files_are_refused_by_their_cause(document, code):
    assert refusal(document).code == code


@pytest.mark.slow
def test_an_oversized_or_absent_file_is_refused(tmp_path):
    with (tmp_path / "large.json").open("wb") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    for name, code in {"large.json": "model_too_large", "absent.json": "unreadable_file"}.items():
        with pytest.raises(fscore.InputError) as raised:
            fscore.load_model(tmp_path / name)
        assert raised.value.code == code


def test_a_tree_that_leads_back_to_its_root_is_refused():
    fields = json.loads(fitted("decision_tree").to_json())
    packed = fields["fitted"]["predictor"]["left"]
    left = np.frombuffer(base64.b64decode(packed["base64"]), "<i4").copy()
    left[1] = 0
    packed["base64"] = base64.b64encode(left).decode()
    assert "circle" in refusal(signed(fields)).message


def places(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 2)):
        yield node, key
        if isinstance(node[key], dict | list) and key != "provenance":
            yield from places(node[key])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    classifier=st.sampled_from(CLASSIFIERS),
    place=st.integers(0, 10_000),
    value=st.sampled_from([None, -1, 0, 3, 0.5, 2**70, 1e100, "", "AAAA", [], [[1]], [0, 0], {}]),
)
def test_a_wrong_file_with_a_right_hash_is_refused_or_gives_risks(classifier, place, value):
    fields = json.loads(fitted(classifier).to_json())
    every = list(places(fields))
    node, key = every[place % len(every)]
    node[key] = value
    try:
        scores = fscore.Model.from_json(signed(fields)).score(NEW[:3].to_dict("records"))
    except fscore.InputError:
        return
    assert all(row.flags if row.risk is None else 0 <= row.risk <= 1 + 1e-4 for row in scores.rows)


def test_a_python_classifier_predicts_but_has_no_file(tmp_path):
    model = fscore.fit(TABLE, classifier=GaussianNB(), **FIELDS)
    assert model.predict(NEW).risk.between(0, 1).all()
    with pytest.raises(fscore.InputError, match="has no file"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_scoring_loads_no_training_library(tmp_path):
    fitted("knn").save(tmp_path / "model.json")
    script = (
        "import sys, fscore; fscore.load_model('model.json').predict([{'age': 70}]);"
        "print(*{'numba', 'sklearn', 'scipy'} & set(sys.modules), end='')"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
