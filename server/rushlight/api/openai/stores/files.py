"""A vector store's files and file batches."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse

from rushlight.api.http.body import json_router
from rushlight.api.openai.stores.objects import POLL_HEADERS, batch_object, entry_object, list_object
from rushlight.api.openai.stores.requests import NewBatch, NewStoreFile, Paging, StoreFileUpdate
from rushlight.state.entries import Status
from rushlight.state.library import Library

_StatusFilter = Annotated[Status | None, Query(alias="filter")]


def vector_store_files_router(library: Library) -> APIRouter:
    router = json_router()
    router.include_router(_batches_router(library), prefix="/file_batches")

    @router.post("/files")
    def add_vector_store_file(store: str, body: NewStoreFile) -> Response:
        return JSONResponse(entry_object(library.add_file(store, body.file_id, body.options())))

    @router.get("/files")
    def list_vector_store_files(store: str, page: Paging, status: _StatusFilter = None) -> Response:
        entries = library.entries.page(library.stores.get(store).id, page, status)
        return JSONResponse(list_object(entries, entry_object))

    @router.get("/files/{file_id}")
    def get_vector_store_file(store: str, file_id: str) -> Response:
        entry = library.entries.get(library.stores.get(store).id, file_id)
        return JSONResponse(entry_object(entry), headers=POLL_HEADERS)

    @router.post("/files/{file_id}")
    def update_vector_store_file(store: str, file_id: str, body: StoreFileUpdate) -> Response:
        return JSONResponse(entry_object(library.set_attributes(store, file_id, body.attributes or {})))

    @router.delete("/files/{file_id}")
    def remove_vector_store_file(store: str, file_id: str) -> Response:
        """The upload itself stays in /v1/files."""
        library.removal.remove_from_store(store, file_id)
        return JSONResponse({"id": file_id, "object": "vector_store.file.deleted", "deleted": True})

    @router.get("/files/{file_id}/content")
    def get_vector_store_file_content(store: str, file_id: str) -> Response:
        """The text as the reader gives it."""
        library.entries.get(library.stores.get(store).id, file_id)
        data = [{"type": "text", "text": library.contents.text(file_id)}]
        page = {"data": data, "has_more": False, "next_page": None}
        return JSONResponse({"object": "vector_store.file_content.page", **page})

    return router


def _batches_router(library: Library) -> APIRouter:
    router = json_router()

    @router.post("")
    def create_file_batch(store: str, body: NewBatch) -> Response:
        return JSONResponse(batch_object(library.add_batch(store, body.options_by_file())))

    @router.get("/{batch_id}")
    def get_file_batch(store: str, batch_id: str) -> Response:
        batch = library.batches.get(library.stores.get(store).id, batch_id)
        return JSONResponse(batch_object(batch), headers=POLL_HEADERS)

    @router.post("/{batch_id}/cancel")
    def cancel_file_batch(store: str, batch_id: str) -> Response:
        return JSONResponse(batch_object(library.batches.cancel(library.stores.get(store).id, batch_id)))

    @router.get("/{batch_id}/files")
    def list_file_batch_files(
        store: str, batch_id: str, page: Paging, status: _StatusFilter = None
    ) -> Response:
        batch = library.batches.get(library.stores.get(store).id, batch_id)
        entries = library.entries.page(batch.store_id, page, status, batch.id)
        return JSONResponse(list_object(entries, entry_object))

    return router
