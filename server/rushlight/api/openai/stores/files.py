"""A vector store's files and file batches."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse

from rushlight.api.http.body import json_router
from rushlight.api.openai.stores.objects import POLL_HEADERS, batch_object, entry_object, list_object
from rushlight.api.openai.stores.requests import NewBatch, NewStoreFile, Paging, StoreFileUpdate
from rushlight_rag.library import Library, Status

_StatusFilter = Annotated[Status | None, Query(alias="filter")]


def vector_store_files_router(library: Library) -> APIRouter:
    router = json_router()
    router.include_router(_batches_router(library), prefix="/file_batches")

    @router.post("/files")
    def add_vector_store_file(store: str, body: NewStoreFile) -> Response:
        return JSONResponse(entry_object(library.store(store).add_file(body.file_id, body.options())))

    @router.get("/files")
    def list_vector_store_files(store: str, page: Paging, status: _StatusFilter = None) -> Response:
        return JSONResponse(list_object(library.store(store).files(page, status), entry_object))

    @router.get("/files/{file_id}")
    def get_vector_store_file(store: str, file_id: str) -> Response:
        return JSONResponse(entry_object(library.store(store).file(file_id)), headers=POLL_HEADERS)

    @router.post("/files/{file_id}")
    def update_vector_store_file(store: str, file_id: str, body: StoreFileUpdate) -> Response:
        return JSONResponse(entry_object(library.store(store).set_attributes(file_id, body.attributes or {})))

    @router.delete("/files/{file_id}")
    def remove_vector_store_file(store: str, file_id: str) -> Response:
        """The upload itself stays in /v1/files."""
        library.store(store).remove_file(file_id)
        return JSONResponse({"id": file_id, "object": "vector_store.file.deleted", "deleted": True})

    @router.get("/files/{file_id}/content")
    def get_vector_store_file_content(store: str, file_id: str) -> Response:
        """The text as the reader gives it."""
        data = [{"type": "text", "text": library.store(store).text_of(file_id)}]
        page = {"data": data, "has_more": False, "next_page": None}
        return JSONResponse({"object": "vector_store.file_content.page", **page})

    return router


def _batches_router(library: Library) -> APIRouter:
    router = json_router()

    @router.post("")
    def create_file_batch(store: str, body: NewBatch) -> Response:
        return JSONResponse(batch_object(library.store(store).add_batch(body.options_by_file())))

    @router.get("/{batch_id}")
    def get_file_batch(store: str, batch_id: str) -> Response:
        return JSONResponse(batch_object(library.store(store).batch(batch_id)), headers=POLL_HEADERS)

    @router.post("/{batch_id}/cancel")
    def cancel_file_batch(store: str, batch_id: str) -> Response:
        return JSONResponse(batch_object(library.store(store).cancel_batch(batch_id)))

    @router.get("/{batch_id}/files")
    def list_file_batch_files(
        store: str, batch_id: str, page: Paging, status: _StatusFilter = None
    ) -> Response:
        return JSONResponse(list_object(library.store(store).files(page, status, batch_id), entry_object))

    return router
