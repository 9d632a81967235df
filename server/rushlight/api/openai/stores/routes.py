"""OpenAI's /v1/vector_stores."""

from dataclasses import replace
from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from rushlight.api.http.body import json_router
from rushlight.api.openai.stores.files import vector_store_files_router
from rushlight.api.openai.stores.objects import POLL_HEADERS, Json, list_object, store_object
from rushlight.api.openai.stores.requests import NewStore, Paging, StoreUpdate
from rushlight.api.openai.stores.search import vector_store_search_router
from rushlight.state.library import Library
from rushlight.state.stores import StoreRecord


def vector_stores_router(library: Library) -> APIRouter:
    """Wherever a path takes a store's id, it takes its name too."""
    router = json_router()
    router.include_router(vector_store_files_router(library), prefix="/vector_stores/{store}")
    router.include_router(vector_store_search_router(library), prefix="/vector_stores/{store}")

    def described(store: StoreRecord) -> Json:
        is_growing = library.is_being_listed(store.id)  # First: once it ends, the counts are whole.
        counts, usage_bytes = library.entries.counts("store", store.id), library.entries.usage_bytes(store.id)
        return store_object(store, counts, usage_bytes, is_growing=is_growing)

    @router.post("/vector_stores")
    def create_vector_store(body: NewStore | None = None) -> Response:
        new = body or NewStore()
        days = new.expires_after.days if new.expires_after else None
        create = partial(library.stores.create, new.name, new.description, new.metadata, days)
        return JSONResponse(described(library.create_store(create, new.options_by_file())))

    @router.get("/vector_stores")
    def list_vector_stores(page: Paging) -> Response:
        return JSONResponse(list_object(library.stores.page(page), described))

    @router.get("/vector_stores/{store}")
    def get_vector_store(store: str) -> Response:
        return JSONResponse(described(library.stores.get(store)), headers=POLL_HEADERS)

    @router.post("/vector_stores/{store}")
    def update_vector_store(store: str, body: StoreUpdate) -> Response:
        record = library.stores.writable(store)
        if "name" in body.model_fields_set:
            record = replace(record, name=body.name or "")
        if "metadata" in body.model_fields_set:
            record = replace(record, metadata=body.metadata or {})
        if "expires_after" in body.model_fields_set:
            record = replace(record, expires_days=body.expires_after.days if body.expires_after else None)
        return JSONResponse(described(library.stores.update(record)))

    @router.delete("/vector_stores/{store}")
    def delete_vector_store(store: str) -> Response:
        store_id = library.removal.delete_store(store)
        return JSONResponse({"id": store_id, "object": "vector_store.deleted", "deleted": True})

    return router
