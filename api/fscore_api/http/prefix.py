"""Serve under a proxy's path prefix, whether or not the proxy strips it."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fscore_api.settings import PREFIX


class Prefixed:
    """ASGI middleware. Routes give `Location` from the service's root, and this adds the prefix."""

    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self._app, self._root_path = app, root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        root = scope["root_path"] = self._root_path or _forwarded(scope)
        if not f"{scope['path']}/".startswith(f"{root}/"):
            scope["path"] = root + scope["path"]
            scope["raw_path"] = root.encode() + scope["raw_path"]

        async def relocate(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if location := headers.get("Location"):
                    headers["Location"] = _outer(location, root)
            await send(message)

        await self._app(scope, receive, relocate)


def _forwarded(scope: Scope) -> str:
    """Anyone may send this header: it changes only the links in their own answer."""
    given = Headers(scope=scope).get("X-Forwarded-Prefix", "").rstrip("/")
    return given if PREFIX.fullmatch(given) else ""


def _outer(location: str, root: str) -> str:
    """The router's redirects have the prefix, but name the host and scheme behind the proxy."""
    url = urlsplit(location)
    return url._replace(scheme="", netloc="").geturl() if url.netloc else root + location
