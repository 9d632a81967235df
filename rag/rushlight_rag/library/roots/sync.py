"""Brings a store's records in step with a listing: only what changed, and only under its roots."""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from rushlight_rag.library.ingest.pacing import Pacer
from rushlight_rag.library.records.entries import Entry, Lane, Options
from rushlight_rag.library.records.files import FileRecord, Sighting
from rushlight_rag.library.records.roots import path_digest
from rushlight_rag.library.records.tables import Records
from rushlight_rag.library.removal import Removal
from rushlight_rag.library.roots.credentials import CREDENTIALS_REASON, holds_credentials
from rushlight_rag.library.roots.missing import fate_of
from rushlight_rag.library.roots.paths import lies_in
from rushlight_rag.library.roots.walk import Listing

# These follow from the bytes alone, so reading the same bytes again would be wasted.
_LASTING_FAILURES = frozenset({"empty", "damaged", "encrypted", "unsupported", "no_text_layer"})
_FILES_PER_COMMIT = 256
_QUICK_FILES, _QUICK_BYTES = 16, 256 * 1024
_REMOVED_REASON = "It was removed from this store. To add it again, ingest it by name."


@dataclass(frozen=True)
class Occasion:
    """What is known beyond the listing."""

    is_asked_for: bool = True
    """By a command or a start, not by a change. Files that failed are then tried again."""
    named: Collection[str] = ()
    """Paths that the user gave, which undo an earlier removal."""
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
        self._exclusions = self._records.roots.exclusions(store_id)
        listed = set(map(path_digest, listing.files)) if self._exclusions else set()
        self._moved_exclusions = {sha: key for key, sha in self._exclusions.items() if key not in listed}
        self._missing = {
            path: file
            for path, file in self._known.items()
            if path not in listing.files and lies_in(path, listing.roots)
        }
        self._missing_by_content = defaultdict(list)
        for path, file in self._missing.items():
            self._missing_by_content[file.sha256].append(path)

    def run(self) -> SyncReport:
        files, occasion = self._listing.files, self._occasion
        due = [p for p in files if p not in occasion.changing and (occasion.is_asked_for or self._differs(p))]
        # What cannot have been renamed goes first, since hashing the rest may take minutes.
        new_sizes = {seen.bytes for path, seen in files.items() if path not in self._known}
        self._part_with([path for path, file in self._missing.items() if file.bytes not in new_sizes])
        is_small = not occasion.is_asked_for and len(due) <= _QUICK_FILES
        for start in range(0, len(due), _FILES_PER_COMMIT):
            group = {path: self._examine(path) for path in due[start : start + _FILES_PER_COMMIT]}
            with self._records.transaction():
                self._records.stores.writable(self._store_id)
                for path, (is_secret, sha256) in group.items():
                    lane: Lane = "quick" if is_small and files[path].bytes <= _QUICK_BYTES else "read"
                    self._leave_out_secret(path) if is_secret else self._record(path, sha256, lane)
        self._part_with(list(self._missing))
        return self._report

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
        file = self._known.get(path) or self._renamed_from(path, sha256)
        if file and not records.files.find(file.id):
            return  # The user has deleted it since.
        if file is None and self._is_excluded(path, sha256):
            self._report.skipped[path] = _REMOVED_REASON
            return
        file_id = file.id if file else records.files.add_owned(self._store_id, "")
        entry = records.entries.find(self._store_id, file_id)
        if file is None or self._differs(path) or file.sha256 != sha256:
            records.files.note_sighting(file_id, path, seen, sha256)
        if file:
            self._requeue_if_changed(file, entry, path, seen, sha256, lane)
        if entry is None and file and path not in self._occasion.named:
            self._report.skipped[path] = _REMOVED_REASON
            return
        if entry is None:
            records.entries.add(self._store_id, file_id, Options(), lane=lane)
        self._report.paths[file_id] = path
        if records.entries.get(self._store_id, file_id).status == "in_progress":
            self._report.queued.add(file_id)

    def _requeue_if_changed(
        self, file: FileRecord, entry: Entry | None, path: str, seen: Sighting, sha256: str | None, lane: Lane
    ) -> None:
        assert file.original
        was = file.original
        has_changed = file.sha256 != sha256 or (sha256 is None and was.seen[:3] != seen[:3])
        if (
            has_changed
            or was.path != path
            or (entry and self._occasion.is_asked_for and _deserves_retry(entry))
        ):
            self._records.entries.requeue_file(file.id, lane)
        elif was.seen.label != seen.label:
            self._records.entries.refresh_file(file.id)

    def _renamed_from(self, path: str, sha256: str | None) -> FileRecord | None:
        """Among missing files with the same bytes, one that also has the same name is the likeliest."""
        candidates = self._missing_by_content[sha256] if sha256 else []
        while candidates:
            name = Path(path).name
            chosen = next((each for each in candidates[:100] if each.endswith(name)), candidates[0])
            candidates.remove(chosen)
            file = self._missing.get(chosen)
            if file and file.original and fate_of(file.original, self._listing, ()) != "unchanged":
                return self._missing.pop(chosen)
        return None

    def _is_excluded(self, path: str, sha256: str | None) -> bool:
        """A removal follows its file to a new name."""
        if not self._exclusions:
            return False
        roots, key = self._records.roots, path_digest(path)
        if path in self._occasion.named:
            roots.readmit(self._store_id, key)
            return False
        if key not in self._exclusions:
            if not (sha256 and (earlier := self._moved_exclusions.pop(sha256, None))):
                return False
            roots.readmit(self._store_id, earlier)
        if self._exclusions.get(key) != sha256:
            roots.exclude(self._store_id, path, sha256)
        return True

    def _part_with(self, paths: list[str]) -> None:
        listing, changing = self._listing, self._occasion.changing
        arriving = {listing.files[path][:2] for path in changing if path in listing.files}
        deleted, absent = [], []
        for path in paths:
            file = self._missing.pop(path)
            assert file.original
            # It may be on its way to another name, or back with the rest of its drive.
            if path in changing or file.original.seen[:2] in arriving or (file.absent and arriving):
                continue
            fate = fate_of(file.original, listing, self._occasion.seen_emptied)
            if fate == "deleted":
                deleted.append(file.id)
            elif fate == "absent":
                self._report.hidden += 1
                absent += [] if file.absent else [file.id]
        if deleted or absent:
            self._records.files.set_absent(absent)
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
