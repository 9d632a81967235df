"""The records of vector stores."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.errors import RagError
from rushlight_rag.library.records.paging import Page, PageRequest, new_id, read_page
from rushlight_rag.sqlite import Database

IndexKind = Literal["sqlite", "qdrant", "attached"]


_SELECT = "SELECT * FROM stores"
_DAY_SECONDS = 86_400
_ACTIVITY_RESOLUTION_SECONDS = 60


@dataclass(frozen=True)
class StoreDraft:
    name: str = ""
    description: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    expires_days: int | None = None
    embedder: str | None = None
    """None is the library's default."""


@dataclass(frozen=True)
class StoreRecord:
    id: str
    name: str
    description: str | None
    metadata: Mapping[str, str]
    index_kind: IndexKind
    embedder: str
    dimensions: int | None
    """None until the index exists."""
    state: Literal["live", "expired"]
    created_at: int
    last_active_at: int
    expires_days: int | None
    generation: int
    next_embedder: str | None
    next_dimensions: int | None
    rebuilt_at: int | None
    rebuilding: bool
    embedder_digest: str
    next_digest: str

    @property
    def spec(self) -> EmbedderSpec:
        return EmbedderSpec(self.embedder, self.dimensions or 0, self.embedder_digest)

    @property
    def next_spec(self) -> EmbedderSpec:
        return EmbedderSpec(self.next_embedder or "", self.next_dimensions or 0, self.next_digest)

    @property
    def expires_at(self) -> int | None:
        return self.expires_days and self.last_active_at + self.expires_days * _DAY_SECONDS

    @property
    def index_name(self) -> str:
        return f"{self.id}-{self.generation}" if self.generation else self.id

    @property
    def next_index_name(self) -> str:
        return f"{self.id}-{self.generation + 1}"


