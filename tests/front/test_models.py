"""A model from the commands and from the client, and one risk for a row by every route."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import fscore
from fscore_cli.client import ServiceError
from tests.front.test_commands import run
from tests.patients import followed, patients, stays

SPEC = {"target": "died", "algorithm": "filter", "outer_folds": 2, "repeats": 1}
PANEL = ["age", "lactate", "ward", "smoker"]
ODD_CELLS = {
    "age": ["", "NA", "unknown", "7,5", "2,070", "1e6", "70.0", " 66 ", "<40", "0"],
    "lactate": ["", "3,25", "2,070", "hemolysed", "29", "3 mmol/L", "-"],
    "ward": ["", "ICU", " icu ", "hospice", "1"],
    "smoker": ["", "yes", "TRUE", "1", "0", "N", "former"],
}


@pytest.fixture(scope="module")
def model():
    return fscore.fit(patients(), classifier="logistic", require=PANEL, max_features=4, **SPEC)


@pytest.fixture
def files(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.json")
    patients(200, seed=1).to_csv("later.csv", index=False)


def odd_patients(rng, rows):
    """Every cell is text, and one in five is odd."""
    frame = patients(rows, seed=rng.integers(100))[PANEL].astype(str)
    for name, cells in ODD_CELLS.items():
        frame[name] = frame[name].mask(rng.random(rows) < 0.2, rng.choice(cells, rows))
    return frame.assign(mrn=[f"P{number}" for number in range(rows)])


@pytest.mark.parametrize(("seed", "classifier"), [(0, "logistic"), (1, "ensemble")])
def test_every_route_gives_a_row_the_same_risk_in_any_order_and_batch(
    client, tmp_path, seed, classifier
):
    rng = np.random.default_rng(seed)
    spec = SPEC | {"classifier": classifier, "require": PANEL, "max_features": 4}
    job = client.submit(client.upload(patients()).id, spec)
    model = fscore.fit(patients(), **spec)
    model.save(path := tmp_path / "model.json")
    selector = fscore.FeatureSelector(
        "filter", classifier, max_features=4, options={"require": PANEL, "repeats": 1}
    ).fit(patients().drop(columns="died"), patients()["died"])
    job.result()
    kept = client.keep_model(job.id)

    def from_csv(content):
        frame = pd.read_csv(io.BytesIO(content))
        return list(zip(frame["mrn"], frame["risk"], strict=True))

    def from_scores(scores):
        return [(row.identifiers["mrn"], row.risk) for row in scores.rows]

    def by_every_route(batch):
        batch.to_csv(file := tmp_path / "batch.csv", index=False)
        prediction = client.predict(job.id, client.upload(file).id)
        for source in (batch, file):
            yield model.apply(source)[0][["mrn", "risk"]].to_numpy()
        yield from_scores(model.score(batch.to_dict("records")))
        yield from_scores(client.score(kept.id, batch.to_dict("records")))
        yield from_csv(run("predict", path, file).stdout_bytes)
        prediction.result()
        yield from_csv(prediction.download("risks"))

    rows = odd_patients(rng, 400)
    alone = dict(from_scores(model.score([row]))[0] for row in rows.to_dict("records"))
    assert 0 < list(alone.values()).count(None) < 100
    for size in (1, 2, 30, 400):
        batch = rows.sample(size, random_state=rng).sample(frac=1, axis=1, random_state=rng)
        expected = np.array([alone[name] for name in batch["mrn"]], float)
        for answer in by_every_route(batch):
            names, risks = zip(*answer, strict=True)
            assert list(names) == list(batch["mrn"])
            np.testing.assert_allclose(np.array(risks, float), expected, rtol=0, atol=1e-12)
        # The selector must answer for every row, so it is given only those that have a risk.
        if (known := ~np.isnan(expected)).any():
            given = batch[known].reindex(columns=selector.feature_names_in_)
            risks = selector.predict_proba(given)[:, 1]
            np.testing.assert_allclose(risks, expected[known], rtol=0, atol=1e-12)


def test_the_client_keeps_lists_scores_evaluates_and_deletes(client, model, files):
    kept = [client.upload_model(each) for each in (model, "model.json")]
    assert [each.name for each in client.models()] == ["model.json", ""]
    id = kept[0].id
    assert client.model(id) == kept[0]
    assert client.download_model(id) == model.to_json()

    row = {"age": np.int64(70), "lactate": np.float32(2.5), "ward": pd.NA, "smoker": np.True_}
    rows = [row, row | {"age": np.nan}, row | {"age": np.inf, "seen": pd.Timestamp("2026-01-31")}]
    assert client.score(id, rows) == model.score(rows)
    assert client.score(id, row) == client.score(id, pd.Series(row)) == model.score([row])
    frame = patients(3).assign(mrn=["a", "b", "c"])
    assert client.score(id, frame.set_index("mrn")) == model.score(frame.to_dict("records"))
    evaluation = client.evaluate(id, client.upload("later.csv").id)
    assert client.evaluation(evaluation.id).result() == fscore.evaluate(model, "later.csv")
    for _ in range(2):
        client.delete_model(id)
    with pytest.raises(ServiceError, match="no model"):
        client.score(id, rows)


def test_predict_saves_the_risks_and_shows_what_is_wrong_with_the_batch(model, files):
    later = pd.read_csv("later.csv")
    later.assign(lactate=later.lactate * 90).to_csv("other.csv", index=False, sep="|", decimal=",")
    options = ["--output", "risks.csv", "--contributions", "--decimal", ","]
    done = run("predict", "model.json", "other.csv", *options)
    assert (done.exit_code, done.stdout) == (0, "")
    risks = pd.read_csv("risks.csv")
    assert f"Scored {risks.risk.count()} of 200 rows" in done.stderr
    assert "critical: " in done.stderr
    assert set(risks.model_sha256) == {model.sha256}
    assert "contribution_age" in risks


def test_evaluate_prints_the_performance_and_the_drift_and_saves_a_report(model, files, tmp_path):
    expected = fscore.evaluate(model, "later.csv")
    text = run("evaluate", "model.json", "later.csv", "--report", "drift.html").stdout
    assert f"This table {expected.performance.score:.3f}" in " ".join(text.split())
    assert "lactate" in (tmp_path / "drift.html").read_text()
    printed = run("evaluate", "model.json", "later.csv", "--json").stdout
    assert json.loads(printed) == expected.model_dump(mode="json")

    later = pd.read_csv("later.csv").drop(columns="died")
    later.assign(age=later.age + 12).to_csv("older.csv", index=False)
    text = " ".join(run("evaluate", "model.json", "older.csv").stdout.split())
    assert "age moved" in text
    assert "This table" not in text


@pytest.mark.parametrize(("command", "output"), [("predict", "--output"), ("evaluate", "--report")])
def test_bad_input_exits_2_with_its_cause(files, command, output):
    pd.read_csv("later.csv").drop(columns="lactate").to_csv("narrow.csv", index=False)
    for arguments, cause in [
        (["later.csv", "later.csv"], "model file"),
        (["model.json", "narrow.csv"], "'lactate'"),
        (["model.json", "later.csv", output, "model.json"], "already in use"),
        (["model.json", "later.csv", "--decimal", "x"], "decimal"),
    ]:
        done = run(command, *arguments)
        assert (done.exit_code, done.stdout) == (2, "")
        assert cause in done.stderr


@pytest.mark.parametrize(
    ("table", "spec", "column"),
    [
        (followed, {"target": "status", "time": "days", "horizon": 300}, "risk"),
        (stays, {"target": "cost", "exclude": "score"}, "prediction"),
    ],
)
def test_every_route_serves_a_time_or_an_amount(client, files, table, spec, column):
    table().to_csv("first.csv", index=False)
    table(100, 1).to_csv("later.csv", index=False)
    spec = SPEC | spec | {"classifier": "additive"}
    model = fscore.fit("first.csv", **spec)
    expected = model.predict("later.csv")[column].tolist()

    options = [
        part for name, value in spec.items() for part in (f"--{name.replace('_', '-')}", value)
    ]
    assert run("select", "first.csv", *options, "--model", "own.json").exit_code == 0
    printed = run("predict", "own.json", "later.csv")
    assert "Scored 100 of 100 rows" in printed.stderr
    assert pd.read_csv(io.BytesIO(printed.stdout_bytes))[column].tolist() == pytest.approx(expected)
    assert run("evaluate", "own.json", "later.csv", "--report", "drift.html").exit_code == 0

    job, later = client.submit(client.upload("first.csv").id, spec), client.upload("later.csv").id
    assert job.result().validation == model.result.validation
    risks = client.predict(job.id, later)
    risks.result()
    assert pd.read_csv(io.BytesIO(risks.download("risks")))[column].tolist() == pytest.approx(
        expected
    )
    kept = client.keep_model(job.id)
    scores = client.score(kept.id, pd.read_csv("later.csv"))
    assert [getattr(row, column) for row in scores.rows] == pytest.approx(expected)
    assert client.evaluate(kept.id, later).result().performance.score > 0
