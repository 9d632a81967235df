"""OpenAI's /v1/vector_stores."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Path, Response
from fastapi.responses import JSONResponse

from rushlight.api.http.body import json_router
from rushlight.api.openai.stores.files import vector_store_files_router
from rushlight.api.openai.stores.notes import notes_router
from rushlight.api.openai.stores.objects import POLL_HEADERS, Json, list_object, store_object
from rushlight.api.openai.stores.requests import NewStore, Paging, StoreFields, StoreUpdate
from rushlight.api.openai.stores.search import vector_store_search_router
from rushlight_rag.library import Library, Store
from rushlight_rag.limits import MOST_STORE_NAME_CHARACTERS


def vector_stores_router(library: Library) -> APIRouter:
    """Wherever a path takes a store's id, it takes its name too."""
    router = json_router()
    for of_a_store in vector_store_files_router, vector_store_search_router, notes_router:
        router.include_router(of_a_store(library), prefix="/vector_stores/{store}")

    @router.post("/vector_stores")
    def create_vector_store(body: NewStore | None = None) -> Response:
        new = body or NewStore()
        return JSONResponse(_described(library.create_store(new.draft(new.name), new.options_by_file())))

    @router.get("/vector_stores")
    def list_vector_stores(page: Paging) -> Response:
        return JSONResponse(list_object(library.stores(page), _described))

    @router.get("/vector_stores/{store}")
    def get_vector_store(store: str) -> Response:
        return JSONResponse(_described(library.store(store)), headers=POLL_HEADERS)

    @router.put("/vector_stores/{store}")
    def get_or_create_vector_store(
        store: Annotated[str, Path(max_length=MOST_STORE_NAME_CHARACTERS)], body: StoreFields | None = None
    ) -> Response:
        """The store of this name. The body describes the one to make if there is none."""
        return JSONResponse(_described(library.store_named((body or StoreFields()).draft(store))))

    @router.post("/vector_stores/{store}")
    def update_vector_store(store: str, body: StoreUpdate) -> Response:
        found = library.store(store)
        if body.rushlight.embedder:
            found.move_to(body.rushlight.embedder)
        record = found.record
        if "name" in body.model_fields_set:
            record = replace(record, name=body.name or "")
        if "metadata" in body.model_fields_set:
            record = replace(record, metadata=body.metadata or {})
        if "expires_after" in body.model_fields_set:
            record = replace(record, expires_days=body.expires_after.days if body.expires_after else None)
        found.update(record)
        return JSONResponse(_described(found))

    @router.delete("/vector_stores/{store}")
    def delete_vector_store(store: str) -> Response:
        return JSONResponse(
            {"id": library.delete_store(store), "object": "vector_store.deleted", "deleted": True}
        )

    return router


def _described(store: Store) -> Json:
    return store_object(store.summary())