class Stores:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def create(self, draft: StoreDraft, kind: IndexKind, embedder: str, store_id: str = "") -> StoreRecord:
        store_id, now = store_id or new_id("vs_"), int(self._clock())
        self._database.execute(
            """INSERT INTO stores (id, name, description, metadata, index_kind, embedder, state, created_at,
               last_active_at, expires_days) VALUES (?, ?, ?, ?, ?, ?, 'live', ?, ?, ?)""",
            *(store_id, draft.name, draft.description, json.dumps(dict(draft.metadata)), kind, embedder),
            *(now, now, draft.expires_days),
        )
        return self.get(store_id)

    def set_attached(self, embedders: Mapping[str, str]) -> None:
        """By name. An attached store's id follows from its name, so that replicas agree on it."""
        with self._database.transaction():
            self._database.execute("DELETE FROM stores WHERE index_kind = 'attached'")
            for name, embedder in embedders.items():
                store_id = f"vs_{hashlib.sha256(name.encode()).hexdigest()[:24]}"
                self.create(StoreDraft(name), "attached", embedder, store_id)

    def matching(self, reference: str) -> list[StoreRecord]:
        """By id, or else by name. Among namesakes, the name means the store whose folders are served."""
        found = self._where("id = ?", reference) or self._where("name = ? AND name != ''", reference)
        if len(found) > 1:
            return (
                self._where("name = ? AND id IN (SELECT store FROM roots WHERE served)", reference) or found
            )
        return found

    def get(self, reference: str) -> StoreRecord:
        found = self.matching(reference)
        if len(found) > 1:
            ids = [store.id for store in found[:20]]
            message = f"{len(found)} vector stores are named {reference!r}. Use an id: {', '.join(ids)}."
            raise RagError("invalid_request", message, details={"vector_stores": ids})
        if not found:
            names = [store.name or store.id for store in self.page(PageRequest()).items]
            raise RagError(
                "not_found",
                f"There is no vector store {reference!r}. The stores here: {', '.join(names) or 'none'}. "
                "Make one with `rushlight ingest PATH --store NAME`, or POST /v1/vector_stores.",
                details={"vector_stores": names},
            )
        return found[0]

    def live(self, reference: str) -> StoreRecord:
        store = self.get(reference)
        if store.state == "expired":
            message = f"The vector store {reference!r} has expired. Delete it, and make a new one."
            raise RagError("invalid_request", message)
        return store

    def writable(self, reference: str) -> StoreRecord:
        return require_own(self.live(reference))

    def find(self, store_id: str) -> StoreRecord | None:
        return next(iter(self._where("id = ?", store_id)), None)

    def page(self, request: PageRequest) -> Page[StoreRecord]:
        return read_page(self._database, f"{_SELECT} WHERE 1", (), "id", request, _record)

    def indexed(self, kind: IndexKind) -> list[StoreRecord]:
        return self._where("index_kind = ? AND dimensions", kind)

    def embedders(self) -> set[str]:
        rows = self._database.execute(
            "SELECT DISTINCT embedder, next_embedder FROM stores WHERE state = 'live'"
        )
        return {name for row in rows for name in row if name}

    def moving(self) -> list[StoreRecord]:
        return self._where("next_embedder IS NOT NULL")

    def due_to_expire(self) -> list[StoreRecord]:
        condition = "state = 'live' AND last_active_at + expires_days * ? <= ?"
        return self._where(condition, _DAY_SECONDS, self._clock())

    def update(self, store: StoreRecord) -> StoreRecord:
        """Saves the fields that a user may change."""
        changes = "name = ?, metadata = ?, expires_days = ?, last_active_at = ?"
        metadata = json.dumps(dict(store.metadata))
        self._set(store.id, changes, store.name, metadata, store.expires_days, int(self._clock()))
        return self.get(store.id)

    def note_activity(self, store: StoreRecord) -> None:
        """Coarse, so that most searches write nothing."""
        if (now := int(self._clock())) - store.last_active_at >= _ACTIVITY_RESOLUTION_SECONDS:
            self._set(store.id, "last_active_at = ?", now)

    def note_embedder(self, store_id: str, name: str, dimensions: int | None, digest: str = "") -> None:
        self._set(store_id, "embedder = ?, dimensions = ?, embedder_digest = ?", name, dimensions, digest)

    def note_rebuilding(self, store_id: str) -> None:
        self._set(store_id, "rebuilding = 1, rebuilt_at = ?", int(self._clock()))

    def note_rebuilt(self) -> None:
        self._database.execute(
            """UPDATE stores SET rebuilding = 0 WHERE rebuilding AND NOT EXISTS (
                   SELECT 1 FROM entries WHERE lane = 'read' AND NOT absent AND store = stores.id)"""
        )

    def set_next_embedder(self, store_id: str, embedder: EmbedderSpec | None) -> None:
        target = (embedder.name, embedder.dimensions, embedder.digest) if embedder else (None, None, "")
        self._set(store_id, "next_embedder = ?, next_dimensions = ?, next_digest = ?", *target)

    def switch_generation(self, store_id: str) -> None:
        self._set(
            store_id,
            """generation = generation + 1, embedder = next_embedder, dimensions = next_dimensions,
               embedder_digest = next_digest, next_embedder = NULL, next_dimensions = NULL""",
        )

    def expire(self, store_id: str) -> None:
        self._set(store_id, "state = 'expired', dimensions = NULL, next_embedder = NULL")

    def forget(self, store_id: str) -> None:
        self._database.execute("DELETE FROM stores WHERE id = ?", store_id)

    def _set(self, store_id: str, changes: str, *values: object) -> None:
        self._database.execute(f"UPDATE stores SET {changes} WHERE id = ?", *values, store_id)

    def _where(self, condition: str, *values: object) -> list[StoreRecord]:
        return [_record(*row) for row in self._database.execute(f"{_SELECT} WHERE {condition}", *values)]


def require_own(store: StoreRecord) -> StoreRecord:
    if store.index_kind == "attached":
        raise RagError(
            "invalid_request",
            f"The vector store {store.name!r} is a Qdrant collection attached read-only. "
            "Change it where it was built, or take it out of the setting rag.attach.",
        )
    return store


def _record(store_id: str, name: str, description: str | None, metadata: str, *rest: Any) -> StoreRecord:
    return StoreRecord(store_id, name, description, json.loads(metadata), *rest)
