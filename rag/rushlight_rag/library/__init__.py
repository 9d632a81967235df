"""A user's documents: uploads, notes and folders, in searchable stores. `Library` is the one door."""

from rushlight_rag.library.config import Attachment, LibraryConfig, QdrantConfig
from rushlight_rag.library.disk import disk_errors
from rushlight_rag.library.documents.browsing import ListedFolder, Order, View
from rushlight_rag.library.documents.excerpts import excerpt
from rushlight_rag.library.documents.screening import screen
from rushlight_rag.library.door import Library
from rushlight_rag.library.parts import Host
from rushlight_rag.library.records.batches import Batch
from rushlight_rag.library.records.documents import ListedFile, State
from rushlight_rag.library.records.entries import Entry, Options, Status
from rushlight_rag.library.records.files import FileRecord
from rushlight_rag.library.records.paging import Page, PageRequest
from rushlight_rag.library.records.stores import StoreDraft
from rushlight_rag.library.removal import EraseQuotes
from rushlight_rag.library.roots.paths import resolve_roots
from rushlight_rag.library.roots.sync import SyncReport
from rushlight_rag.library.search import best_of
from rushlight_rag.library.store import Store, StoreSummary

__all__ = [
    "Attachment",
    "Batch",
    "Entry",
    "EraseQuotes",
    "FileRecord",
    "Host",
    "Library",
    "LibraryConfig",
    "ListedFile",
    "ListedFolder",
    "Options",
    "Order",
    "Page",
    "PageRequest",
    "QdrantConfig",
    "State",
    "Status",
    "Store",
    "StoreDraft",
    "StoreSummary",
    "SyncReport",
    "View",
    "best_of",
    "disk_errors",
    "excerpt",
    "resolve_roots",
    "screen",
]
