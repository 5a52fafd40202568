"""Predictions: the risks that a job's model gives to another dataset's rows."""

from uuid import UUID

from fastapi import Response

from fscore.result import Prediction
from fscore_api.access import TheCaller, TheService, guarded_router
from fscore_api.problems import documented
from fscore_api.routes import files, lifecycle, progress
from fscore_api.schemas import PredictionJob

router = guarded_router("/predictions", "predictions")

lifecycle.add_routes(router, "prediction", PredictionJob, Prediction)
progress.add_events(router, "prediction")


@router.get("/{id}/risks", response_class=files.CSVResponse, responses=documented(404, 409))
async def get_prediction_risks(id: UUID, service: TheService, caller: TheCaller) -> Response:
    """Each row's predicted class and risk."""
    return await files.export(service, caller, "prediction", id, "risks")
