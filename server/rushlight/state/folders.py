"""Brings a store's queue in step with files and folders: only what changed, and only under those roots."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rushlight.settings import Settings
from rushlight.state.entries import Entries, Entry, Options
from rushlight.state.files import FileRecord, Files, Fingerprint
from rushlight.state.pacing import Pacer
from rushlight.state.removal import Removal
from rushlight.state.walk import Listing, list_documents
from rushlight_rag.sqlite import Database

# These follow from the bytes alone, so reading the same bytes again would be wasted.
_LASTING_FAILURES = frozenset({"empty", "damaged", "encrypted", "unsupported", "no_text_layer"})
_FILES_PER_COMMIT = 256


@dataclass(frozen=True)
class SyncReport:
    store_id: str
    paths: Mapping[str, Path]
    """Every file under the roots, by id."""
    queued: frozenset[str]
    removed: int
    skipped: Mapping[Path, str]


class Folders:
    def __init__(
        self,
        database: Database,
        files: Files,
        entries: Entries,
        removal: Removal,
        pacer: Pacer,
        settings: Settings,
    ) -> None:
        self._database = database
        self._files = files
        self._entries = entries
        self._removal = removal
        self._pacer = pacer
        self._max_file_bytes = settings.limits.upload_bytes
        self._own_folders = [path.resolve() for path in (settings.home, settings.rag.qdrant_path) if path]

    def sync(self, store_id: str, roots: Sequence[Path]) -> SyncReport:
        listing = list_documents(roots, self._own_folders)
        known = {file.path: file for file in self._files.found_for(store_id)}
        root_set = set(roots)
        gone = [file.id for path, file in known.items() if _is_gone(path, root_set, listing)]
        self._removal.withdraw_files(gone)
        found = list(listing.files.items())
        paths: dict[str, Path] = {}
        queued: set[str] = set()
        for start in range(0, len(found), _FILES_PER_COMMIT):
            group = {
                p: self._fingerprint(p, s, known.get(p)) for p, s in found[start : start + _FILES_PER_COMMIT]
            }
            with self._database.transaction():
                for path, fingerprint in group.items():
                    file_id, is_queued = self._record(store_id, path, fingerprint, known.get(path))
                    paths[file_id] = path
                    if is_queued:
                        queued.add(file_id)
        return SyncReport(store_id, paths, frozenset(queued), len(gone), listing.problems)

    def _fingerprint(self, path: Path, status: os.stat_result, known: FileRecord | None) -> Fingerprint:
        if known and known.fingerprint and is_unchanged(known.fingerprint, status):
            return known.fingerprint
        self._pacer.give_way()
        digest = _sha256(path) if status.st_size <= self._max_file_bytes else None
        return Fingerprint(status.st_size, status.st_mtime_ns, digest)

    def _record(
        self, store_id: str, path: Path, fingerprint: Fingerprint, known: FileRecord | None
    ) -> tuple[str, bool]:
        """The file's id, and whether it now waits to be indexed."""
        entry = self._entries.find(store_id, known.id) if known else None
        before = known.fingerprint if known else None
        if entry and before == fingerprint:
            file_id, has_changed = entry.file_id, False
        else:
            file_id = self._files.note_found(store_id, path, fingerprint)
            has_changed = before != fingerprint and not (
                before and before.sha256 and before.sha256 == fingerprint.sha256
            )
        if entry is None:
            self._entries.add(store_id, file_id, Options())
        if known and (has_changed or (entry and _deserves_retry(entry))):
            self._entries.requeue_file(file_id)
        return file_id, self._entries.get(store_id, file_id).status == "in_progress"


def is_unchanged(fingerprint: Fingerprint, status: os.stat_result) -> bool:
    return (fingerprint.bytes, fingerprint.modified_ns) == (status.st_size, status.st_mtime_ns)


def _deserves_retry(entry: Entry) -> bool:
    return entry.status == "cancelled" or (
        entry.status == "failed" and entry.error_code not in _LASTING_FAILURES
    )


def _is_gone(path: Path, roots: set[Path], listing: Listing) -> bool:
    if path in listing.files or roots.isdisjoint([path, *path.parents]):
        return False
    if listing.not_entered.isdisjoint([path, *path.parents]):
        return True
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _sha256(path: Path) -> str | None:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None  # The reader meets the same error, and reports it.
