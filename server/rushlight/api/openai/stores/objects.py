"""Files, vector stores and batches in OpenAI's shapes."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from rushlight_rag.library import Batch, Entry, FileRecord, Options, Page, Status, StoreSummary

Json = dict[str, Any]
Item = TypeVar("Item")

# Without this, the SDK's helpers wait a second between polls.
POLL_HEADERS: Mapping[str, str] = {"openai-poll-after-ms": "100"}

_UNSUPPORTED = frozenset({"unsupported", "no_text_layer", "credentials"})


def list_object(page: Page[Item], as_object: Callable[[Item], Json]) -> Json:
    data = [as_object(item) for item in page.items]
    first, last = (data[0]["id"], data[-1]["id"]) if data else (None, None)
    return {"object": "list", "data": data, "first_id": first, "last_id": last, "has_more": page.has_more}


def file_object(file: FileRecord) -> Json:
    return {
        "id": file.id,
        "object": "file",
        "bytes": file.bytes,
        "created_at": file.created_at,
        "expires_at": file.expires_at,
        "filename": file.name,
        "purpose": file.purpose,
        "status": "processed",
        "status_details": None,
        "path": file.original and file.original.seen.label,
    }


def store_object(summary: StoreSummary) -> Json:
    store, counts = summary.record, summary.counts
    working = "in_progress" if summary.is_being_listed or counts["in_progress"] else "completed"
    moving = store.next_embedder and {"embedder": store.next_embedder, "files_left": summary.files_to_move}
    return {
        "id": store.id,
        "object": "vector_store",
        "name": store.name,
        "description": store.description,
        "metadata": store.metadata,
        "status": "expired" if store.state == "expired" else working,
        "file_counts": _file_counts(counts),
        "usage_bytes": summary.usage_bytes,
        "created_at": store.created_at,
        "last_active_at": store.last_active_at,
        "expires_after": store.expires_days and {"anchor": "last_active_at", "days": store.expires_days},
        "expires_at": store.expires_at,
        "rushlight": {
            "backend": store.index_kind,
            "embedder": store.embedder,
            "moving_to": moving,
            "rebuilt_at": store.rebuilt_at,
            "files_hidden": summary.files_hidden,
            "files_with_gaps": summary.files_with_gaps,
            "language_notice": _language_notice(summary),
        },
    }


def _language_notice(summary: StoreSummary) -> Json | None:
    if (notice := summary.language_notice) is None:
        return None
    return {"message": notice.message(summary.record.id), "files": notice.files, "embedder": notice.better}


def entry_object(entry: Entry) -> Json:
    return {
        "id": entry.file_id,
        "object": "vector_store.file",
        "vector_store_id": entry.store_id,
        "status": entry.status,
        "last_error": _last_error(entry),
        "usage_bytes": entry.usage_bytes,
        "created_at": entry.created_at,
        "attributes": entry.options.attributes,
        "chunking_strategy": _chunking_strategy(entry.options),
        "path": entry.path,
        "note_id": entry.note_key,
        "gaps": [{"part": gap.part, "page": gap.page, "reason": gap.reason} for gap in entry.gaps],
    }


def batch_object(batch: Batch) -> Json:
    return {
        "id": batch.id,
        "object": "vector_store.files_batch",
        "vector_store_id": batch.store_id,
        "status": batch.status,
        "file_counts": _file_counts(batch.counts),
        "created_at": batch.created_at,
    }


def _file_counts(counts: Mapping[Status, int]) -> Json:
    return dict([*counts.items(), ("total", sum(counts.values()))])


def _last_error(entry: Entry) -> Json | None:
    """OpenAI has three codes, so the finer cause goes in a key of our own."""
    if (reason := entry.error_code) is None:
        return None
    of_the_file = "unsupported_file" if reason in _UNSUPPORTED else "invalid_file"
    code = reason if reason == "server_error" else of_the_file
    return {"code": code, "message": entry.error_message, "reason": reason}


def _chunking_strategy(options: Options) -> Json:
    if options.chunk_tokens is None:
        return {"type": "other"}
    sizes = {"max_chunk_size_tokens": options.chunk_tokens, "chunk_overlap_tokens": options.overlap_tokens}
    return {"type": "static", "static": sizes}
