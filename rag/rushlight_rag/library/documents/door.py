"""What a person does with a store's files: looks through them, adds and replaces, removes and brings back."""

import hashlib
from dataclasses import dataclass
from io import BufferedIOBase
from typing import BinaryIO, Literal, cast

from rushlight_rag.errors import RagError
from rushlight_rag.library.documents.browsing import Browsed, View, browse
from rushlight_rag.library.parts import Parts
from rushlight_rag.library.records.entries import Options
from rushlight_rag.library.roots.credentials import HEAD_BYTES, are_credentials
from rushlight_rag.library.store import Store, check_can_index, queue_files

_UNCLAIMED_SECONDS = 3600  # An upload whose store never took it, because of a kill, ends by itself.
_SECRET = "It seems to hold a private key or credentials. To index it anyway, add it by itself."


@dataclass(frozen=True)
class Placed:
    file_id: str
    outcome: Literal["added", "replaced", "unchanged", "beside"]
    """`beside` a file of the same path in a followed folder, which only that folder can change."""


class Documents:
    def __init__(self, parts: Parts, store: Store) -> None:
        self._parts = parts
        self._records = parts.records
        self._store = store

    def browse(self, view: View) -> Browsed:
        return browse(self._records.documents.of_store(self._store.id), view)

    def put(self, path: str, content: BinaryIO, modified_at: int | None, *, named: bool) -> Placed:
        """An upload of the same path is set aside. Only a file that was `named` may hold credentials."""
        parts, records, name = self._parts, self._records, path.rpartition("/")[2]
        store = records.stores.writable(self._store.id)
        if not named and are_credentials(name, content.read(HEAD_BYTES)):
            raise RagError("unsupported_content", _SECRET, details={"left_out": True})
        check_can_index(parts, store.embedder, [Options()])
        content.seek(0)
        sha256 = hashlib.file_digest(cast(BufferedIOBase, content), "sha256").hexdigest()
        namesakes = records.documents.at(store.id, path)
        if len(namesakes) == 1 and namesakes[0].sha256 == sha256 and namesakes[0].state != "failed":
            return Placed(namesakes[0].id, "unchanged")
        content.seek(0)
        file = parts.uploads.receive(name, "assistants", content, _UNCLAIMED_SECONDS)
        with records.transaction():
            namesakes = records.documents.at(store.id, path)
            older = [each.id for each in namesakes if each.origin == "upload"]
            for file_id in older:
                parts.removal.set_aside(store.id, file_id)
            records.documents.adopt(store.id, file.id, path, sha256, modified_at)
            queue_files(parts, store.id, {file.id: Options()})
        if older:
            parts.removal.erase()
        return Placed(file.id, "beside" if len(older) < len(namesakes) else "replaced" if older else "added")

    def remove(self, file_id: str) -> None:
        """Its text leaves the index and all that quoted it, but it can be brought back for a while."""
        self._parts.reserve.give_up_if_full()
        self._parts.removal.set_aside(self._store.id, file_id)
        self._parts.removal.erase()

    def restore(self, file_id: str) -> None:
        """An upload that has taken its place is set aside in turn."""
        records, store_id = self._records, self._store.id
        if (options := records.documents.former_options(store_id, file_id)) is None:
            raise RagError("not_found", f"The file {file_id!r} was not removed from this store, or is gone.")
        check_can_index(self._parts, records.stores.writable(store_id).embedder, [options])
        with records.transaction():
            queue_files(self._parts, store_id, {file_id: options})
            file = records.files.get(file_id)
            if file.original is None and file.note_key is None:
                for other in records.documents.at(store_id, self._store.file(file_id).path or file.name):
                    if other.origin == "upload" and other.id != file_id:
                        self._parts.removal.set_aside(store_id, other.id)
        self._parts.removal.erase()
