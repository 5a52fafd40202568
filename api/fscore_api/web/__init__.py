"""The web page: static files that need no key, and call the same API as any other client."""

from importlib.resources import files

from fastapi import APIRouter, HTTPException, Request, Response

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    # A report opens as a blob, which inherits this policy, and its styles are inline.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}
_ASSETS = {file.name: file for file in (files(__name__) / "assets").iterdir()} | {
    "report.css": files("fscore.reports") / "templates" / "report.css"
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def get_page(request: Request) -> Response:
    """Its links are relative unless the prefix is known: a proxy may serve it without its slash."""
    root = request.scope["root_path"] or "."
    page = (files(__name__) / "index.html").read_text("utf-8").replace('="./', f'="{root}/')
    return Response(page, 200, _HEADERS, "text/html")


@router.get("/assets/{name}")
def get_asset(name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404)
    return Response(_ASSETS[name].read_bytes(), 200, _HEADERS, _MEDIA_TYPES[name.split(".")[-1]])
