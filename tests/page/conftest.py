"""An analyst who is signed in to a new project, by default on the embedded service."""

import pytest

from tests.page.analyst import PATIENCE_MS, Analyst, browser  # noqa: F401


@pytest.fixture
def service(request):
    return request.getfixturevalue(getattr(request, "param", "embedded"))


@pytest.fixture
def visitor(browser, service):  # noqa: F811
    """Fails the test on a script error, a breach of the policy, or a stray or leaking request."""
    faults, urls = [], []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        context.on("request", lambda request: urls.append(request.url))
        page = context.new_page()
        page.goto(service.url)
        yield Analyst(page, service.url)
        assert all(each.evaluate("window.hacked") is None for each in context.pages)
    assert not faults
    assert all(url.removeprefix("blob:").startswith((service.url, "data:")) for url in urls)
    assert not any("fsk_" in url for url in urls)


@pytest.fixture
def analyst(api, visitor):
    visitor.sign_in(api.key)
    visitor.title.filter(has_text="Which few columns").wait_for()
    return visitor
