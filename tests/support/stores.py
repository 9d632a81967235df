"""Opens each kind of store in a temporary folder, and fills one from plain strings."""

import os
import uuid
from contextlib import contextmanager, suppress
from unittest.mock import patch

import apsw
import pytest
import respx
from qdrant_client.local.persistence import CollectionPersistence

from rushlight_rag.chunk import Chunk
from rushlight_rag.index.fusion import embed_chunk
from rushlight_rag.index.protocol import StoredFile
from rushlight_rag.index.qdrant.connection import QdrantConnection
from rushlight_rag.index.qdrant.index import QdrantIndex
from rushlight_rag.index.sqlite.index import SqliteIndex
from tests.support.qdrant_edge import URL, EdgeServer

QDRANT_URL_VARIABLE = "TEST_QDRANT_URL"
QDRANT_KEY_VARIABLE = "TEST_QDRANT_API_KEY"


class SqliteBackend:
    def __init__(self, folder):
        self.folder = folder
        self._opened = []

    def open(self, spec, name="store"):
        self._opened.append(SqliteIndex(self.folder / f"{name}.sqlite", spec))
        return self._opened[-1]

    def restart(self):
        self.close()

    @contextmanager
    def stepping(self, before_write):
        """Calls `before_write` ahead of each change to the disk, by stores that are opened meanwhile."""
        with watched_disk(lambda name, end: before_write()):
            try:
                yield
            finally:
                while self._opened:
                    with suppress(apsw.IOError):  # Closing writes too.
                        self.close()

    def close(self):
        while self._opened:
            self._opened.pop().close()


class QdrantBackend:
    """On the server that the environment names, if it names one; otherwise in local mode."""

    def __init__(self, folder):
        self.folder = folder
        self._prefix = f"rushlight-test-{uuid.uuid4().hex}-"
        self.connection = self._connect()

    def collection(self, name="store"):
        return self._prefix + name

    def open(self, spec, name="store"):
        return QdrantIndex(self.connection, self.collection(name), spec)

    def restart(self):
        self.connection.close()
        self.connection = self._connect()

    @contextmanager
    def stepping(self, before_write):
        if not self.connection.is_local:
            pytest.skip("A server's steps are out of reach.")

        def watched(name):
            write = getattr(CollectionPersistence, name)
            return patch.object(CollectionPersistence, name, lambda *given: (before_write(), write(*given)))

        with watched("persist"), watched("delete"):
            yield

    def close(self):
        with self.connection.client() as client:
            for collection in client.get_collections().collections:
                if collection.name.startswith(self._prefix):
                    client.delete_collection(collection.name)
        self.connection.close()

    def _connect(self):
        if url := os.environ.get(QDRANT_URL_VARIABLE):
            return QdrantConnection(url=url, api_key=os.environ.get(QDRANT_KEY_VARIABLE))
        return QdrantConnection(path=self.folder)


class EdgeBackend(QdrantBackend):
    """The real client over HTTP, answered by Qdrant's own engine."""

    def __init__(self, folder):
        self.server = EdgeServer(folder / "engine")
        self._mock = respx.mock(assert_all_called=False)
        self._mock.route(url__startswith=URL).mock(side_effect=self.server)
        self._mock.start()
        super().__init__(folder / "ours")

    def restart(self):
        """Nothing of the server's is in our process."""

    def stepping(self, before_write):
        return patch.object(self.server, "before_write", before_write)

    def close(self):
        self.connection.close()
        self._mock.stop()
        self.server.close()

    def _connect(self):
        return QdrantConnection(url=URL)


@contextmanager
def watched_disk(before_write):
    """Calls `before_write` with a SQLite file's name and where the change would end. It may raise."""

    class File(apsw.VFSFile):
        def __init__(self, name, flags):
            super().__init__(usual, name, flags)
            self.name = name.filename() if isinstance(name, apsw.URIFilename) else name

        def xWrite(self, data, offset):  # noqa: N802
            before_write(self.name, offset + len(data))
            super().xWrite(data, offset)

        def xTruncate(self, size):  # noqa: N802
            before_write(self.name, size)
            super().xTruncate(size)

    class Disk(apsw.VFS):
        def xOpen(self, name, flags):  # noqa: N802
            return File(name, flags)

    usual = apsw.vfs_names()[0]
    disk = Disk("watched", usual, makedefault=True)
    try:
        yield
    finally:
        disk.unregister()
        apsw.set_default_vfs(usual)


def bytes_kept(backend):
    """Our files. A server frees its own in its own time, so of one, the payloads that it still holds."""
    if isinstance(backend, SqliteBackend) or backend.connection.is_local:
        return bytes_on_disk(backend.folder)
    with backend.connection.client() as client:
        return repr(client.scroll(backend.collection(), limit=10_000)).encode()


def put_texts(store, embedder, file_id, *texts, **attributes):
    chunks = [Chunk(text, "", None, position) for position, text in enumerate(texts)]
    vectors = [embed_chunk(embedder, chunk) for chunk in chunks]
    store.put(StoredFile(file_id, "notes.txt", attributes=attributes), chunks, vectors)


def bytes_on_disk(folder):
    # Closing any handle on a file drops this process's POSIX locks on it, which no test here relies on.
    kept = b"".join(
        path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"
    )
    assert b"SQLite format 3" in kept, "No store is here, so no word could be found."
    return kept
