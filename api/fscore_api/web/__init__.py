"""The web page: static files that need no key, and call the same API as any other client."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from fscore_api.web.vocabulary import vocabulary

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    # A report opens as a blob, which inherits this policy, and its styles are inline.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "Referrer-Policy": "no-referrer",
}
_FOLDER = Path(__file__).parent
_ASSETS = {
    file.relative_to(_FOLDER / "assets").as_posix(): file
    for file in (_FOLDER / "assets").rglob("*")
    if file.suffix in _MEDIA_TYPES
}

router = APIRouter(include_in_schema=False)
router.get("/assets/vocabulary.json")(vocabulary)


@router.get("/")
def get_page(request: Request) -> Response:
    """Its links are relative unless the prefix is known: a proxy may serve it without its slash."""
    root = request.scope["root_path"] or "."
    page = (_FOLDER / "index.html").read_text("utf-8").replace('="./', f'="{root}/')
    return Response(page, 200, _HEADERS, "text/html")


@router.get("/assets/{name:path}")
def get_asset(name: str) -> Response:
    if (file := _ASSETS.get(name)) is None:
        raise HTTPException(404)
    return Response(file.read_bytes(), 200, _HEADERS, _MEDIA_TYPES[file.suffix])
