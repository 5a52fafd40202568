"""A job from upload to result, on SQLite and on Postgres with Celery."""

import io

import pandas as pd
import pytest

import fscore
from tests.service.calls import ENDLESS, QUICK, expect, iterations, patients_csv
from tests.service.stack import until


@pytest.mark.parametrize("spec", [QUICK, QUICK | {"algorithm": "auto", "seed": 3}])
def test_result_and_iterations_equal_those_in_process(api, spec):
    heard = {}
    expected = fscore.select(
        patients_csv(),
        target="died",
        progress=lambda run, point: heard.setdefault(run, []).append(point.model_dump()),
        **spec,
    )
    job = api.submit(api.upload(), spec)
    events = list(api.follow(job))

    assert api.result(job) == expected.model_dump(mode="json")
    assert iterations(events) == heard
    assert [event.id for event in events] == list(range(1, len(events) + 1))
    states = [event.data["state"] for event in events if event.kind == "state"]
    assert states == ["queued", "running", "succeeded"]
    status = api.json(job)
    assert status["spec"] == expected.provenance.spec.model_dump(mode="json")
    assert status["progress"] == {"runs": 3, "finished": 3}


def test_convergence_by_run_from_an_iteration_and_as_files(api):
    job = api.submit(api.upload())
    runs = iterations(api.follow(job))
    path = f"{job}/convergence"

    result = api.result(job)
    panel = {"features": result["features"], "fitness": result["fitness"], "validated": False}
    assert api.json(path) == {"run": "final", "points": runs["final"], "best_panel": panel}
    assert api.json(path, after=1000) == {"run": "final", "points": [], "best_panel": panel}
    assert api.json(path, run="fold-2", after=2)["points"] == runs["fold-2"][3:]
    assert api.json(path, run=1)["run"] == "fold-1"
    csv = api.get(path, params={"format": "csv"}).text
    assert pd.read_csv(io.StringIO(csv)).to_dict("records") == runs["final"]
    assert "<svg" in api.get(path, params={"format": "svg"}).text
    for unknown in ("fold-3", "3", "combine"):
        expect(api.get(path, params={"run": unknown}), 404, "unknown_run")


def test_a_stream_resumes_after_the_last_event_seen(api):
    job = api.submit(api.upload())
    events = list(api.follow(job))
    for seen in (5, len(events)):
        with api.events(job, after=seen) as rest:
            assert list(rest) == events[seen:]


def test_cancel_keeps_the_iterations_and_the_best_panel_and_frees_the_worker(api):
    dataset = api.upload()
    job = api.submit(dataset, ENDLESS)
    with api.events(job) as events:
        first = next(event for event in events if event.kind == "iteration")
        assert api.json(job, wait=0.1)["state"] == "running"
        expect(api.get(f"{job}/result"), 409, "no_result")
        assert expect(api.post(f"{job}/cancel"), 200)["state"] == "cancelled"
        rest = list(events)

    assert rest[-1].data["state"] == "cancelled"
    assert api.result(api.submit(dataset))["features"]
    kept = api.json(f"{job}/convergence")
    assert kept["points"] == iterations([first, *rest])["final"]
    last, panel = kept["points"][-1], kept["best_panel"]
    assert (len(panel["features"]), panel["fitness"]) == (last["n_features"], last["best_fitness"])
    assert expect(api.post(f"{job}/cancel"), 200)["state"] == "cancelled"


def test_cancel_leaves_a_finished_job_alone(api):
    job = api.submit(api.upload())
    result = api.result(job)
    assert expect(api.post(f"{job}/cancel"), 200)["state"] == "succeeded"
    assert api.json(f"{job}/result") == result


def test_report_data_and_predictions(api):
    job = api.submit(api.upload())
    panel = api.result(job)["features"]

    report = api.get(f"{job}/report")
    assert panel[0] in report.text
    day, model = api.json(job)["finished_at"][:10], api.json(f"{job}/model")["sha256"]
    assert all(text in report.text for text in ("patients.csv", day, job[-36:], model))
    assert report.headers["Content-Disposition"].endswith(f'"died-patients-{day}-report.html"')
    assert "default-src 'none'" in report.headers["Content-Security-Policy"]
    data = pd.read_csv(io.BytesIO(api.get(f"{job}/data").content))
    assert data.equals(pd.read_csv(io.BytesIO(patients_csv()))[[*panel, "died"]])
    predictions = pd.read_csv(io.BytesIO(api.get(f"{job}/predictions").content))
    assert sorted(predictions["row"]) == list(range(1, 81))


