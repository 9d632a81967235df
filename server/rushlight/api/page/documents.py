"""/v1/vector_stores/{store}/documents: a store's files by path, and the place of a quote in one."""

import asyncio
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import AfterValidator, Field

from rushlight.api.common.fields import invalid
from rushlight.api.http.body import Strict, json_router
from rushlight.api.openai.files.upload import UPLOAD_OPENAPI, read_upload, too_large
from rushlight.errors import RushlightError
from rushlight.settings import Settings
from rushlight_rag.library import Library, ListedFile, ListedFolder, Order, State, View, excerpt, screen

_DEEPEST = 100
_YEAR_2200 = 7_258_118_400
_PICTURE_HEADERS = {
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}

_Text = Annotated[str, Query(max_length=1024)]
_Pieces = Annotated[list[Annotated[str, Field(min_length=1, max_length=20_000)]], Field(max_length=200)]
_Reach = Annotated[int, Field(ge=0, le=1000)]


def _shallow(path: str) -> str:
    if path.count("/") > _DEEPEST:
        raise ValueError(f"a path may be {_DEEPEST} folders deep")
    return path


class Offered(Strict):
    path: Annotated[str, Field(min_length=1, max_length=4096), AfterValidator(_shallow)]
    bytes: int = 0


class Offer(Strict):
    """A folder's path ends in a slash. `ignore_files` has each .rushlightignore's text, by its folder."""

    entries: list[Offered] = Field(max_length=5000)
    ignore_files: dict[str, Annotated[str, Field(max_length=100_000)]] = Field({}, max_length=1000)
    named: bool = False


class Quoted(Strict):
    quotes: _Pieces
    near: _Pieces = []
    page: int | None = None
    before: _Reach = 1
    after: _Reach = 1


def documents_router(library: Library, settings: Settings) -> APIRouter:
    router = json_router()
    router.include_router(_store_router(library, settings), prefix="/vector_stores/{store}/documents")

    @router.post("/files/screen")
    def screen_files(body: Offer) -> Response:
        """Which of these a followed folder would leave out, and which are too large to send."""
        why_left_out, limit = screen(body.ignore_files), settings.limits.upload_bytes
        left_out = {e.path: why for e in body.entries if not body.named and (why := why_left_out(e.path))}
        large = [entry.path for entry in body.entries if entry.bytes > limit and entry.path not in left_out]
        return JSONResponse({"left_out": left_out, "refused": dict.fromkeys(large, too_large(limit).message)})

    @router.get("/files/{file_id}/pages/{number}")
    def draw_page(file_id: str, number: Annotated[int, Path(ge=1, le=10**6)]) -> Response:
        """A page of a PDF or a scan, as a JPEG."""
        page = library.draw_page(file_id, number)
        headers = _PICTURE_HEADERS | {"x-page-count": str(page.page_count)}
        return Response(page.jpeg, media_type="image/jpeg", headers=headers)

    return router


def _store_router(library: Library, settings: Settings) -> APIRouter:
    router = json_router()

    @router.get("")
    def list_documents(
        store: str,
        folder: _Text = "",
        query: _Text = "",
        state: State | None = None,
        order: Order = "name",
        descending: bool = False,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    ) -> Response:
        found = library.documents(store).browse(View(folder, query, state, order, descending, offset, limit))
        data = [_described(item) for item in found.items]
        return JSONResponse({"object": "list", "data": data, "total": found.total, "counts": found.counts})

    @router.post("", openapi_extra=UPLOAD_OPENAPI)
    async def put_document(
        store: str,
        request: Request,
        path: Annotated[str, Query(max_length=1024)],
        modified_at: Annotated[int | None, Query(ge=0, le=_YEAR_2200)] = None,
        named: bool = True,
    ) -> Response:
        if "" in path.split("/") or "\0" in path:
            raise invalid("path", "write it as folder/name.pdf")
        documents = await asyncio.to_thread(library.documents, store)
        async with read_upload(request, settings.limits.upload_bytes) as upload:
            if upload.expires_seconds:
                raise invalid("expires_after", "a document lasts until it is removed")
            placed = await asyncio.to_thread(documents.put, path, upload.content, modified_at, named=named)
        return JSONResponse({"id": placed.file_id, "outcome": placed.outcome})

    @router.delete("/{file_id}")
    def remove_document(store: str, file_id: str) -> Response:
        library.documents(store).remove(file_id)
        return JSONResponse({"id": file_id, "removed": True})

    @router.post("/{file_id}/restore")
    def restore_document(store: str, file_id: str) -> Response:
        library.documents(store).restore(file_id)
        return JSONResponse({"id": file_id, "removed": False})

    @router.post("/{file_id}/excerpt")
    def find_quote(store: str, file_id: str, body: Quoted) -> Response:
        passages = library.shelf([store]).passages(file_id)
        if (found := excerpt(passages, body.quotes, body.near, body.page, body.before, body.after)) is None:
            raise RushlightError("not_found", "The store no longer has this passage of the file.")
        return JSONResponse(asdict(found))

    return router


def _described(item: ListedFolder | ListedFile) -> dict[str, Any]:
    if isinstance(item, ListedFolder):
        return {"object": "folder", **asdict(item)}
    fields = {name: value for name, value in item._asdict().items() if name != "sha256"}
    gaps = [{"part": gap.part, "page": gap.page, "reason": gap.reason} for gap in item.gaps]
    return {"object": "file", **fields, "gaps": gaps}
