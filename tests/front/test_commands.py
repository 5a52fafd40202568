"""`fscore select` and `fscore study`: options, output, files and errors."""

import json
import re
import socket

import pandas as pd
import pytest
from click.testing import CliRunner

import fscore
from fscore_cli.main import main
from tests.front.samples import QUICK
from tests.patients import patients

FAST = ["--algorithm", "mda:population=6,iterations=5", "--outer-folds", "2", "--repeats", "1"]


def run(*arguments, key=None):
    environment = {"FSCORE_API_KEY": key}
    return CliRunner().invoke(main, [*map(str, arguments)], env=environment, catch_exceptions=False)


def select(table, *arguments, key=None):
    return run("select", table, "--target", "died", *FAST, *arguments, key=key)


def test_here_and_on_a_server_it_gives_pythons_result_and_the_same_files(
    embedded, key, http, table, tmp_path
):
    patients(seed=1).to_csv(later := tmp_path / "later.csv", index=False)
    expected = fscore.select(
        table, target="died", algorithm=QUICK, outer_folds=2, repeats=1, holdout=later
    ).model_dump(mode="json")
    printed, saved = [], []
    for place in ([], ["--server", embedded.url]):
        paths = {
            name: tmp_path / f"{name}{len(place)}"
            for name in ("data", "predictions", "report", "model")
        }
        outputs = [f"--{name}={path}" for name, path in paths.items()]
        done = select(table, "--holdout", later, "--json", *outputs, *place, key=key)
        assert (done.exit_code, done.stderr) == (0, "")
        printed.append(json.loads(done.stdout))
        # Only a server's report names a job, and it may be in another time zone.
        texts = (path.read_text().partition("<dt>Spec")[0] for path in paths.values())
        saved.append([re.sub(r" *<span>Job .*\n|\d{4}-\d\d-\d\d", "", text) for text in texts])
    [job] = http.get("/jobs").json()["items"]
    assert printed == [expected, http.get(f"/jobs/{job['id']}/result").json()]
    assert printed[1] | {"provenance": None} == expected | {"provenance": None}
    assert saved[0] == saved[1]
    assert list(pd.read_csv(tmp_path / "data0")) == [*expected["features"], "died"]


def test_options_reach_the_spec_and_override_its_file(tmp_path):
    frame = patients().rename(columns={"noise0": "Weight, kg"})
    frame.to_csv(table := tmp_path / "table.csv", index=False, sep=";", decimal=",")
    (tmp_path / "spec.json").write_text('{"seed": 7, "metric": "f1", "decimal": ","}', "utf-16")
    done = select(
        table,
        *["--spec", tmp_path / "spec.json", "--json", "--metric", "roc_auc", "--group", "false"],
        *["--exclude", "Weight, kg,noise1", "--exclude", "noise2", "--delimiter", ";"],
        *["--classifier", "knn:k=3", "--costs", "age=1,lactate=2.5", "--positive-label", "0"],
        *["--drop-rows", "ward=surgical", "--drop-rows", "ward=", "--kinds", "ward=categorical"],
        *["--holdout-column", "ward", "--holdout-values", "medical"],
    )
    assert fscore.Result.model_validate_json(done.stdout).provenance.spec == fscore.Spec(
        target="died",
        algorithm=QUICK,
        outer_folds=2,
        repeats=1,
        seed=7,
        metric="roc_auc",
        group=False,
        exclude=["Weight, kg", "noise1", "noise2"],
        classifier={"name": "knn", "k": 3},
        costs={"age": 1, "lactate": 2.5},
        positive_label="0",
        drop_rows={"ward": ["surgical", ""]},
        kinds={"ward": "categorical"},
        holdout={"column": "ward", "values": "medical"},
    )


@pytest.mark.parametrize(
    ("command", "model"), [("select", fscore.Spec), ("study", fscore.StudySpec)]
)
def test_every_field_is_an_option(command, model):
    text = run(command, "--help").stdout
    for name in {*model.model_fields, *fscore.ReadOptions.model_fields} - {"datasets"}:
        assert f"--{name.replace('_', '-')} " in text.replace(",", " ")


