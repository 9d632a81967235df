"""The entries as the indexer sees them: what is to be done, and how far each has come.

A change applies only to the revision that was taken, so whatever a user did meanwhile wins.
"""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from rushlight_rag.library.records.entries import WITHDRAW, Entries, Entry, Lane
from rushlight_rag.read import Gap
from rushlight_rag.sqlite import Database

_QUEUED = "lane IS NOT NULL AND NOT absent"
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Reading:
    """How a file's chunks came about."""

    source: str | None
    """Equal for any two readings of the same bytes with the same options. None where that is not sure."""
    reader: str | None
    gaps: tuple[Gap, ...] = ()
    language: str | None = None

    @property
    def awaits_ocr(self) -> bool:
        return any(gap.awaits_ocr for gap in self.gaps)


class Queue:
    def __init__(self, database: Database, entries: Entries) -> None:
        self._database = database
        self._entries = entries

    def next(
        self, lane: Lane, after_store_id: str, taken: Collection[int], paused: Collection[str]
    ) -> Entry | None:
        """Stores take turns, so that one large folder does not hold up every other upload."""
        condition = f"""{_QUEUED} AND lane = ? AND position NOT {_AMONG} AND store NOT {_AMONG} AND store > ?
            ORDER BY store, position"""
        values = lane, json.dumps(list(taken)), json.dumps(list(paused))
        return self._entries.first(condition, *values, after_store_id) or self._entries.first(
            condition, *values, ""
        )

    def file_ids(self, store_id: str, lane: Lane | None = None) -> set[str]:
        """Those that wait in one lane, or in any."""
        query = f"""SELECT file FROM entries INDEXED BY entries_queued
            WHERE {_QUEUED} AND lane = coalesce(?, lane) AND store = ?"""
        return {file_id for (file_id,) in self._database.execute(query, lane, store_id)}

    def count_in_progress(self, store_id: str) -> int:
        query = "SELECT count(*) FROM entries WHERE status = 'in_progress' AND store = ? AND NOT absent"
        return int(self._database.value(query, store_id))

    def refresh_outdated(self, is_outdated: Callable[[str], bool]) -> None:
        done = "lane IS NULL AND status IN ('completed', 'failed')"
        rows = self._database.execute(f"SELECT DISTINCT reader FROM entries WHERE {done} AND reader NOT NULL")
        if outdated := [reader for (reader,) in rows if is_outdated(reader)]:
            update = f"UPDATE entries SET lane = 'refresh' WHERE {done} AND reader {_AMONG}"
            self._database.execute(update, json.dumps(outdated))

    def refresh_store(self, store_id: str) -> None:
        """With no source, a file cannot be copied from its own earlier reading."""
        self._database.execute(
            """UPDATE entries SET lane = 'refresh', source = NULL, failures = 0
               WHERE store = ? AND lane IS NULL AND status IN ('completed', 'failed') AND NOT absent""",
            store_id,
        )

    def refresh_interrupted(self, round_number: int) -> None:
        """The files that failed through no fault of their own, in every second round, then every fourth..."""
        self._database.execute(
            """UPDATE entries SET lane = 'refresh' WHERE status = 'failed' AND lane IS NULL
               AND (error_code IN ('server_error', 'unreadable') OR error_code = 'crashed' AND failures < 2)
               AND ? % (1 << min(failures, 9)) = 0""",
            round_number,
        )

    def with_source(self, store_id: str, source: str) -> Entry | None:
        return self._entries.first("source = ? AND store = ? AND searchable", source, store_id)

    def still_wanted(self, entry: Entry) -> Entry | None:
        """The entry as it is now, unless it was removed, cancelled or queued afresh."""
        now = self._entries.find(entry.store_id, entry.file_id)
        return now if now and (now.revision, now.lane) == (entry.revision, entry.lane) else None

    def begin_writing(self, entry: Entry) -> Entry | None:
        """As `still_wanted`, in the same commit, so that a removal can never miss text that is on its way."""
        with self._database.transaction():
            self._update(entry, "unsettled = NOT searchable, source = NULL, moved = 0")
            return self.still_wanted(entry)

    def finish_writing(self, entry: Entry, reading: Reading, usage_bytes: int) -> None:
        """The one commit that makes a new file searchable. With scanned pages, it goes on to their lane."""
        self._update(
            entry,
            """status = ?, lane = ?, source = ?, reader = ?, gaps = ?, language = ?, usage_bytes = ?,
               searchable = 1, unsettled = 0, failures = 0, error_code = NULL, error_message = NULL""",
            *(("in_progress", "ocr", None) if reading.awaits_ocr else ("completed", None, reading.source)),
            *(reading.reader, _as_json(reading.gaps), reading.language, usage_bytes),
        )

    def pass_to(self, entry: Entry, lane: Lane | None) -> None:
        self._update(entry, "lane = ?", lane)

    def keep(self, entry: Entry, reader: str | None, gaps: Sequence[Gap]) -> None:
        """Ends the work, and leaves the text that the index has."""
        self._update(entry, "status = 'completed', lane = NULL, reader = ?, gaps = ?", reader, _as_json(gaps))

    def fail(self, entry: Entry, code: str, message: str, reader: str | None) -> None:
        failure = "status = 'failed', error_code = ?, error_message = ?, reader = ?, failures = failures + 1"
        self._update(entry, f"{WITHDRAW}, {failure}", code, message, reader)

    def unsettled_stores(self) -> list[str]:
        rows = self._database.execute("SELECT DISTINCT store FROM entries WHERE unsettled")
        return [store_id for (store_id,) in rows]

    def unsettled(self, store_id: str) -> list[str]:
        rows = self._database.execute("SELECT file FROM entries WHERE store = ? AND unsettled", store_id)
        return [file_id for (file_id,) in rows]

    def awaits_erasure(self, store_id: str) -> bool:
        return bool(
            self._database.value(
                "SELECT 1 FROM entries WHERE store = ? AND unsettled AND lane IS NULL", store_id
            )
        )

    def settle(self, store_id: str, file_ids: Collection[str]) -> None:
        update = f"UPDATE entries SET unsettled = 0, moved = 0 WHERE +store = ? AND file {_AMONG}"
        self._database.execute(update, store_id, json.dumps(list(file_ids)))

    def next_unmoved(self, store_id: str, after_position: int) -> Entry | None:
        condition = "store = ? AND searchable AND NOT moved AND position > ? ORDER BY position"
        return self._entries.first(condition, store_id, after_position)

    def count_unmoved(self, store_id: str) -> int:
        query = "SELECT count(*) FROM entries WHERE store = ? AND searchable AND NOT moved"
        return int(self._database.value(query, store_id))

    def set_moved(self, store_id: str, file_id: str, *, moved: bool) -> None:
        update = "UPDATE entries SET moved = ? WHERE store = ? AND file = ?"
        self._database.execute(update, moved, store_id, file_id)

    def forget_moves(self, store_id: str) -> None:
        self._database.execute("UPDATE entries SET moved = 0 WHERE store = ? AND moved", store_id)

    def _update(self, entry: Entry, changes: str, *values: object) -> None:
        """Not by position: a new entry may take that of one whose store was deleted."""
        update = f"UPDATE entries SET {changes} WHERE file = ? AND store = ? AND revision = ? AND lane = ?"
        self._database.execute(update, *values, entry.file_id, entry.store_id, entry.revision, entry.lane)


def _as_json(gaps: Sequence[Gap]) -> str:
    return json.dumps([[gap.part, gap.reason, gap.page, gap.awaits_ocr] for gap in gaps])
