"""Evaluations: a kept model's performance and drift on a later dataset."""

from uuid import UUID

from fastapi import Response
from fastapi.responses import HTMLResponse

from fscore.models.evaluation import Evaluation
from fscore_api.access import TheCaller, TheService, guarded_router
from fscore_api.helper_processes import documents
from fscore_api.problems import documented
from fscore_api.routes import files, lifecycle, progress
from fscore_api.schemas import EvaluationJob

router = guarded_router("/evaluations", "evaluations")

lifecycle.add_routes(router, "evaluation", EvaluationJob, Evaluation)
progress.add_events(router, "evaluation")


@router.get("/{id}/report", response_class=HTMLResponse, responses=documented(404, 409))
async def get_evaluation_report(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """The performance and each column's drift, as one self-contained page."""
    page = await service.helpers.run(documents.evaluation_report, caller, id)
    return await files.report(service, caller, "evaluation", id, page)
