"""Find the key for a service. The embedded service's key goes to that service alone."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import fcntl  # Windows has none, and can still be a client.

import httpx

from fscore_cli.client.connection import ServiceError
from fscore_store.settings import Settings

_SAME_SOCKET = {
    "localhost": ["127.0.0.1", "0.0.0.0", "::1", "::"],
    "127.0.0.1": ["0.0.0.0"],
    "::1": ["::"],
}
"""Other addresses that a service may listen on to be reached by this name."""


@contextmanager
def announced(settings: Settings, listener: socket.socket) -> Iterator[None]:
    """Mark an address as this data folder's service, by a lock that ends with the process."""
    path = settings.private_file(_marker(*listener.getsockname()[:2]))
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def key_for(url: httpx.URL) -> str:
    """`FSCORE_API_KEY`, or the embedded service's key if that service is listening at `url`."""
    settings = Settings()
    hosts = [url.host, *_SAME_SOCKET.get(url.host, [])]
    markers = (settings.data_dir.expanduser() / _marker(host, url.port or 80) for host in hosts)
    if (settings.api_key or any(map(_held, markers))) and (key := settings.find_key()):
        return key
    raise ServiceError(
        "no_key",
        f"No `fscore serve` of yours is running at {url}. Start it, or set FSCORE_API_KEY.",
    )


def _marker(host: str, port: int) -> str:
    return f"serving-{host}-{port}"


def _held(marker: Path) -> bool:
    with suppress(OSError), marker.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
