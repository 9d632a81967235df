"""One Qdrant client, for a server or a local folder, that all of its stores share."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from qdrant_client import QdrantClient
from qdrant_client.http.exceptions import UnexpectedResponse

from rushlight_rag.errors import RagError, StoreError


class QdrantConnection:
    """Give a `url`, with an `api_key` if it needs one, or a `path`, which one process can open at a time."""

    def __init__(
        self,
        *,
        url: str | None = None,
        api_key: str | None = None,
        path: Path | None = None,
        timeout_seconds: int = 30,
    ) -> None:
        if (url is None) == (path is None):
            raise ValueError("Give Qdrant either a url or a path.")
        self.is_local = path is not None
        # Local mode is plain Python objects, with no locking of its own.
        self._lock: AbstractContextManager[Any] = threading.Lock() if self.is_local else nullcontext()
        try:
            if path is not None:
                self._client = QdrantClient(path=str(path), force_disable_check_same_thread=True)
            else:
                # The client's default port would send https://host, and so port 443, to 6333.
                self._client = QdrantClient(
                    url=url, port=None, api_key=api_key, timeout=timeout_seconds, check_compatibility=False
                )
        except Exception as error:
            raise StoreError(f"Qdrant could not be opened: {error}") from error

    @contextmanager
    def client(self) -> Iterator[QdrantClient]:
        """Turns failures, for which the client has no common class, into `StoreError`."""
        try:
            with self._lock:
                yield self._client
        except RagError:
            raise
        except UnexpectedResponse as error:
            # The body may quote a payload, and so a user's text.
            raise StoreError(
                f"Qdrant answered {error.status_code} {error.reason_phrase}. Check its API key and its log."
            ) from error
        except Exception as error:
            raise StoreError(f"Qdrant failed ({error}). Check that it is running and reachable.") from error

    def zero_deleted_points(self, collection: str) -> None:
        """Local mode leaves deleted points in its SQLite file, and has no public option to stop that."""
        if self.is_local:
            with self.client() as client:
                local: Any = client._client
                local.collections[collection].storage.storage.execute("PRAGMA secure_delete = ON")

    def close(self) -> None:
        with self.client() as client:
            client.close()
