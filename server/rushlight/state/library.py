"""Opens the document library as the settings describe it."""

import os
import time
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from urllib.parse import quote

from rushlight.errors import RushlightError
from rushlight.settings import AttachedCollection, RagSettings, Settings
from rushlight_rag.encode.embedder import Embedders
from rushlight_rag.index.qdrant.mapping import PayloadMapping
from rushlight_rag.library import Attachment, EraseQuotes, Host, Library, LibraryConfig, QdrantConfig
from rushlight_rag.read import Extractor

_MOST_EMBEDDING_THREADS = 4


def open_library(
    settings: Settings,
    embedders: Embedders,
    erase_quotes: EraseQuotes,
    busy: Callable[[], bool] = lambda: False,
    clock: Callable[[], float] = time.time,
) -> Library:
    new_extractor = partial(
        Extractor,
        timeout_seconds=settings.rag.reader_timeout_seconds,
        max_unpacked_bytes=settings.limits.unpacked_bytes,
        max_memory_bytes=settings.rag.reader_memory_bytes,
    )
    config = LibraryConfig(
        home=settings.home,
        embedder=settings.rag.embedder,
        embedding_threads=min(settings.engine.threads or os.cpu_count() or 1, _MOST_EMBEDDING_THREADS),
        max_file_bytes=settings.limits.upload_bytes,
        rescan_seconds=settings.rag.rescan_seconds,
        qdrant=_qdrant(settings.rag),
    )
    link_to = partial(_link_to, settings)
    return Library(config, Host(embedders, new_extractor, link_to, erase_quotes, busy, clock))


def _link_to(settings: Settings, file_id: str, base_url: str | None) -> str:
    server = str(settings.public_url or base_url or f"http://{settings.host}:{settings.port}")
    return f"{server.rstrip('/')}/v1/files/{quote(file_id, '')}/content"


def _qdrant(rag: RagSettings) -> QdrantConfig | None:
    if rag.qdrant_url and rag.qdrant_path:
        raise RushlightError("invalid_request", "Set only one of rag.qdrant_url and rag.qdrant_path.")
    if not (rag.qdrant_url or rag.qdrant_path):
        if rag.attach:
            raise RushlightError("invalid_request", "rag.attach needs rag.qdrant_url or rag.qdrant_path.")
        return None
    return QdrantConfig(
        url=str(rag.qdrant_url) if rag.qdrant_url else None,
        api_key=rag.qdrant_api_key.get_secret_value() if rag.qdrant_api_key else None,
        path=rag.qdrant_path,
        attachments={name: _attachment(name, attached, rag) for name, attached in rag.attach.items()},
    )


def _attachment(name: str, attached: AttachedCollection, rag: RagSettings) -> Attachment:
    known = [field.name for field in fields(PayloadMapping) if field.name != "vector"]
    for key in attached.fields.keys() - known:
        message = f"rag.attach.{name}.fields has no key {key!r}. Its keys are {', '.join(known)}."
        raise RushlightError("invalid_request", message)
    mapping = PayloadMapping(**attached.fields, vector=attached.vector)
    return Attachment(attached.collection, attached.embedder or rag.embedder, mapping)
