"""OpenAI's /v1/files."""

import asyncio
from functools import partial
from pathlib import PurePath
from typing import Annotated, BinaryIO, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from rushlight.api.openai.files.upload import UPLOAD_OPENAPI, read_upload
from rushlight.api.openai.stores.objects import file_object, list_object
from rushlight.settings import Settings
from rushlight_rag.library import FileRecord, Library, PageRequest

_PIECE_BYTES = 256 * 1024
_PDF = "application/pdf"
# What a browser may show when a citation is followed. All else is a download: HTML and SVG hold scripts.
_SHOWN_AS = {".pdf": _PDF, ".txt": "text/plain", ".md": "text/plain", ".csv": "text/plain"}


def files_router(library: Library, settings: Settings) -> APIRouter:
    router = APIRouter(prefix="/files")

    @router.post("", openapi_extra=UPLOAD_OPENAPI)
    async def upload_file(request: Request) -> Response:
        async with read_upload(request, settings.limits.upload_bytes) as upload:
            file = await asyncio.to_thread(
                library.upload, upload.name, upload.purpose, upload.content, upload.expires_seconds
            )
        return JSONResponse(file_object(file))

    @router.get("")
    def list_files(
        limit: Annotated[int, Query(ge=1, le=10_000)] = 10_000,
        order: Literal["asc", "desc"] = "desc",
        after: str | None = None,
        purpose: str | None = None,
    ) -> Response:
        page = library.files(PageRequest(limit, order, after), purpose)
        return JSONResponse(list_object(page, file_object))

    @router.get("/{file_id}")
    def get_file(file_id: str) -> Response:
        return JSONResponse(file_object(library.file(file_id)))

    @router.delete("/{file_id}")
    def delete_file(file_id: str) -> Response:
        """Takes the file out of every vector store, too."""
        library.delete_file(file_id)
        return JSONResponse({"id": file_id, "object": "file", "deleted": True})

    @router.get("/{file_id}/content")
    def get_file_content(file_id: str) -> Response:
        file = library.file(file_id)
        return _Download(file, library.open_file(file))

    return router


class _Download(StreamingResponse):
    """Sends a file that is already open, so that what was checked is what is sent."""

    def __init__(self, file: FileRecord, stream: BinaryIO) -> None:
        shown_as = _SHOWN_AS.get(PurePath(file.name).suffix.lower() if file.note_key is None else ".txt")
        disposition = "inline" if shown_as else "attachment"
        headers = {
            "content-disposition": f"{disposition}; filename*=UTF-8''{quote(file.name, safe='')}",
            "content-length": str(file.bytes),
            "x-content-type-options": "nosniff",
            "cross-origin-resource-policy": "same-origin",
            "cache-control": "no-store",
        }
        if shown_as != _PDF:  # A sandbox would block the browser's PDF viewer.
            headers["content-security-policy"] = "sandbox; default-src 'none'"
        pieces = iter(partial(stream.read, _PIECE_BYTES), b"")
        super().__init__(pieces, headers=headers, media_type=shown_as or "application/octet-stream")
        self._stream = stream

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._stream:
            await super().__call__(scope, receive, send)
