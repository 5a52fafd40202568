"""A fresh project on the embedded service, and a table on disk."""

import httpx
import pytest

from fscore_cli.client import Client
from tests.patients import patients


@pytest.fixture
def key(embedded):
    return embedded.new_key()[1]


@pytest.fixture
def http(embedded, key):
    """Plain requests in the project. Whatever the test leaves running is erased."""
    headers = {"Authorization": f"Bearer {key}"}
    with httpx.Client(base_url=embedded.url, headers=headers, timeout=60, trust_env=False) as http:
        yield http
        for dataset in http.get("/datasets").json()["items"]:
            http.delete(f"/datasets/{dataset['id']}")


@pytest.fixture
def client(embedded, key, http):
    with Client(embedded.url, key) as client:
        yield client


@pytest.fixture
def table(tmp_path):
    patients(120).to_csv(path := tmp_path / "patients.csv", index=False)
    return path
