"""An app's own texts in a store, each under the app's own id."""

from typing import Annotated

from fastapi import APIRouter, Path, Response
from fastapi.responses import JSONResponse

from rushlight.api.http.body import json_router
from rushlight.api.openai.stores.objects import POLL_HEADERS, entry_object
from rushlight.api.openai.stores.requests import Note
from rushlight_rag.library import Library

_NoteId = Annotated[str, Path(min_length=1, max_length=1024)]


def notes_router(library: Library) -> APIRouter:
    router = json_router()

    @router.put("/notes/{note_id:path}")
    def put_note(store: str, note_id: _NoteId, body: Note) -> Response:
        """Replaces the last version, text and attributes together."""
        return JSONResponse(entry_object(library.store(store).put_note(note_id, body.text, body.attributes)))

    @router.get("/notes/{note_id:path}")
    def get_note(store: str, note_id: _NoteId) -> Response:
        found = library.store(store)
        entry = found.note(note_id)
        return JSONResponse(
            entry_object(entry) | {"text": found.text_of(entry.file_id)}, headers=POLL_HEADERS
        )

    @router.delete("/notes/{note_id:path}")
    def delete_note(store: str, note_id: _NoteId) -> Response:
        """Safe to repeat: `deleted` is false if there was no such note."""
        deleted = library.store(store).delete_note(note_id)
        return JSONResponse({"note_id": note_id, "object": "vector_store.note.deleted", "deleted": deleted})

    return router
