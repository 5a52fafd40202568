"""Schemathesis over every operation: no 5xx, and no response outside the schema."""

import re

import hypothesis
import schemathesis
from hypothesis import strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.service.calls import one_of_each
from tests.service.fixtures import on_embedded

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@on_embedded
def test_operations_have_plain_ids_and_typed_errors(api):
    document = api.json("/openapi.json")
    operations = [each for methods in document["paths"].values() for each in methods.values()]
    ids = [operation["operationId"] for operation in operations]
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[a-z]+(_[a-z]+){1,2}", id) for id in ids)
    for operation in operations:
        assert operation["description"]
        for status, response in operation["responses"].items():
            assert int(status) < 400 or list(response["content"]) == ["application/problem+json"]
    referred = set(re.findall(r"#/components/schemas/([\w-]+)", str(document)))
    assert referred <= set(document["components"]["schemas"])


def test_generated_requests(service, api):
    schema = schemathesis.openapi.from_dict(api.json("/openapi.json"))
    ids = one_of_each(api)
    operations = [each.ok() for each in schema.get_all_operations()]
    # Deletions come last, and the dataset's last of all, so that the ids stay real until then.
    operations.sort(key=lambda each: (each.method == "delete", each.path.startswith("/datasets")))
    for operation in operations:
        exercise(operation, service, api, ids)
    assert api.get(f"/datasets/{ids['datasets']}").status_code == 404


def exercise(operation, service, api, ids):
    slow = operation.path.endswith("/report")

    @hypothesis.seed(service.mode)  # so that each stack gets other requests
    @hypothesis.settings(
        max_examples=25 if operation.body else 2 if slow else 6,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(
        strategies.one_of([operation.as_strategy(mode) for mode in schemathesis.GenerationMode]),
        strategies.booleans(),
    )
    def send(case, as_generated):
        if not as_generated:
            aim_at_real_things(case, ids)
        headers = {"Authorization": f"Bearer {api.key}"}
        response = case.call_and_validate(service.url, headers=headers, checks=CHECKS, timeout=120)
        if response.status_code == 202:
            api.post(f"{response.headers['location'][0]}/cancel")

    send()


def aim_at_real_things(case, ids):
    """Random ids and names are refused at the door, which would leave the routes untested."""
    if "{id}" in case.path:
        case.path_parameters = {"id": ids[case.path.split("/")[1]]}
    if isinstance(case.body, dict):
        entries = case.body.get("datasets")
        for entry in entries if isinstance(entries, list) else [case.body]:
            if isinstance(entry, dict):
                real = {"dataset_id": ids["datasets"], "job_id": ids["jobs"], "target": "died"}
                entry.update({name: real[name] for name in real.keys() & entry.keys()})
