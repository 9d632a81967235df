"""Takes one queued file to its end: read, chunked, embedded and published, or failed with a reason."""

import logging
from concurrent.futures import Executor
from contextlib import suppress

from rushlight.errors import RushlightError
from rushlight.state.entries import Entries, Entry
from rushlight.state.files import FileRecord, Files
from rushlight.state.indexes import Indexes
from rushlight.state.pacing import AbandonedError, Pacer
from rushlight_rag import StoreError
from rushlight_rag.chunk import Chunk, chunk_document
from rushlight_rag.encode.embedder import Embedder, Vector
from rushlight_rag.index.fusion import embed_chunk
from rushlight_rag.read import Document, ExtractionError, Extractor

logger = logging.getLogger(__name__)

# A long document hands over this many chunks at a time, so that other files get their turn.
_CHUNKS_PER_ROUND = 16


class Ingestion:
    def __init__(
        self,
        files: Files,
        entries: Entries,
        indexes: Indexes,
        extractor: Extractor,
        pacer: Pacer,
        max_file_bytes: int,
    ) -> None:
        self._files = files
        self._entries = entries
        self._indexes = indexes
        self._extractor = extractor
        self._pacer = pacer
        self._max_file_bytes = max_file_bytes

    def run(self, entry: Entry, embedder: Embedder, embedding_threads: Executor) -> None:
        try:
            self._pacer.give_way()
            file = self._files.get(entry.file_id)
            chunks = self._chunks(self._read(file), entry, embedder)
            vectors = self._vectors(chunks, entry, embedder, embedding_threads)
            self._indexes.publish(entry, file, embedder.spec, chunks, vectors)
        except AbandonedError:
            pass
        except ExtractionError as error:
            self._fail(entry, error.code, error.message)
        except (StoreError, RushlightError) as error:
            self._fail(entry, "server_error", str(error))
        except Exception as error:
            # Only the type: the message may quote the document.
            logger.error("Indexing %s failed with %s", entry.file_id, type(error).__name__)
            message = f"Indexing failed unexpectedly ({type(error).__name__}). Add the file again."
            self._entries.fail(entry, "server_error", message)

    def _fail(self, entry: Entry, code: str, message: str) -> None:
        self._entries.fail(entry, code, message)
        with suppress(RushlightError):  # The file may have been deleted meanwhile.
            file = self._files.get(entry.file_id)
            # An upload's sender is told by the API. For a folder, the log may be all that its owner reads.
            logger.info("Not indexed: %r. %s", str(file.path) if file.fingerprint else file.id, message)

    def _read(self, file: FileRecord) -> Document:
        if file.bytes > self._max_file_bytes:
            raise ExtractionError(
                "too_large",
                f"The file has {file.bytes:,} bytes, and the limit is {self._max_file_bytes:,}. "
                "Split it, or raise limits.upload_bytes.",
            )
        try:
            return self._extractor.extract(file.path, file.name)
        finally:
            self._pacer.give_way()  # A reader that was ended by a shutdown is no fault of the file.

    def _chunks(self, document: Document, entry: Entry, embedder: Embedder) -> list[Chunk]:
        def count_tokens(text: str) -> int:
            self._pacer.give_way()
            return embedder.count_tokens(text)

        max_tokens = min(entry.options.chunk_tokens or embedder.window, embedder.window)
        return chunk_document(document, count_tokens, max_tokens, entry.options.overlap_tokens)

    def _vectors(
        self, chunks: list[Chunk], entry: Entry, embedder: Embedder, threads: Executor
    ) -> list[Vector]:
        def embed(chunk: Chunk) -> Vector:
            self._pacer.give_way()
            return embed_chunk(embedder, chunk)

        vectors: list[Vector] = []
        for start in range(0, len(chunks), _CHUNKS_PER_ROUND):
            if start and not self._entries.still_wanted(entry):
                raise AbandonedError
            vectors += threads.map(embed, chunks[start : start + _CHUNKS_PER_ROUND])
        return vectors
