"""Studies: compare algorithms over datasets and repeated splits."""

from uuid import UUID

from fastapi import Response
from fastapi.responses import HTMLResponse

from fscore.studies.result import StudyResult
from fscore_api.access import TheCaller, TheService, guarded_router
from fscore_api.helper_processes import documents, submissions
from fscore_api.http.bodies import Declared
from fscore_api.problems import documented
from fscore_api.routes import files, lifecycle, progress
from fscore_api.routes.lifecycle import SUBMISSION_ERRORS, Submitter
from fscore_api.schemas import Study, StudyRequest

router = guarded_router("/studies", "studies")


@router.post("", status_code=202, response_model=Study, responses=SUBMISSION_ERRORS)
async def create_study(
    body: Declared[StudyRequest], service: TheService, caller: TheCaller, submit: Submitter
) -> Response:
    """Queue a study. Its runs take turns with other work, so it holds up no job."""
    return await submit(
        lambda text: service.helpers.run(submissions.study, caller, text), "/studies"
    )


lifecycle.add_routes(router, "study", Study, StudyResult)
progress.add_events(router, "study")
progress.add_convergence(router, "study")


@router.get("/{id}/report", response_class=HTMLResponse, responses=documented(404, 409))
async def get_study_report(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """The tables, tests and charts as one self-contained page."""
    page = await service.helpers.run(documents.study_report, caller, id)
    return await files.report(service, caller, "study", id, page)


@router.get("/{id}/runs", response_class=files.CSVResponse, responses=documented(404, 409))
async def get_study_runs(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """One row for each run, with its panel."""
    return await files.export(service, caller, "study", id, "runs")
