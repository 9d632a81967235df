"""Brings a store's records in step with a listing: only what changed, and only under its roots."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from rushlight_rag.library.ingest.pacing import Pacer
from rushlight_rag.library.records.entries import Entry, Lane, Options
from rushlight_rag.library.records.files import FileRecord
from rushlight_rag.library.records.tables import Records
from rushlight_rag.library.removal import Removal
from rushlight_rag.library.roots.credentials import CREDENTIALS_REASON, holds_credentials
from rushlight_rag.library.roots.exclusions import Exclusions
from rushlight_rag.library.roots.missing import Missing
from rushlight_rag.library.roots.walk import Listing

# These follow from the bytes alone, so reading the same bytes again would be wasted.
_LASTING_FAILURES = frozenset({"empty", "damaged", "encrypted", "unsupported", "no_text_layer"})
_FILES_PER_COMMIT = 256
_QUICK_FILES, _QUICK_BYTES = 16, 256 * 1024
_REMOVED_REASON = "It was removed from this store. To add it again, ingest it by name."


@dataclass(frozen=True)
class Occasion:
    """What is known beyond the listing."""

    settled: Collection[str] | None = None
    """The paths that have just changed. None at a command or a start, which also try failed files again."""
    named: Collection[str] = ()
    """The paths that the user gave in a command."""
    changing: Collection[str] = ()
    """Paths that are still being written, moved or replaced, and are left for a later look."""
    seen_emptied: Collection[str] = ()


@dataclass
class SyncReport:
    store_id: str
    paths: dict[str, str] = field(default_factory=dict)
    """The files under the roots that were looked at, by id."""
    queued: set[str] = field(default_factory=set)
    removed: int = 0
    hidden: int = 0
    skipped: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Syncing:
    records: Records
    removal: Removal
    pacer: Pacer
    max_file_bytes: int

    def apply(self, store_id: str, listing: Listing, occasion: Occasion) -> SyncReport:
        """Call it with the store's folders locked."""
        return _Sync(self, store_id, listing, occasion).run()


