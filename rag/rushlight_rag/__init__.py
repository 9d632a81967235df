"""Answers from documents, with citations: extraction, embeddings, stores, search and grounding.

Each name is imported on first use, so that nobody waits for a reader or a store that they do not need.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rushlight_rag.chunk import Chunk, chunk_document
    from rushlight_rag.embed import Embedder, EmbedderSpec, OnnxEmbedder
    from rushlight_rag.errors import (
        IncompatibleStoreError,
        InputTooLongError,
        InvalidFilterError,
        RagError,
        ReadOnlyStoreError,
        StoreError,
    )
    from rushlight_rag.extract import Document, ExtractionError, Extractor
    from rushlight_rag.filters import Filter, parse_filter
    from rushlight_rag.grounding.citations import Citation, Citations
    from rushlight_rag.grounding.grounder import GroundedAnswer, Grounder, Prepared, estimate_tokens
    from rushlight_rag.grounding.sources import Source
    from rushlight_rag.hybrid import embed_chunk, search
    from rushlight_rag.passage import Passage
    from rushlight_rag.stores.base import Store, StoredFile
    from rushlight_rag.stores.mapping import PayloadMapping
    from rushlight_rag.stores.qdrant import QdrantStore
    from rushlight_rag.stores.qdrant_attached import AttachedQdrantStore
    from rushlight_rag.stores.qdrant_connection import QdrantConnection
    from rushlight_rag.stores.sqlite import SqliteStore

_MODULES = {
    "chunk": ["Chunk", "chunk_document"],
    "embed": ["Embedder", "EmbedderSpec", "OnnxEmbedder"],
    "errors": [
        "IncompatibleStoreError",
        "InputTooLongError",
        "InvalidFilterError",
        "RagError",
        "ReadOnlyStoreError",
        "StoreError",
    ],
    "extract": ["Document", "ExtractionError", "Extractor"],
    "filters": ["Filter", "parse_filter"],
    "grounding.citations": ["Citation", "Citations"],
    "grounding.grounder": ["GroundedAnswer", "Grounder", "Prepared", "estimate_tokens"],
    "grounding.sources": ["Source"],
    "hybrid": ["embed_chunk", "search"],
    "passage": ["Passage"],
    "stores.base": ["Store", "StoredFile"],
    "stores.mapping": ["PayloadMapping"],
    "stores.qdrant": ["QdrantStore"],
    "stores.qdrant_attached": ["AttachedQdrantStore"],
    "stores.qdrant_connection": ["QdrantConnection"],
    "stores.sqlite": ["SqliteStore"],
}

__all__ = [
    "AttachedQdrantStore",
    "Chunk",
    "Citation",
    "Citations",
    "Document",
    "Embedder",
    "EmbedderSpec",
    "ExtractionError",
    "Extractor",
    "Filter",
    "GroundedAnswer",
    "Grounder",
    "IncompatibleStoreError",
    "InputTooLongError",
    "InvalidFilterError",
    "OnnxEmbedder",
    "Passage",
    "PayloadMapping",
    "Prepared",
    "QdrantConnection",
    "QdrantStore",
    "RagError",
    "ReadOnlyStoreError",
    "Source",
    "SqliteStore",
    "Store",
    "StoreError",
    "StoredFile",
    "chunk_document",
    "embed_chunk",
    "estimate_tokens",
    "parse_filter",
    "search",
]


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
