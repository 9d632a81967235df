"""The records of deletions whose bytes are still to go. Each is written by the commit that deletes."""

from collections.abc import Collection
from dataclasses import dataclass

from rushlight_rag.library.records.stores import IndexKind
from rushlight_rag.sqlite import Database


@dataclass(frozen=True)
class RetiredIndex:
    name: str
    store_id: str
    kind: IndexKind


class Deletions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_file(self, file_id: str) -> None:
        """For one that is deleted, or has lost text that may have been quoted."""
        self._database.execute("INSERT INTO erasures (file) VALUES (?)", file_id)

    def files(self) -> dict[int, str]:
        return dict(self._database.execute("SELECT number, file FROM erasures"))

    def finish_files(self, numbers: Collection[int]) -> None:
        with self._database.transaction():
            for number in numbers:
                self._database.execute("DELETE FROM erasures WHERE number = ?", number)

    def add_index(self, index: RetiredIndex) -> None:
        insert = "INSERT OR IGNORE INTO retired_indexes VALUES (?, ?, ?)"
        self._database.execute(insert, index.name, index.store_id, index.kind)

    def indexes(self) -> list[RetiredIndex]:
        return [RetiredIndex(*row) for row in self._database.execute("SELECT * FROM retired_indexes")]

    def finish_index(self, index: RetiredIndex) -> None:
        self._database.execute("DELETE FROM retired_indexes WHERE name = ?", index.name)
