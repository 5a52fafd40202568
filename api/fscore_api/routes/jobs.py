"""Jobs: choose a panel, and fetch what came of it."""

from uuid import UUID

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from fscore.result import Result
from fscore_api.access import TheCaller, TheService, guarded_router
from fscore_api.helper_processes import documents, submissions
from fscore_api.http.bodies import Declared
from fscore_api.problems import documented
from fscore_api.routes import files, lifecycle, progress
from fscore_api.routes.lifecycle import SUBMISSION_ERRORS, Submitter
from fscore_api.schemas import Job, JobRequest, PredictionJob, PredictRequest, RunProgress
from fscore_store.resources import events, job_models, jobs

router = guarded_router("/jobs", "jobs")


@router.post("", status_code=202, response_model=Job, responses=SUBMISSION_ERRORS)
async def create_job(
    body: Declared[JobRequest], service: TheService, caller: TheCaller, submit: Submitter
) -> Response:
    """Queue a feature selection. Whatever the dataset's profile shows cannot run is refused."""

    async def check(text: bytes) -> submissions.CheckedRequest:
        plain = await run_in_threadpool(submissions.plain_job, service.db, caller, text)
        return plain or await service.helpers.run(submissions.job, caller, text)

    return await submit(check, "/jobs")


lifecycle.add_routes(router, "job", Job, Result)
progress.add_events(router, "job")
progress.add_convergence(router, "job")


@router.get("/{id}/progress", responses=documented(404))
def get_job_progress(id: UUID, service: TheService, caller: TheCaller) -> list[RunProgress]:
    """The state and the iterations so far of each run: the final one, then the outer folds."""
    runs = events.run_states(service.db, jobs.get(service.db, caller, "job", id))
    return [RunProgress(**run._asdict()) for run in runs]


@router.get("/{id}/report", response_class=HTMLResponse, responses=documented(404, 409))
async def get_job_report(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """The result as one self-contained, printable page."""
    page = await service.helpers.run(documents.job_report, caller, id)
    return await files.report(service, caller, "job", id, page)


@router.get("/{id}/data", response_class=files.CSVResponse, responses=documented(404, 409))
async def get_job_data(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """The table cut down to the panel, the identifiers, the group and the target."""
    content = await service.helpers.run(documents.panel_data, caller, id)
    return await files.export(service, caller, "job", id, "data", content)


@router.get("/{id}/predictions", response_class=files.CSVResponse, responses=documented(404, 409))
async def get_job_predictions(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """Each row's fold, outcome and out-of-fold risk. The hold-out's rows follow."""
    return await files.export(service, caller, "job", id, "predictions")


@router.get("/{id}/model", responses=files.MODEL_RESPONSE | documented(404, 409))
async def get_job_model(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """The model file. That of k-NN or SVM consists of the table's rows."""
    file = await run_in_threadpool(jobs.stored_model, service.db, caller, id)
    file = file or await service.helpers.run(job_models.file, caller, id)
    return await files.model(service, caller, "job", id, file)


@router.post(
    "/{id}/predict",
    status_code=202,
    response_model=PredictionJob,
    responses=SUBMISSION_ERRORS | documented(409),
)
async def create_prediction(
    id: UUID,
    body: Declared[PredictRequest],
    service: TheService,
    caller: TheCaller,
    submit: Submitter,
) -> Response:
    """Queue the scoring of another dataset by this job's model. Follow it under /predictions."""
    return await submit(
        lambda text: service.helpers.run(submissions.prediction, caller, id, text), "/predictions"
    )
