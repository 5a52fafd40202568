"""Check a request against the stored profiles, and describe the work that it asks for.

A check may take long, so helpers do them all, but for `plain_job`.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from fscore.errors import LimitError
from fscore.jobs import spec_checks
from fscore.result import Result
from fscore.schema import Record
from fscore.spec import Spec
from fscore.studies import spec as studies
from fscore.studies.names import dataset_names
from fscore.tables.profile import Profile
from fscore_api.disclosure import audited_refusals
from fscore_api.http.bodies import validate
from fscore_api.schemas import EvaluateRequest, JobRequest, PredictRequest, StudyRequest
from fscore_store.resources import datasets, jobs, models
from fscore_store.resources.audit import Caller
from fscore_store.resources.jobs import Submission
from fscore_store.sql.database import Database
lazy from fscore.models.inputs.names import Placement
lazy from fscore.models.model import Model

PLAIN_BODY_BYTES = 2**14
PLAIN_PROFILE_BYTES = 2**20
_CHEAP_FIELDS = {
    *("dataset_id", "name", "algorithm", "classifier"),
    *("metric", "positive_label", "threshold"),
}
_COLUMN_FIELDS = {
    *("target", "group", "include", "exclude", "require"),
    *("kinds", "costs", "subgroups", "compare", "site"),
}


class CheckedRequest(NamedTuple):
    work: Submission
    request_sha256: str


def plain_job(db: Database, caller: Caller, body: bytes) -> CheckedRequest | None:
    """Check a small job that names its columns exactly, which takes milliseconds. Else None.

    Patterns, and the search for what a misspelt name or value meant, have no such bound.
    """
    if len(body) > PLAIN_BODY_BYTES:
        return None
    request = validate(JobRequest, body)
    given = request.model_dump(exclude=_CHEAP_FIELDS, exclude_defaults=True)
    texts = {field: each for field, each in given.items() if not isinstance(each, int | float)}
    if texts.keys() - _COLUMN_FIELDS:
        return None
    if datasets.profile_bytes(db, caller, request.dataset_id) > PLAIN_PROFILE_BYTES:
        return None
    profile = datasets.profile(db, caller, request.dataset_id)
    names = {n for each in texts.values() for n in ([each] if isinstance(each, str) else each)}
    if names - {column.name for column in profile.columns}:
        return None
    return _job(db, caller, request, [profile])


def job(db: Database, caller: Caller, body: bytes) -> CheckedRequest:
    request = validate(JobRequest, body)
    inputs = [request.dataset_id, *_holdout(request)]
    return _job(db, caller, request, [datasets.profile(db, caller, id) for id in inputs])


def _job(
    db: Database, caller: Caller, request: JobRequest, profiles: list[Profile]
) -> CheckedRequest:
    spec = Spec.model_construct(**{name: getattr(request, name) for name in Spec.model_fields})
    inputs = {request.dataset_id, *_holdout(spec)}
    with audited_refusals(db, caller, _datasets(inputs)):
        spec = spec_checks.check(spec, *profiles)
    _check_workload(db, spec_checks.workload(spec, profiles[0]))
    words = [spec.name or "", spec.target, spec.algorithm.name]
    text = spec.model_dump_json()
    work = Submission("job", spec.labels, inputs, text, request.dataset_id, keywords=words)
    return _checked(work, request)


def study(db: Database, caller: Caller, body: bytes) -> CheckedRequest:
    request = validate(StudyRequest, body)
    ids = {each.dataset_id: datasets.parse_id(each.dataset_id) for each in request.datasets}
    profiles = {text: datasets.profile(db, caller, id) for text, id in ids.items()}
    files = [
        datasets.get(db, caller, ids[each.dataset_id]).name or each.target
        for each in request.datasets
    ]
    names = dataset_names([each.name for each in request.datasets], files)
    named = [each.updated(name=name) for each, name in zip(request.datasets, names, strict=True)]
    inputs = set(ids.values())
    with audited_refusals(db, caller, _datasets(inputs)):
        spec = studies.check(request.model_copy(update={"datasets": named}), profiles)
    _check_workload(db, studies.workload(spec, profiles))
    words = [word for each in spec.datasets for word in (each.name, each.target)]
    words += [each.label for each in spec.algorithms]
    work = Submission("study", spec.labels, inputs, spec.model_dump_json(), keywords=words)
    return _checked(work, request)


def prediction(db: Database, caller: Caller, job_id: UUID, body: bytes) -> CheckedRequest:
    request = validate(PredictRequest, body)
    dataset_id = request.dataset_id
    result = Result.model_validate_json(jobs.document(db, caller, "job", job_id))
    with audited_refusals(db, caller, [("job", job_id), ("dataset", dataset_id)]):
        profile = datasets.profile(db, caller, dataset_id)
        if file := jobs.stored_model(db, caller, job_id):
            _check_columns(file, profile)
        else:
            spec_checks.check_prediction(result, profile)
    training = jobs.get(db, caller, "job", job_id).dataset_id
    inputs = {dataset_id, training, *_holdout(result.provenance.spec)}
    work = Submission("prediction", ["predict"], inputs, dataset_id=dataset_id, parent_id=job_id)
    return _checked(work, request)


def evaluation(db: Database, caller: Caller, model_id: UUID, body: bytes) -> CheckedRequest:
    request = validate(EvaluateRequest, body)
    dataset_id, file = request.dataset_id, models.file(db, caller, model_id)
    with audited_refusals(db, caller, _datasets([dataset_id])):
        _check_columns(file, datasets.profile(db, caller, dataset_id))
    work = Submission("evaluation", ["evaluate"], {dataset_id}, None, dataset_id, model_id=model_id)
    return _checked(work, request)


def _check_columns(model_file: bytes, profile: Profile) -> None:
    columns = Model.from_json(model_file, max_bytes=None).file.columns
    Placement.of([column.name for column in profile.columns], columns, ()).require_all()


def _checked(work: Submission, request: Record) -> CheckedRequest:
    asked = [work.kind, str(work.parent_id or work.model_id), request.model_dump(mode="json")]
    return CheckedRequest(
        work, hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
    )


def _datasets(ids: Iterable[UUID]) -> list[tuple[str, UUID]]:
    return [("dataset", id) for id in ids]


def _holdout(spec: Spec) -> list[UUID]:
    id = spec.holdout.dataset_id if spec.holdout else None
    return [datasets.parse_id(id)] if id else []


def _check_workload(db: Database, masks: int) -> None:
    if masks > db.settings.max_evaluations:
        raise LimitError(
            "too_much_work",
            f"All runs together would evaluate about {masks:,} subsets, and the limit is "
            f"{db.settings.max_evaluations:,}. Lower population, iterations, repeats or runs.",
        )
