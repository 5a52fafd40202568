"""A client generated from the OpenAPI document runs the main job."""

import subprocess
import sys


def test_a_generated_client_runs_the_main_job(embedded, key, http, table, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_bytes(http.get("/openapi.json").content)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    generate = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    generate += ["--path=openapi.json", "--config=config.json", "--meta=none"]
    subprocess.run([*generate, "--output-path=generated"], cwd=tmp_path, check=True)
    monkeypatch.syspath_prepend(tmp_path)

    from generated import AuthenticatedClient, models
    from generated.api.datasets import upload_dataset
    from generated.api.jobs import create_job, get_job, get_job_convergence, get_job_result
    from generated.types import File

    with AuthenticatedClient(embedded.url, key) as client, table.open("rb") as file:
        upload = models.Upload(file=File(file, "patients.csv"))
        dataset = upload_dataset.sync(client=client, body=upload)
        request = models.JobRequest(
            dataset_id=dataset.id,
            target="died",
            algorithm=models.MDA(population=6, iterations=5),
            classifier="logistic",
            outer_folds=2,
            repeats=1,
        )
        job = create_job.sync(client=client, body=request)
        assert isinstance(job, models.Job), job.detail
        assert get_job.sync(job.id, client=client, wait=60).state == "succeeded"
        points = get_job_convergence.sync(job.id, client=client).points
        result = get_job_result.sync(job.id, client=client)
        refusal = create_job.sync(client=client, body=models.JobRequest("diedd", dataset.id))

    assert [point.iteration for point in points] == list(range(6))
    assert "lactate" in result.features
    assert result.validation.interval[0] < result.validation.score
    assert isinstance(refusal, models.Problem)
    assert refusal.status == 422
