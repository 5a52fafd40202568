"""Mark as `slow` every test that starts a server, a browser or another process."""

import inspect

import pytest

FIXTURES = {"embedded", "cluster", "service", "browser", "upgraded"}
NAMES = {"running", "subprocess", "Process", "HelperPool"}


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses among them
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if (
            FIXTURES.intersection(item.fixturenames)
            or parameters.get("empty") == "postgres"
            or NAMES & names_used(item.function, set())
        ):
            item.add_marker(pytest.mark.slow)


def names_used(function, found):
    """The global names in a function, and in the functions of its module that it calls."""
    function = inspect.unwrap(function)
    new = set(function.__code__.co_names) - found
    found |= new
    for called in map(function.__globals__.get, new):
        if inspect.isfunction(called) and called.__module__ == function.__module__:
            names_used(called, found)
    return found