def test_a_job_without_validation_has_no_predictions(api):
    job = api.submit(api.upload(), QUICK | {"outer_folds": 0})
    assert api.result(job)["validation"] is None
    expect(api.get(f"{job}/predictions"), 409, "not_validated")


def test_holdout_and_prediction_on_a_second_dataset(api):
    later = api.upload(patients_csv(40, seed=1))
    job = api.submit(api.upload(), QUICK | {"holdout": {"dataset_id": later}, "require": "noise7"})
    holdout = api.result(job)["holdout"]

    prediction = api.start(f"{job}/predict", {"dataset_id": later})
    assert api.result(prediction)["rows"] == holdout["rows"] == 40
    assert job.endswith(api.json(prediction)["job_id"])
    risks = pd.read_csv(io.BytesIO(api.get(f"{prediction}/risks").content))
    assert risks["risk"].mean() == pytest.approx(holdout["metrics"]["mean_risk"])

    narrow = api.upload(patients_csv(noise=7))
    assert (
        "noise7" in expect(api.post(f"{job}/predict", json={"dataset_id": narrow}), 422)["detail"]
    )
    expect(api.delete(job), 204)
    expect(api.get(prediction), 404)


def test_a_wide_table(api):
    dataset = api.upload(patients_csv(noise=4096))
    assert len(api.result(api.submit(dataset))["mask"]) == 4100
    refusal = expect(api.post("/jobs", json={"dataset_id": dataset, "target": "dide"}), 422)
    assert "died" in refusal["detail"]


def test_a_fault_that_only_the_rows_show_fails_the_job_with_its_reason(api):
    table = b"ward,age,died\n" + b"".join(
        b"%s,%d,%s\n" % (b"icu" if n % 2 else b"day", 40 + n % 7, b"yes" if n % 2 else b"no")
        for n in range(40)
    )
    job = api.submit(api.upload(table), QUICK | {"drop_rows": {"ward": "icu"}})
    last = list(api.follow(job))[-1]

    status = api.json(job)
    assert last.data == {"state": "failed", "error": status["error"]}
    assert "class" in status["error"]["code"]
    assert status["error"]["detail"] in expect(api.get(f"{job}/result"), 409)["detail"]


def test_a_named_job_by_site_with_a_site_held_out_and_an_aim(api):
    fields = {"name": "重症 deaths", "site": "ward", "threshold": {"sensitivity": 0.9}}
    fields |= {"holdout": {"column": "ward", "values": "surgical"}}
    job = api.submit(api.upload(patients_csv(200)), QUICK | fields)
    assert [site["level"] for site in api.result(job)["validation"]["sites"]] == ["icu", "medical"]
    assert api.json(f"{job}/model")["threshold"] == api.result(job)["threshold"]
    assert "utf-8''%E9%87%8D" in api.get(f"{job}/report").headers["Content-Disposition"]


def test_a_study(api):
    datasets = [api.upload(patients_csv(seed=seed), f"ward-{seed}.csv") for seed in (0, 1)]
    study = api.start(
        "/studies",
        {
            "datasets": [{"dataset_id": id, "target": "died"} for id in datasets],
            "algorithms": ["mda", "de"],
            "baselines": [],
            "runs": 2,
            "budget": 90,
        },
    )
    runs = iterations(api.follow(study))

    assert len(runs) == len(api.result(study)["runs"]) == 8
    label = "ward-1.csv / de / 2"
    convergence = api.json(f"{study}/convergence", run=label)
    assert convergence["points"] == runs[label]
    assert len(convergence["best_panel"]["features"]) == runs[label][-1]["n_features"]
    assert len(pd.read_csv(io.BytesIO(api.get(f"{study}/runs").content))) == 8
    assert "ward-1.csv" in api.get(f"{study}/report").text
    assert api.json("/jobs")["items"] == []
    expect(api.get(study.replace("studies", "jobs")), 404)


def test_lists_are_paged_newest_first_and_survive_deletion(api):
    dataset = api.upload()
    made = [api.submit(dataset).removeprefix("/jobs/") for _ in range(5)]
    until(lambda: len(api.json("/jobs", state="succeeded")["items"]) == 5)
    assert api.json("/jobs", state="failed")["items"] == []

    seen, cursor = [], {}
    for size in (2, 2, 1):
        page = api.json("/jobs", limit=2, **cursor)
        assert len(page["items"]) == size
        seen += [job["id"] for job in page["items"]]
        expect(api.delete(f"/jobs/{seen[-1]}"), 204)
        cursor = {"cursor": page["next"]}
    assert (seen, page["next"]) == (made[::-1], None)
