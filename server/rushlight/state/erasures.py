"""Takes a deleted or edited file's text out of a database that keeps answers, whenever they were saved."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rushlight_rag.errors import RagError
from rushlight_rag.sqlite import Database

Texts = Mapping[str, str | None]

_FILES_PER_COMMIT = 64


@dataclass(frozen=True)
class Erasures:
    """The database has the tables `erased_files`, and `sources` with a `file_id` and the column `holder`."""

    database: Database
    holder: str
    text_of: Callable[[str], str | None]
    """The text that a file still has, or None."""
    erase_from: Callable[[str, Texts], None]
    """Rewrites one holder, within a transaction."""
    clock: Callable[[], float]

    def erase_files(self, file_ids: Collection[str]) -> None:
        database, among = self.database, "FROM sources WHERE file_id IN (SELECT value FROM json_each(?))"
        listed = json.dumps(list(file_ids))
        with database.transaction():  # What is saved after this sees to them itself.
            database.execute(
                "REPLACE INTO erased_files SELECT value, ? FROM json_each(?)", self.clock(), listed
            )
            cited = [file_id for (file_id,) in database.execute(f"SELECT DISTINCT file_id {among}", listed)]
        for start in range(0, len(cited), _FILES_PER_COMMIT):
            texts = {file_id: self.text_of(file_id) for file_id in cited[start : start + _FILES_PER_COMMIT]}
            with database.transaction():
                query = f"SELECT DISTINCT {self.holder} {among}"
                for (holder_id,) in database.execute(query, json.dumps(list(texts))):
                    self.erase_from(holder_id, texts)
        database.scrub()

    @contextmanager
    def saving(self, holder_id: str, began: float, file_ids: Collection[str]) -> Iterator[None]:
        """The transaction that saves a turn. What these files lost since it `began` is never committed."""
        texts = {}
        for file_id in self._erased_since(began, file_ids):
            with suppress(RagError):  # Text that cannot be shown to remain is taken for gone.
                texts[file_id] = self.text_of(file_id)
        with self.database.transaction():
            yield
            if erased := self._erased_since(began, file_ids):
                self.erase_from(holder_id, {file_id: texts.get(file_id) for file_id in erased})
        if erased:
            self.database.scrub()

    def _erased_since(self, moment: float, file_ids: Collection[str]) -> list[str]:
        query = """SELECT file_id FROM erased_files
            WHERE file_id IN (SELECT value FROM json_each(?)) AND erased_at >= ?"""
        return [each for (each,) in self.database.execute(query, json.dumps(list(file_ids)), moment)]
