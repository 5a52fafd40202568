"""Check a request against the stored profiles, and describe the work that it asks for."""

from collections import Counter
from uuid import UUID

from fscore.errors import LimitError
from fscore.result import Result
from fscore.selection import question
from fscore.spec import Spec
from fscore.studies import spec as studies
from fscore.tables.profile import Profile
from fscore_api.models import JobRequest
from fscore_store import datasets, jobs
from fscore_store.audit import Caller
from fscore_store.database import Database
from fscore_store.jobs import Work


def job(db: Database, caller: Caller, request: JobRequest) -> Work:
    spec = Spec.model_construct(**{name: getattr(request, name) for name in Spec.model_fields})
    inputs = [request.dataset_id, *_holdout(spec)]
    profiles = [_profile(db, caller, id) for id in inputs]
    spec = question.check(spec, *profiles)
    _check_workload(db, question.workload(spec, profiles[0]))
    return Work("job", spec.labels, set(inputs), spec.model_dump_json(), request.dataset_id)


def study(db: Database, caller: Caller, spec: studies.StudySpec) -> Work:
    ids = {each.dataset_id: datasets.parse_id(each.dataset_id) for each in spec.datasets}
    profiles = {text: _profile(db, caller, id) for text, id in ids.items()}
    names = [
        each.name or datasets.get(db, caller, ids[each.dataset_id]).name for each in spec.datasets
    ]
    uses = Counter(names)
    named = [
        each.model_copy(update={"name": name}) if name and uses[name] == 1 else each
        for each, name in zip(spec.datasets, names, strict=True)
    ]
    spec = studies.check(spec.model_copy(update={"datasets": named}), profiles)
    _check_workload(db, studies.workload(spec, profiles))
    return Work("study", spec.labels, set(ids.values()), spec.model_dump_json())


def prediction(db: Database, caller: Caller, job_id: UUID, dataset_id: UUID) -> Work:
    result = Result.model_validate_json(jobs.document(db, caller, "job", job_id))
    question.check_prediction(result, _profile(db, caller, dataset_id))
    training = jobs.get(db, caller, "job", job_id).dataset_id
    inputs = {dataset_id, training, *_holdout(result.provenance.spec)}
    return Work("prediction", ["predict"], inputs, dataset_id=dataset_id, parent_id=job_id)


def _holdout(spec: Spec) -> list[UUID]:
    id = spec.holdout.dataset_id if spec.holdout else None
    return [datasets.parse_id(id)] if id else []


def _profile(db: Database, caller: Caller, id: UUID) -> Profile:
    return Profile.model_validate_json(datasets.content(db, caller, id, "profile"))


def _check_workload(db: Database, masks: int) -> None:
    if masks > db.settings.max_evaluations:
        raise LimitError(
            "too_much_work",
            f"All runs together would ask for about {masks:,} masks, and the limit is "
            f"{db.settings.max_evaluations:,}. Lower population, iterations, repeats or runs.",
        )
