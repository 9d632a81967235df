"""Turns a document into chunks and vectors, in small steps that can be paced and abandoned."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

from rushlight_rag.chunk import Chunk, chunk_document
from rushlight_rag.encode.embedder import Embedder, Vector
from rushlight_rag.index.fusion import embed_chunk
from rushlight_rag.library.indexes.writer import Embedded
from rushlight_rag.library.ingest.pacing import AbandonedError, Pacer
from rushlight_rag.library.records.entries import Options
from rushlight_rag.read import Document

# A long document hands over this many chunks at a time, so that other files get their turn.
_CHUNKS_PER_ROUND = 16


@dataclass(frozen=True)
class Embedding:
    embedder: Embedder
    pacer: Pacer
    threads: Executor | None
    """None embeds on the calling thread, behind no other file."""

    def chunks(self, document: Document, options: Options) -> list[Chunk]:
        def count_tokens(text: str) -> int:
            self.pacer.give_way()
            return self.embedder.count_tokens(text)

        max_tokens = min(options.chunk_tokens or self.embedder.card.chunk_tokens, self.embedder.window)
        return chunk_document(document, count_tokens, max_tokens, options.overlap_tokens)

    def vectors(
        self, chunks: Sequence[Chunk], earlier: Embedded, is_wanted: Callable[[], object]
    ) -> Embedded:
        """A chunk whose words are among the `earlier` ones keeps its vector."""
        known = {(chunk.heading, chunk.text): vector for chunk, vector in earlier}
        fresh = [chunk for chunk in chunks if (chunk.heading, chunk.text) not in known]
        for start in range(0, len(fresh), _CHUNKS_PER_ROUND):
            if start and not is_wanted():
                raise AbandonedError
            group = fresh[start : start + _CHUNKS_PER_ROUND]
            vectors = self.threads.map(self._embed, group) if self.threads else map(self._embed, group)
            known.update(zip([(chunk.heading, chunk.text) for chunk in group], vectors, strict=True))
        return [(chunk, known[chunk.heading, chunk.text]) for chunk in chunks]

    def _embed(self, chunk: Chunk) -> Vector:
        self.pacer.give_way()
        return embed_chunk(self.embedder, chunk)