class _Sync:
    def __init__(self, parts: Syncing, store_id: str, listing: Listing, occasion: Occasion) -> None:
        self._parts = parts
        self._records = parts.records
        self._listing = listing
        self._occasion = occasion
        self._store_id = store_id
        self._report = SyncReport(store_id, skipped=dict(listing.problems))
        self._known = self._records.files.by_path(store_id)
        self._exclusions = Exclusions(self._records.roots, store_id, listing.files)
        self._missing = Missing(self._known, listing, occasion.seen_emptied)

    def run(self) -> SyncReport:
        files, missing = self._listing.files, self._missing.under_roots
        due = [path for path in files if path not in self._occasion.changing and self._is_due(path)]
        # What cannot have been renamed goes first, since hashing the rest may take minutes.
        new_sizes = {seen.bytes for path, seen in files.items() if path not in self._known}
        self._part_with([path for path, file in missing.items() if file.bytes not in new_sizes])
        is_small = self._occasion.settled is not None and len(due) <= _QUICK_FILES
        for start in range(0, len(due), _FILES_PER_COMMIT):
            group = {path: self._examine(path) for path in due[start : start + _FILES_PER_COMMIT]}
            with self._records.transaction():
                self._records.stores.writable(self._store_id)
                for path, (is_secret, sha256) in group.items():
                    lane: Lane = "quick" if is_small and files[path].bytes <= _QUICK_BYTES else "read"
                    self._leave_out_secret(path) if is_secret else self._record(path, sha256, lane)
        self._part_with(list(missing))
        return self._report

    def _is_due(self, path: str) -> bool:
        settled = self._occasion.settled
        return settled is None or (self._differs(path) if path in self._known else path in settled)

    def _differs(self, path: str) -> bool:
        file = self._known.get(path)
        return not (
            file and file.original and file.original.seen == self._listing.files[path] and not file.absent
        )

    def _examine(self, path: str) -> tuple[bool, str | None]:
        """Whether it is a secret, and the digest of its bytes."""
        seen, file = self._listing.files[path], self._known.get(path)
        if file and file.sha256 and file.original and file.original.seen[:3] == seen[:3]:
            return False, file.sha256
        self._parts.pacer.give_way()
        if holds_credentials(path):
            return True, None
        return False, _sha256(path) if seen.bytes <= self._parts.max_file_bytes else None

    def _leave_out_secret(self, path: str) -> None:
        self._report.skipped[path] = CREDENTIALS_REASON
        if file := self._known.get(path):
            self._parts.removal.withdraw_files([file.id])
            self._report.removed += 1

    def _record(self, path: str, sha256: str | None, lane: Lane) -> None:
        records, seen = self._records, self._listing.files[path]
        file = self._known.get(path) or self._missing.renamed_to(path, sha256)
        if file and not records.files.find(file.id):
            return  # The user has deleted it since.
        entry = records.entries.find(self._store_id, file.id) if file else None
        stays_out = self._stays_out(path, sha256, file, entry)
        if stays_out:
            self._report.skipped[path] = _REMOVED_REASON
            if file is None:
                return
        file_id = file.id if file else records.files.add_owned(self._store_id, "")
        if file is None or self._differs(path) or file.sha256 != sha256:
            records.files.note_sighting(file_id, path, seen, sha256)
        is_queued = file is not None and self._requeue_if_changed(file, entry, path, sha256, lane)
        if stays_out:
            records.entries.remove(file_id, self._store_id)
            return
        if entry is None:
            records.entries.add(self._store_id, file_id, Options(), lane=lane)
        self._report.paths[file_id] = path
        if is_queued or entry is None or entry.status == "in_progress":
            self._report.queued.add(file_id)

    def _stays_out(self, path: str, sha256: str | None, file: FileRecord | None, entry: Entry | None) -> bool:
        if path in self._occasion.named or (file and entry and file.sha256 == sha256):
            return False
        # A record with no entry is that of a file which was taken out of the store.
        return self._exclusions.keep_out(path, sha256) or (file is not None and entry is None)

    def _requeue_if_changed(
        self, file: FileRecord, entry: Entry | None, path: str, sha256: str | None, lane: Lane
    ) -> bool:
        assert file.original
        was, seen, entries = file.original, self._listing.files[path], self._records.entries
        is_renamed = was.path != path
        needs_reading = (
            file.sha256 != sha256
            or (sha256 is None and was.seen[:3] != seen[:3])
            or (is_renamed and (lane == "quick" or Path(was.path).suffix != Path(path).suffix))
            or (entry is not None and self._occasion.settled is None and _deserves_retry(entry))
        )
        if needs_reading:
            entries.requeue_file(file.id, lane)
        elif is_renamed or was.seen.label != seen.label:
            entries.refresh_file(file.id)  # Sources show the new path at once. Only its keywords wait.
        return needs_reading or is_renamed

    def _part_with(self, paths: list[str]) -> None:
        listing, changing, files = self._listing, self._occasion.changing, self._records.files
        arriving = {listing.files[path][:2] for path in changing if path in listing.files}
        deleted = []
        with self._records.transaction():
            for path in paths:
                file = self._missing.under_roots.pop(path)
                assert file.original
                if path in changing or file.original.seen[:2] in arriving:
                    continue  # It may be on its way to another name.
                fate = self._missing.fate_of(file.original)
                if fate == "away":
                    files.note_away(file.id)
                    self._report.hidden += 1
                elif (
                    fate == "deleted"
                    and file.absent
                    and not self._occasion.named
                    and files.may_yet_return(file.id)
                ):
                    self._report.hidden += 1
                elif fate == "deleted":
                    deleted.append(file.id)
            self._parts.removal.withdraw_files(deleted)
        self._report.removed += len(deleted)


def _deserves_retry(entry: Entry) -> bool:
    return entry.status == "cancelled" or (
        entry.status == "failed" and entry.error_code not in _LASTING_FAILURES
    )


def _sha256(path: str) -> str | None:
    try:
        with Path(path).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None  # The reader meets the same error, and reports it.
