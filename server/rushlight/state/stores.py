"""The records of vector stores."""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from rushlight.errors import RushlightError
from rushlight.state.paging import Page, PageRequest, new_id, read_page
from rushlight_rag.sqlite import Database

Backend = Literal["sqlite", "qdrant", "attached"]

MOST_NAME_CHARACTERS = 256

_SELECT = "SELECT * FROM stores"
_DAY_SECONDS = 86_400
_ACTIVITY_RESOLUTION_SECONDS = 60


@dataclass(frozen=True)
class StoreRecord:
    id: str
    name: str
    description: str | None
    metadata: Mapping[str, str]
    backend: Backend
    embedder: str
    dimensions: int | None
    state: Literal["live", "expired", "deleted"]
    created_at: int
    last_active_at: int
    expires_days: int | None

    @property
    def expires_at(self) -> int | None:
        return self.expires_days and self.last_active_at + self.expires_days * _DAY_SECONDS


class Stores:
    def __init__(
        self, database: Database, backend: Backend, embedder: str, clock: Callable[[], float]
    ) -> None:
        self._database = database
        self._backend = backend
        self._embedder = embedder
        self._clock = clock

    def create(
        self,
        name: str,
        description: str | None = None,
        metadata: Mapping[str, str] | None = None,
        expires_days: int | None = None,
    ) -> StoreRecord:
        store_id, now = new_id("vs_"), int(self._clock())
        self._database.execute(
            "INSERT INTO stores VALUES (?, ?, ?, ?, ?, ?, NULL, 'live', ?, ?, ?)",
            *(store_id, name, description, json.dumps(metadata or {}), self._backend, self._embedder),
            *(now, now, expires_days),
        )
        return self.get(store_id)

    def get_or_create(self, reference: str) -> StoreRecord:
        with self._database.transaction():
            return self.writable(reference) if self.exists(reference) else self.create(reference)

    def exists(self, reference: str) -> bool:
        return bool(self._matching(reference))

    def set_attached(self, names: Collection[str]) -> None:
        """An attached store's id follows from its name, so that replicas agree on it."""
        with self._database.transaction():
            self._database.execute("DELETE FROM stores WHERE backend = 'attached'")
            for name in names:
                self._database.execute(
                    """INSERT INTO stores
                       VALUES (?1, ?2, NULL, '{}', 'attached', ?3, NULL, 'live', ?4, ?4, NULL)""",
                    *(f"vs_{hashlib.sha256(name.encode()).hexdigest()[:24]}", name, self._embedder),
                    int(self._clock()),
                )

    def get(self, reference: str) -> StoreRecord:
        """By id, or by a name that only one store has."""
        found = self._matching(reference)
        if len(found) > 1:
            ids = [store.id for store in found[:20]]
            message = f"{len(found)} vector stores are named {reference!r}. Use an id: {', '.join(ids)}."
            raise RushlightError("invalid_request", message, details={"vector_stores": ids})
        if not found:
            names = [store.name or store.id for store in self.page(PageRequest()).items]
            raise RushlightError(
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
            raise RushlightError("invalid_request", message)
        return store

    def writable(self, reference: str) -> StoreRecord:
        return require_own(self.live(reference))

    def page(self, request: PageRequest) -> Page[StoreRecord]:
        return read_page(self._database, f"{_SELECT} WHERE state != 'deleted'", (), "id", request, _record)

    def update(self, store: StoreRecord) -> StoreRecord:
        """Saves the fields that a user may change."""
        self._database.execute(
            "UPDATE stores SET name = ?, metadata = ?, expires_days = ?, last_active_at = ? WHERE id = ?",
            *(store.name, json.dumps(store.metadata), store.expires_days, int(self._clock()), store.id),
        )
        return self.get(store.id)

    def note_activity(self, store: StoreRecord) -> None:
        """Coarse, so that most searches write nothing."""
        if (now := int(self._clock())) - store.last_active_at >= _ACTIVITY_RESOLUTION_SECONDS:
            self._database.execute("UPDATE stores SET last_active_at = ? WHERE id = ?", now, store.id)

    def note_index(self, store_id: str, dimensions: int) -> None:
        self._database.execute("UPDATE stores SET dimensions = ? WHERE id = ?", dimensions, store_id)

    def set_state(self, store_id: str, state: Literal["expired", "deleted"]) -> None:
        self._database.execute("UPDATE stores SET state = ? WHERE id = ?", state, store_id)

    def forget(self, store_id: str) -> None:
        self._database.execute("DELETE FROM stores WHERE id = ?", store_id)

    def due_to_expire(self) -> list[StoreRecord]:
        condition = "state = 'live' AND last_active_at + expires_days * ? <= ?"
        return self._where(condition, _DAY_SECONDS, self._clock())

    def due_for_erasure(self) -> list[StoreRecord]:
        return self._where("state = 'deleted' OR id IN (SELECT store FROM entries WHERE unsettled)")

    def find(self, store_id: str) -> StoreRecord | None:
        """Whatever its state."""
        return next(iter(self._where("id = ?", store_id)), None)

    def _matching(self, reference: str) -> list[StoreRecord]:
        by_id = self._where("id = ? AND state != 'deleted'", reference)
        return by_id or self._where("name = ? AND name != '' AND state != 'deleted'", reference)

    def _where(self, condition: str, *values: object) -> list[StoreRecord]:
        return [_record(*row) for row in self._database.execute(f"{_SELECT} WHERE {condition}", *values)]


def require_own(store: StoreRecord) -> StoreRecord:
    if store.backend == "attached":
        raise RushlightError(
            "invalid_request",
            f"The vector store {store.name!r} is a Qdrant collection attached read-only. "
            "Change it where it was built, or take it out of the setting rag.attach.",
        )
    return store


def _record(store_id: str, name: str, description: str | None, metadata: str, *rest: Any) -> StoreRecord:
    return StoreRecord(store_id, name, description, json.loads(metadata), *rest)
