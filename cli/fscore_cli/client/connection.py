"""Requests to a service: the key, the retries and the errors."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from math import inf

import httpx
from pydantic import ValidationError

from fscore.errors import InputError
from fscore.schema import Record
from fscore_api.schemas import Problem
from fscore_cli.client.responses import read_known_fields

LOOPBACK = ("127.0.0.1", "localhost", "::1")
FIRST_CONTACT_SECONDS = 2
"""An address that has never answered is more likely mistyped than restarting."""

MAX_PAUSE_SECONDS = 5
_PASSING = (None, 408, 429, 502, 503, 504)


class ServiceError(Exception):
    """The service refused a request or could not be reached."""

    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        super().__init__(code, detail, status)
        self.code = code
        self.detail = detail
        self.status = status
        """Of the HTTP response, if there was one."""

    def __str__(self) -> str:
        return self.detail


class WorkError(ServiceError):
    """The work failed or was cancelled."""


class Connection:
    """Every request that the client makes is safe to repeat, so all are retried."""

    def __init__(self, url: httpx.URL, key: str, retry_seconds: float) -> None:
        if not (key.isascii() and key.isprintable()) or key != key.strip():
            raise ServiceError("bad_key", "The API key holds characters that no key has.")
        self.retry_seconds = retry_seconds
        self._answered = False
        self.http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(660, connect=10),  # the service may read a table for 600 s
            trust_env=url.host not in LOOPBACK,  # no proxy for this machine
        )

    def send(self, request: Callable[[httpx.Client], httpx.Response]) -> httpx.Response:
        """The successful response, or a `ServiceError`."""
        first_failure, backoff = None, 0.1
        while True:
            pause = backoff
            try:
                response = request(self.http)
                self._answered = True
                if response.is_success:
                    return response
                error, pause = _refusal(response), max(pause, _retry_after(response.headers))
            except httpx.TransportError as cause:
                error = ServiceError("unreachable", f"No answer from {self.http.base_url}: {cause}")
            first_failure = first_failure or time.monotonic()
            allowed = min(self.retry_seconds, inf if self._answered else FIRST_CONTACT_SECONDS)
            if error.status not in _PASSING or time.monotonic() + pause > first_failure + allowed:
                raise error
            time.sleep(pause)
            backoff = min(2 * backoff, MAX_PAUSE_SECONDS)


def service_url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and not (url.userinfo or url.query):
            return url
    raise InputError(
        "bad_url", "Give the server as a URL such as http://127.0.0.1:8000, with no key in it."
    )


def _retry_after(headers: httpx.Headers) -> float:
    """The seconds that the service asks for, or 0. A date counts by the service's own clock."""
    asked = headers.get("Retry-After", "")
    if asked.isdecimal():
        return float(asked)
    with suppress(ValueError, OverflowError):
        now = _moment(headers["Date"]) if "Date" in headers else datetime.now(UTC)
        return (_moment(asked) - now).total_seconds()
    return 0


def _moment(text: str) -> datetime:
    moment = parsedate_to_datetime(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _refusal(response: httpx.Response) -> ServiceError:
    try:
        problem = read_known_fields(Problem, response.read())
    except ValidationError:
        detail = f"{response.url} answered {response.status_code} {response.reason_phrase}."
        return ServiceError("unexpected_response", detail, response.status_code)
    return ServiceError(problem.code, problem.detail, response.status_code)


def parse[M: Record](model: type[M], document: bytes | str) -> M:
    try:
        return read_known_fields(model, document)
    except ValidationError as error:
        detail = f"The answer is not a {model.__name__}. Is this an fscore service of this version?"
        raise ServiceError("unexpected_response", detail) from error