def test_names_stay_text_on_a_terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    frame = patients().rename(columns={"lactate": "[/b]:pill:\x1b]0;title\x07\x9b2J"})
    frame.to_csv(table := tmp_path / "table.csv", index=False)
    for done in (select(table, "--min-features", 6), select(table, "--json")):
        assert "[/b]:pill:" in done.stdout
        assert not any(code in done.stdout for code in ("\x1b]", "\x07", "\x9b"))


def test_the_summary_gives_the_panel_and_calls_the_search_score_optimistic(table):
    result = fscore.Result.model_validate_json(select(table, "--json").stdout)
    text = " ".join(select(table).stdout.split())
    assert " ".join(result.features) in text
    assert "Validated {:.3f} {:.3f} to {:.3f}".format(
        result.validation.score, *result.validation.interval
    ) in text  # fmt: skip
    assert f"Search (optimistic) {result.search_score:.3f}" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "diedd"], "'died'"),
        (["--algorithm", "dragon"], "'desfo'"),
        (["--algorithm", "mda:speed=2"], "speed: there is no such field"),
        (["--algorithm", "mda,desfo"], "NAME[:KEY=VALUE"),
        (["--max-features", "few"], "max_features"),
        (["--costs", "age"], "COLUMN=VALUE"),
        (["--spec", "patients.csv"], "is not JSON"),
        (["--data", "./patients.csv"], "already in use"),
        (["--report", "nowhere/report.html"], "nowhere"),
        (["--predictions", "risks.csv", "--outer-folds", "0"], "--outer-folds"),
        (["--holdout", "patients.csv", "--holdout-column", "ward"], "not both"),
        (["--server", "localhost:8000"], "http://"),
    ],
)
def test_bad_input_exits_2_with_its_cause(table, monkeypatch, arguments, cause):
    monkeypatch.chdir(table.parent)
    before = table.read_bytes()
    done = select(table, *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
    assert table.read_bytes() == before


def test_exit_codes_tell_a_servers_faults_apart(embedded, key, http, table):
    server = ["--server", embedded.url]
    assert select(table, *server, "--target", "diedd", key=key).exit_code == 2
    assert select(table, *server, key="wrong").exit_code == 3
    only_the_rows_show = ["--drop-rows", "died=1", "--drop-rows", "ward=medical,icu,surgical"]
    assert select(table, *server, *only_the_rows_show, key=key).exit_code == 1
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = select(table, "--server", f"http://127.0.0.1:{closed.getsockname()[1]}", key=key)
    assert done.exit_code == 3
    assert "No answer" in done.stderr


def test_a_study_is_the_same_here_and_on_a_server(embedded, key, http, table, tmp_path):
    patients(seed=1).rename(columns={"died": "y"}).to_csv(tmp_path / "other.csv", index=False)
    spec = {"datasets": [{"data": "other.csv", "target": "y"}], "baselines": ["all_features"]}
    (tmp_path / "study.json").write_text(json.dumps(spec))
    arguments = ["study", table, "--spec", tmp_path / "study.json", "--target", "died", "--runs", 2]
    arguments += ["--algorithms", "mda:population=6,label=small,pso", "--budget", 40]
    here = run(*arguments, "--csv", tmp_path / "here.csv", "--report", tmp_path / "study.html")
    there = run(
        *arguments, "--csv", tmp_path / "there.csv", "--json", "--server", embedded.url, key=key
    )
    result = fscore.StudyResult.model_validate_json(there.stdout)
    assert [each.name for each in result.datasets] == ["other", "patients"]
    assert [each.label for each in result.spec.contenders] == ["small", "pso", "all_features"]
    assert f"small {result.summaries[0].score.mean:.3f}" in " ".join(here.stdout.split())
    assert (tmp_path / "here.csv").read_bytes() == (tmp_path / "there.csv").read_bytes()
    assert "<svg" in (tmp_path / "study.html").read_text()
