"""Every kind of record, in the one database."""

from collections.abc import Callable
from pathlib import Path

from rushlight_rag.library.records.batches import Batches
from rushlight_rag.library.records.deletions import Deletions
from rushlight_rag.library.records.documents import DocumentRecords
from rushlight_rag.library.records.entries import Entries
from rushlight_rag.library.records.files import Files
from rushlight_rag.library.records.notes import Notes
from rushlight_rag.library.records.queue import Queue
from rushlight_rag.library.records.roots import Roots
from rushlight_rag.library.records.schema import MIGRATIONS
from rushlight_rag.library.records.stores import Stores
from rushlight_rag.sqlite import Database


class Records(Database):
    def __init__(self, path: Path, clock: Callable[[], float]) -> None:
        super().__init__(path, MIGRATIONS)
        self.files = Files(self, clock)
        self.notes = Notes(self, self.files)
        self.stores = Stores(self, clock)
        self.entries = Entries(self, clock)
        self.queue = Queue(self, self.entries)
        self.batches = Batches(self, self.entries, clock)
        self.roots = Roots(self)
        self.deletions = Deletions(self)
        self.documents = DocumentRecords(self, clock)
