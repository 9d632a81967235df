"""One Qdrant client, for a server or a local folder, that all of its stores share."""

import errno
import logging
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from copy import copy
from importlib.metadata import version
from pathlib import Path
from typing import Any

from qdrant_client import QdrantClient
from qdrant_client.common.version_check import is_compatible
from qdrant_client.http.exceptions import UnexpectedResponse

from rushlight_rag.errors import IncompatibleStoreError, RagError, StoreError, disk_full
from rushlight_rag.index.qdrant.retry import Patience, Retries, current_patience

_log = logging.getLogger(__name__)

_READ_PATIENCE = Patience(answer_seconds=10, retry_seconds=2.5)
_WRITE_PATIENCE = Patience(answer_seconds=30, retry_seconds=8)
_UNINDEXED_FIELD = re.compile(rb'Index required but not found for \\"(.{1,300}?)\\"(?: of |\.|")')


class MissingCollectionError(IncompatibleStoreError):
    """Qdrant has no such collection."""


class QdrantConnection:
    """Give a `url`, with an `api_key` if it needs one, or a `path`, which one process can open at a time."""

    def __init__(
        self, *, url: str | None = None, api_key: str | None = None, path: Path | None = None
    ) -> None:
        if (url is None) == (path is None):
            raise ValueError("Give Qdrant either a url or a path.")
        self.is_local = path is not None
        self._path = path
        # Local mode is plain Python objects, with no locking of its own.
        self._lock: AbstractContextManager[Any] = threading.Lock() if self.is_local else nullcontext()
        self._writers: dict[str, threading.Lock] = {}
        self._version_checked = self.is_local
        try:
            if path is not None:
                self._client = QdrantClient(path=str(path), force_disable_check_same_thread=True)
            else:
                # The client's default port would send https://host, and so port 443, to 6333.
                self._client = QdrantClient(url=url, port=None, api_key=api_key, check_compatibility=False)
                self._client.http.client.add_middleware(Retries())
        except Exception as error:
            raise StoreError(f"Qdrant could not be opened: {error}") from error

    @contextmanager
    def client(self, *, writing: bool = False) -> Iterator[QdrantClient]:
        """Turns failures, for which the client has no common class, into `StoreError`."""
        token = current_patience.set(copy(_WRITE_PATIENCE if writing else _READ_PATIENCE))
        try:
            with self._lock:
                yield self._client
        except RagError:
            raise
        except UnexpectedResponse as error:
            raise _refusal(error) from error
        except Exception as error:
            if self._path and _is_full(error):
                raise disk_full(self._path) from error
            raise StoreError(f"Qdrant failed ({error}).") from error
        finally:
            current_patience.reset(token)

    def writer_lock(self, collection: str) -> threading.Lock:
        return self._writers.setdefault(collection, threading.Lock())

    def check_version(self) -> None:
        """Once the server has answered. The client's own check would race its start, from a thread."""
        if self._version_checked:
            return
        self._version_checked = True
        with suppress(StoreError), self.client() as client:  # A proxy may hide the route.
            if not is_compatible(ours := version("qdrant-client"), theirs := client.info().version):
                _log.warning("Qdrant %s is over one minor version from its client, %s.", theirs, ours)

    def zero_deleted_points(self, collection: str) -> None:
        """Local mode leaves deleted points in its SQLite file, and has no public option to stop that."""
        if self.is_local:
            with self.client() as client:
                local: Any = client._client
                local.collections[collection].storage.storage.execute("PRAGMA secure_delete = ON")

    def close(self) -> None:
        with self.client() as client:
            client.close()


def _refusal(error: UnexpectedResponse) -> StoreError:
    """The body is never repeated: it may quote a payload, and so a user's text."""
    if found := _UNINDEXED_FIELD.search(error.content):
        field = found[1].decode(errors="replace").replace('\\"', "")
        return StoreError(f"Qdrant's strict mode will not filter by '{field}'. Give that a payload index.")
    if error.status_code == 404 and re.search(rb"Collection .* (doesn't exist|not found)", error.content):
        return MissingCollectionError("The collection is no longer in Qdrant.")
    advice = "Check its API key." if error.status_code in (401, 403) else "Its log says why."
    return StoreError(f"Qdrant answered {error.status_code} {error.reason_phrase}. {advice}")


def _is_full(error: Exception) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        return error.sqlite_errorcode == sqlite3.SQLITE_FULL
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
