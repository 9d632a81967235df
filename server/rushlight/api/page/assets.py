"""GET / and /web/…: the static page, under a policy that lets it load nothing from elsewhere."""

from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response

# Our own table: on Windows `mimetypes` reads the registry, and a browser refuses a module sent as plain text.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",  # Another site could otherwise steer a click onto the consent button.
    "require-trusted-types-for 'script'",  # With the next line: no string can become markup.
    "trusted-types 'none'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


def page_router() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    assets = dict(_assets(files("rushlight") / "web", ""))

    @router.api_route("/web/{name:path}", methods=["GET", "HEAD"])
    async def asset(name: str) -> Response:
        if name not in assets:
            raise HTTPException(404)
        content, media_type = assets[name]
        return Response(content, media_type=media_type, headers=_HEADERS)

    @router.api_route("/", methods=["GET", "HEAD"])
    async def page() -> Response:
        return await asset("index.html")

    return router


def _assets(folder: Traversable, prefix: str) -> Iterator[tuple[str, tuple[bytes, str]]]:
    for file in folder.iterdir():
        if file.is_dir():
            yield from _assets(file, f"{prefix}{file.name}/")
        elif media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix):
            yield prefix + file.name, (file.read_bytes(), media_type)
