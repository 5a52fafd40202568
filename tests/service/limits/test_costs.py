"""What a long or awkward request, and a list of long specs, may cost the API's own process."""

import random

import psutil

from fscore_api.schemas import Job, Page
from tests.service.calls import ENDLESS, Calls, expect, study_of
from tests.service.fixtures import on_embedded
from tests.service.stack import until


def test_long_specs_make_shorter_pages_and_none_is_missed(api):
    dataset, codes = api.upload(), [f"{number:0900}" for number in range(1300)]
    specs = [{"drop_rows": {"noise3": codes}} if long else {} for long in (1, 1, 0, 1, 1, 0, 1)]
    ids = [api.submit(dataset, ENDLESS | spec).removeprefix("/jobs/") for spec in specs]
    listed, query = [], {"limit": 200}
    while True:
        response = api.get("/jobs", params=query)
        assert len(response.content) < 3 * 2**20
        page = Page[Job].model_validate_json(response.content)
        assert page.model_dump(mode="json") == response.json()
        listed += page.items
        if page.next is None:
            break
        query["cursor"] = str(page.next)
    assert [str(job.id) for job in listed] == ids[::-1]
    assert [job.spec.drop_rows for job in listed] == [s.get("drop_rows", {}) for s in specs[::-1]]


def test_a_search_for_what_was_meant_runs_outside_the_api(embedded):
    rng = random.Random(0)

    def word():
        return "".join(rng.choices("ab", k=190))

    columns = [word() for _ in range(30)]
    rows = [f"{n % 2}," + ",".join([str(n % 7)] * 30) for n in range(40)]
    process = psutil.Process(embedded.api.popen.pid)

    def refuse(body):
        """A helper must do more of the work than the API. It is counted once it has ended."""
        [forker] = [each for each in process.children() if "forkserver" in str(each.cmdline())]
        own, helpers = sum(process.cpu_times()[:2]), sum(forker.cpu_times()[2:4])
        expect(api.post("/jobs", json=body), 422)
        own = sum(process.cpu_times()[:2]) - own
        until(lambda: sum(forker.cpu_times()[2:4]) - helpers > own, 20)

    with Calls(embedded.url, embedded.new_key()[1]) as api:
        dataset = api.upload("\n".join(["died," + ",".join(columns), *rows]).encode())
        job = {"dataset_id": dataset, "target": "died"}
        for change in (
            {"target": word()},
            {"exclude": [word()]},
            {"costs": {word(): 1}},
            {"compare": word()},
            {"holdout": {"column": word(), "values": 1}},
            {"drop_rows": {word(): 1}},
        ):
            refuse(job | change)


@on_embedded
def test_a_flood_of_faulty_values_is_one_fault(api):
    job = {"dataset_id": api.upload(), "target": "died"}
    flood = {"drop_rows": {"k" * 900: [None] * 150_000}}
    for path, body in [
        ("/jobs", job | flood),
        ("/studies", study_of() | {"datasets": [job | flood]}),
    ]:
        errors = expect(api.post(path, json=body), 422, "invalid_request")["errors"]
        assert len(errors) <= 4
    nested = job | {"exclude": [[[[[]]]]] * 60_000}
    expect(api.post("/jobs", json=nested), 413, "too_large")
    for form in ({"sheet": "a" * 10_000}, {f"field_{number}": "a" for number in range(100)}):
        expect(api.post("/datasets", files={"file": ("a.csv", b"a")}, data=form), 400)
