"""Servers and libraries whose embedder needs no model, and the small steps of their tests."""

import threading
from contextlib import closing, contextmanager
from unittest.mock import patch

from rushlight import load_settings
from rushlight.state.library import Library
from tests.support.embedder import WordEmbedder
from tests.support.provisioning import wait_until
from tests.support.server import serving

HELD_WORD = "HOLD"


class HoldingEmbedder(WordEmbedder):
    """Stops at a text with `HELD_WORD` in it, until `released` is set."""

    def __init__(self, name="words"):
        super().__init__(name)
        self.reached = threading.Event()
        self.released = threading.Event()
        self.texts = []

    def embed_long(self, text, role):
        self.texts.append(text)
        if HELD_WORD in text:
            self.reached.set()
            assert self.released.wait(60)
        return super().embed_long(text, role)

    @contextmanager
    def holding(self):
        self.reached.clear()
        self.released.clear()
        try:
            yield
        finally:
            self.released.set()


def backend_settings(backend, home):
    return {"qdrant_path": home / "qdrant"} if backend == "qdrant" else {}


@contextmanager
def serving_words(home, embedder=None, script=None, rag=None, **overrides):
    embedder = embedder or WordEmbedder()
    rag = {"embedder": embedder.spec.name} | (rag or {})
    with (
        patch("rushlight.app.provisioned_embedder", return_value=lambda: embedder),
        serving(home, script, rag=rag, **overrides) as running,
    ):
        yield running


@contextmanager
def open_library(home, embedder, rag=None, limits=None, **hooks):
    """`hooks` are `busy` and `clock`."""
    settings = load_settings(
        home=home, rag={"embedder": embedder.spec.name} | (rag or {}), limits=limits or {}
    )
    with closing(Library(settings, lambda: embedder, **hooks)) as library:
        library.start()
        yield library


def upload(server, name, content):
    content = content.encode() if isinstance(content, str) else content
    return server.openai.files.create(file=(name, content), purpose="assistants").id


def add(server, store, name, content, **options):
    return server.openai.vector_stores.files.create_and_poll(
        upload(server, name, content), vector_store_id=store, poll_interval_ms=10, **options
    )


def settled(server, store):
    wait_until(lambda: server.openai.vector_stores.retrieve(store).status == "completed")
    return server.openai.vector_stores.retrieve(store)


def names_found(server, store, query, **options):
    return [hit.filename for hit in server.openai.vector_stores.search(store, query=query, **options)]


def files_holding(home, text):
    """Closing a file drops this process's POSIX locks on it, so only one process may be using `home`."""
    files = [
        path for path in home.rglob("*") if path.is_file() and "models" not in path.parts[len(home.parts) :]
    ]
    return [path.name for path in files if text.encode() in path.read_bytes()]
