"""What a library is told by the program that opens it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rushlight_rag.index.qdrant.mapping import PayloadMapping


@dataclass(frozen=True)
class Attachment:
    """A Qdrant collection that somebody else writes."""

    collection: str
    embedder: str
    mapping: PayloadMapping


@dataclass(frozen=True)
class QdrantConfig:
    """A server's `url`, or a `path` for local mode."""

    url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    path: Path | None = None
    attachments: Mapping[str, Attachment] = field(default_factory=dict)


@dataclass(frozen=True)
class LibraryConfig:
    home: Path
    embedder: str
    """For new stores."""
    embedding_threads: int
    max_file_bytes: int
    rescan_seconds: float
    qdrant: QdrantConfig | None = None
    """With it, new stores are kept there."""
