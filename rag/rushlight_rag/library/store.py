"""One store, as a caller of the library sees it: its files, batches, notes and folders."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rushlight_rag.encode.languages import LanguageNotice
from rushlight_rag.errors import RagError
from rushlight_rag.index.filters import Attributes
from rushlight_rag.library.parts import Parts
from rushlight_rag.library.records.batches import Batch
from rushlight_rag.library.records.entries import Entry, Options, Status
from rushlight_rag.library.records.paging import Page, PageRequest
from rushlight_rag.library.records.roots import path_digest
from rushlight_rag.library.records.stores import StoreRecord
from rushlight_rag.library.roots.paths import resolve_roots
from rushlight_rag.library.roots.sync import Occasion, SyncReport

_NOTE_WAIT_SECONDS = 10
_NOTE_POLL_SECONDS = 0.005


@dataclass(frozen=True)
class StoreSummary:
    record: StoreRecord
    counts: Mapping[Status, int]
    usage_bytes: int
    is_being_listed: bool
    files_hidden: int
    """They wait for their folder to come back."""
    files_with_gaps: int
    files_to_move: int
    language_notice: LanguageNotice | None


class Store:
    def __init__(self, parts: Parts, record: StoreRecord) -> None:
        self._parts = parts
        self._records = parts.records
        self.record = record
        self.id = record.id

    def summary(self) -> StoreSummary:
        # First: once the listing ends, the counts are whole.
        is_being_listed = self._parts.watcher.is_listing(self.id)
        record = self._parts.indexes.check(self._records.stores.find(self.id) or self.record)
        counts = self._records.entries.counts("store", self.id)
        usage_bytes, hidden, with_gaps = self._records.entries.totals(self.id)
        to_move = self._records.queue.count_unmoved(self.id) if record.next_embedder else 0
        notice = self._parts.notices.on_language(record)
        return StoreSummary(record, counts, usage_bytes, is_being_listed, hidden, with_gaps, to_move, notice)

    def update(self, changed: StoreRecord) -> None:
        """Saves the name, the metadata and the expiry."""
        self._records.stores.update(replace(changed, id=self._writable().id))
        self._records.scrub()

    def move_to(self, embedder: str) -> None:
        """Embeds the store anew in the background. Until that is done, it is searched as before."""
        store, spec = self._writable(), self._parts.host.embedders.get(embedder).spec
        self._parts.moving.begin(store.id, spec)
        self._parts.wake()

    def files(
        self, page: PageRequest, status: Status | None = None, batch_id: str | None = None
    ) -> Page[Entry]:
        return self._records.entries.page(self.id, page, status, batch_id and self.batch(batch_id).id)

    def all_files(self) -> list[Entry]:
        return self._records.entries.of_store(self.id)

    def file(self, file_id: str) -> Entry:
        return self._records.entries.get(self.id, file_id)

    def text_of(self, file_id: str) -> str:
        return self._parts.contents.text(self.file(file_id))

    def add_file(self, file_id: str, options: Options) -> Entry:
        check_can_index(self._parts, self._writable().embedder, [options])
        with self._records.transaction():
            queue_files(self._parts, self.id, {file_id: options})
            return self.file(file_id)

    def add_batch(self, files: Mapping[str, Options]) -> Batch:
        check_can_index(self._parts, self._writable().embedder, files.values())
        with self._records.transaction():
            batch_id = self._records.batches.create(self._writable().id)
            queue_files(self._parts, self.id, files, batch_id)
            return self.batch(batch_id)

    def batch(self, batch_id: str) -> Batch:
        return self._records.batches.get(self.id, batch_id)

    def cancel_batch(self, batch_id: str) -> Batch:
        return self._records.batches.cancel(self.id, batch_id)

    def set_attributes(self, file_id: str, attributes: Attributes) -> Entry:
        self._parts.writer.set_attributes(self._writable().id, file_id, attributes)
        return self.file(file_id)

    def remove_file(self, file_id: str) -> None:
        self._parts.removal.remove_from_store(self.id, file_id)

    def note(self, key: str) -> Entry:
        if file_id := self._records.notes.file_id(self.id, key):
            return self.file(file_id)
        raise RagError("not_found", f"The vector store {self.id} has no note {key!r}.")

    def put_note(self, key: str, text: str, attributes: Attributes) -> Entry:
        """Commits at once, and then waits a while for this version to take the place of the last."""
        records, options = self._records, Options(attributes)
        check_can_index(self._parts, self._writable().embedder, [options])
        with records.transaction():
            file_id, has_changed = records.notes.write(self._writable().id, key, text)
            if has_changed:
                records.entries.requeue_file(file_id, "quick")
            records.entries.add(self.id, file_id, options, lane="quick")
            records.stores.note_activity(self.record)
            entry = self.file(file_id)
        self._parts.wake()
        records.scrub()
        deadline = time.monotonic() + _NOTE_WAIT_SECONDS
        while entry.status == "in_progress" and time.monotonic() < deadline:
            time.sleep(_NOTE_POLL_SECONDS)
            if (now := records.entries.find(self.id, file_id)) is None:
                break
            entry = now
        if has_changed and entry.searchable:
            self._parts.removal.erase()  # What was quoted of the last version.
        return entry

    def delete_note(self, key: str) -> bool:
        """Whether there was one."""
        if file_id := self._records.notes.file_id(self._writable().id, key):
            self._parts.removal.delete_file(file_id)
        return file_id is not None

    def ingest(self, paths: Sequence[Path], *, watch: bool | None = None) -> SyncReport:
        """Queues what is new or changed under `paths`, and withdraws what was deleted there."""
        return self._parts.folders.ingest(self._writable().id, resolve_roots(paths), watch=watch)

    def roots(self) -> set[str]:
        """The folders and files that it was filled from."""
        return self._records.roots.of_store(self.id)

    def reindex(self) -> SyncReport:
        """Looks at its roots anew, and queues every file to be read again. It stays searchable."""
        store, folders = self._writable(), self._parts.folders
        self._parts.host.embedders.get(store.embedder)  # Without it, the queue would never empty.
        report = folders.sync(self.id, folders.look(self.id, self.roots()), Occasion())
        self._records.queue.refresh_store(self.id)
        self._parts.wake()
        report.queued |= self.queued_file_ids()
        uploads = [file for file in self._records.files.in_store(self.id) if file.original is None]
        report.paths |= {file.id: file.name for file in uploads if file.id in report.queued}
        return report

    def forget(self, paths: Sequence[Path]) -> int:
        """The paths need not exist any more."""
        return self._parts.folders.forget(self._writable().id, [str(p.expanduser().resolve()) for p in paths])

    def queued_file_ids(self) -> set[str]:
        """Also those that are only being read again."""
        return self._records.queue.file_ids(self.id)

    def awaits_erasure(self) -> bool:
        return bool(self._records.deletions.files()) or self._records.queue.awaits_erasure(self.id)

    def _writable(self) -> StoreRecord:
        return self._records.stores.writable(self.id)


def check_can_index(parts: Parts, embedder: str, options: Iterable[Options]) -> None:
    """Refuses at once without the embedder or room, since clients would poll a waiting file for ever."""
    if overlaps := [each.overlap_tokens for each in options]:
        window = parts.host.embedders.get(embedder).window
        if max(overlaps) > window // 2:
            raise RagError(
                "unsupported_option",
                f"chunk_overlap_tokens is {max(overlaps)}, but the embedder reads {window} tokens at a time. "
                f"Use at most {window // 2}, or the type 'auto'.",
                param="chunking_strategy.static.chunk_overlap_tokens",
            )
        parts.reserve.keep()


def queue_files(
    parts: Parts, store_id: str, files: Mapping[str, Options], batch_id: str | None = None
) -> None:
    """Call it in a transaction, after `check_can_index`."""
    records = parts.records
    records.stores.note_activity(records.stores.writable(store_id))
    for file_id, options in files.items():
        file = records.files.get(file_id)
        records.entries.add(store_id, file.id, options, batch_id)
        if file.original:
            records.roots.readmit(store_id, path_digest(file.original.path))
    parts.wake()
