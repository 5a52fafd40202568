"""Services for tests. Each is started once, and each test gets a project of its own."""

import os

import pytest

from fscore_migrations.revisions import upgrade
from fscore_store.settings import Settings
from fscore_store.sql.database import Database
from tests.service.calls import Calls
from tests.service.stack import missing_programs, program, running

on_cluster = pytest.mark.parametrize("service", ["cluster"], indirect=True)
on_embedded = pytest.mark.parametrize("service", ["embedded"], indirect=True)
"""For what is particular to one stack, or never reaches the database or the workers."""


def need_programs(*names):
    if missing := [name for name in names if not program(name)]:
        reason = f"this test needs {', '.join(missing)}"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def need_servers():
    need_programs(*missing_programs())


@pytest.fixture(scope="session")
def embedded():
    with running("embedded") as stack:
        yield stack


@pytest.fixture(scope="session")
def cluster():
    need_servers()
    with running("cluster") as stack:
        yield stack


@pytest.fixture(params=["embedded", "cluster"])
def service(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def api(service):
    """A caller in a new project. Whatever it leaves running is erased."""
    with Calls(service.url, service.new_key()[1]) as calls:
        yield calls
        for dataset in calls.json("/datasets")["items"]:
            calls.delete(f"/datasets/{dataset['id']}")


@pytest.fixture(params=["sqlite", "postgres"])
def empty(request, tmp_path):
    """Makes databases with no tables."""
    made = []

    def make():
        url = None
        if request.param == "postgres":
            url = request.getfixturevalue("cluster").postgres.new_database()
        made.append(Database(Settings(data_dir=tmp_path / str(len(made)), database_url=url)))
        return made[-1]

    yield make
    for db in made:
        db.engine.dispose()


@pytest.fixture
def db(empty):
    db = empty()
    upgrade(db)
    return db
