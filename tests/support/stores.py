"""Opens each kind of store in a temporary folder, and fills one from plain strings."""

import os
import uuid

import pytest

from rushlight_rag.chunk import Chunk
from rushlight_rag.index.fusion import embed_chunk
from rushlight_rag.index.protocol import StoredFile
from rushlight_rag.index.qdrant.connection import QdrantConnection
from rushlight_rag.index.qdrant.index import QdrantIndex
from rushlight_rag.index.sqlite.index import SqliteIndex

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


def put_texts(store, embedder, file_id, *texts, **attributes):
    chunks = [Chunk(text, "", None, position) for position, text in enumerate(texts)]
    vectors = [embed_chunk(embedder, chunk) for chunk in chunks]
    store.put(StoredFile(file_id, "notes.txt", attributes=attributes), chunks, vectors)


def bytes_on_disk(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    if not files:
        pytest.skip("A server's files are out of reach.")
    # Closing any handle on a file drops this process's POSIX locks on it, which no test here relies on.
    return b"".join(path.read_bytes() for path in files if path.name != ".lock")
