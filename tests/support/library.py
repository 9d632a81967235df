"""Servers and libraries whose embedder needs no model, and the small steps of their tests."""

import io
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from unittest.mock import patch

from rushlight import load_settings
from rushlight.state import library as state
from rushlight_rag.errors import RagError
from rushlight_rag.library import Options, StoreDraft
from rushlight_rag.read import Extractor
from rushlight_rag.read.dispatch import read_document
from tests.support.embedder import WordEmbedder
from tests.support.provisioning import wait_until
from tests.support.server import serving

HELD_WORD = "HOLD"


class HoldingEmbedder(WordEmbedder):
    """Stops at a text with `HELD_WORD` in it, until `released` is set."""

    def __init__(self, name="words", **card):
        super().__init__(name, **card)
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


class ReadingTextHere(Extractor):
    """Spares plain text the start of a reader's process. Under a server, every file still goes there."""

    def _run(self, job, *arguments):
        if job == "read" and arguments[1].endswith((".txt", ".md")):
            return read_document(*arguments)
        return super()._run(job, *arguments)


def backend_settings(backend, home):
    return {"qdrant_path": home / "qdrant"} if backend == "qdrant" else {}


class FakeEmbedders:
    def __init__(self, *embedders):
        self._by_name = {embedder.spec.name: embedder for embedder in embedders}

    def canonical(self, name):
        return name.lower()

    def get(self, name):
        if embedder := self._by_name.get(self.canonical(name)):
            return embedder
        raise RagError("model_not_provisioned", f"{name} is not on this machine.")

    def reranker(self, name):
        raise RagError("model_not_provisioned", f"{name} is not on this machine.")

    extractor = reranker

    def languages(self, name):
        return self.get(name).card.languages

    def best_for(self, files, known):
        return next((name for name in self._by_name if set(self.languages(name)) - set(known)), None)

    def bytes_to_come(self, names):
        return 0

    def room_bytes(self):
        return None

    def close(self):
        pass


@contextmanager
def serving_words(home, embedder=None, script=None, rag=None, others=(), **overrides):
    embedder = embedder or WordEmbedder()
    rag = {"embedder": embedder.spec.name} | (rag or {})
    with ExitStack() as stack:
        with patch("rushlight.parts.Encoders", return_value=FakeEmbedders(embedder, *others)):
            running = stack.enter_context(serving(home, script, rag=rag, **overrides))
        yield running


@contextmanager
def open_library(home, embedder, rag=None, limits=None, docs=None, others=(), **hooks):
    """`docs` are the folders to serve, and `hooks` are `busy` and `clock`."""
    settings = load_settings(
        home=home, rag={"embedder": embedder.spec.name} | (rag or {}), limits=limits or {}
    )
    has_reader_limits = any(key.startswith("reader_") for key in rag or ())
    with patch.object(state, "Extractor", Extractor if has_reader_limits else ReadingTextHere):
        library = state.open_library(settings, FakeEmbedders(embedder, *others), lambda *_: None, **hooks)
    with closing(library):
        if docs:
            library.serve_folders("docs", docs)
        library.start()
        yield library


def write(folder, **texts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return folder


def docs(library):
    return library.store_named(StoreDraft("docs"))


def idle(library):
    store = docs(library)
    wait_until(
        lambda: not (library.files_pending(["docs"]) or store.queued_file_ids() or store.awaits_erasure())
    )
    return store


def ingest(library, *paths, **options):
    report = docs(library).ingest(paths, **options)
    idle(library)
    return report


def queue(library, name, content, expires_seconds=None):
    file = library.upload(name, "assistants", io.BytesIO(content), expires_seconds)
    return docs(library).add_file(file.id, Options())


def texts(library):
    return sorted(passage.text for passage in library.search(["docs"], "anything", limit=50))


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
    holding = []
    for path in files:
        with suppress(FileNotFoundError):  # It is being erased.
            holding += [path.name] * (text.encode() in path.read_bytes())
    return holding
