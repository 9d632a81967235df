"""Follows one store's folders: looks when there is cause to, and records what has settled."""

import logging
import time
from pathlib import Path

from rushlight_rag.errors import RagError
from rushlight_rag.library.roots.folders import Folders
from rushlight_rag.library.roots.ignore import IGNORE_FILE, is_hidden
from rushlight_rag.library.roots.paths import lies_in
from rushlight_rag.library.roots.settling import SETTLE_SECONDS, Settling
from rushlight_rag.library.roots.sync import Occasion, SyncReport
from rushlight_rag.library.roots.walk import Listing

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 10.0
# However large a folder is, looking takes at most these shares of a core, while it changes and otherwise.
_BUSY_SHARE, _IDLE_SHARE = 0.3, 0.005

_Identity = tuple[int, int] | None


class Following:
    def __init__(self, folders: Folders, store_id: str, roots: frozenset[str], rescan_seconds: float) -> None:
        self.roots = roots
        self.listing = Listing(roots)
        self.has_been_listed = False
        self._folders = folders
        self._store_id = store_id
        self._rescan_seconds = rescan_seconds
        self._settling = Settling()
        self._due = self._not_before = 0.0
        self._settled: set[str] | None = None  # Since the last sync. None until the first.
        self._hidden = 0
        self._reported: dict[str, str] = {}
        self._anchors: dict[str, str] = {}  # Each root that is a folder, and the folder of any other.
        self._identities: dict[str, _Identity] = {}
        self._identities_with_files: dict[str, _Identity] = {}

    def places(self, *, each_folder: bool) -> dict[str, int]:
        """What to watch, with its inode."""
        folders = self.listing.folders
        places = (
            dict(folders) if each_folder else {root: folders[root] for root in self.roots & folders.keys()}
        )
        for root in self.roots - folders.keys():
            if identity := self._identities.get(parent := self._anchors[root]):
                places[parent] = identity[1]
        return places

    def note_event(self, path: str) -> None:
        name, listing = Path(path).name, self.listing
        if name == IGNORE_FILE or path in self.roots:
            self.look_soon()
        elif lies_in(path, self.roots) and not is_hidden(name) and path not in listing.ignored:
            is_shut_out = lies_in(path, listing.not_entered) or lies_in(path, listing.ignored)
            if not is_shut_out or path in listing.problems or str(Path(path).parent) in listing.folders:
                self.look_soon()

    def look_soon(self) -> None:
        self._due = min(self._due, self._not_before)

    def notice_mounts(self) -> None:
        """A drive that comes or goes sends no event."""
        identities = {anchor: _identity(anchor) for anchor in set(self._anchors.values())}
        if identities != self._identities:
            self._identities = identities
            self.look_soon()

    def look_if_due(self) -> bool:
        if time.monotonic() < self._due:
            return False
        try:
            self._look()
        except RagError as error:
            logger.warning("The folders of %s could not be followed. %s", self._store_id, error.message)
            self._due = self._not_before = time.monotonic() + _RETRY_SECONDS
        self.has_been_listed = True
        return True

    def _look(self) -> None:
        began = time.thread_time()
        earlier, self.listing = self.listing, self._folders.look(self._store_id, self.roots)
        cost, now, listing = time.thread_time() - began, time.monotonic(), self.listing
        self._anchors = {
            root: root if root in listing.folders else str(Path(root).parent) for root in self.roots
        }
        self.notice_mounts()
        settled, changing = self._settling.observe(listing.files, now), self._settling.changing
        self._not_before = now + cost / _BUSY_SHARE
        rest = SETTLE_SECONDS if changing else max(self._rescan_seconds, cost / _IDLE_SHARE)
        self._due = max(now + rest, self._not_before)
        identities = {root: self._identities[anchor] for root, anchor in self._anchors.items()}
        self._identities_with_files |= {root: identities[root] for root in self.roots - listing.vacant}
        if self._settled is not None:
            self._settled |= settled
            has_news = self._settled or listing.problems != earlier.problems
            if not (has_news or self._folders.has_news_of_hidden_files(self._store_id, listing)):
                return
        # Where the same folder is still there, no drive has gone: the user has taken its files away.
        before = self._identities_with_files
        emptied = {
            root for root in listing.vacant if identities[root] and identities[root] == before.get(root)
        }
        occasion = Occasion(self._settled, changing=changing, seen_emptied=emptied)
        self._log(self._folders.sync(self._store_id, listing, occasion))
        self._settled = set()

    def _log(self, report: SyncReport) -> None:
        """Only what is new, since the log itself may be copied into the folder."""
        if report.queued or report.removed:
            level = logging.INFO if self._settled is None else logging.DEBUG
            logger.log(level, "%d files to index, %d removed", len(report.queued), report.removed)
        if report.hidden > self._hidden:
            logger.warning("%d files are hidden until their folder is back", report.hidden)
        for path, reason in report.skipped.items():
            if self._reported.get(path) != reason:
                logger.warning("Skipped %r: %s", path, reason)
        self._hidden, self._reported = report.hidden, self._reported | report.skipped


def _identity(folder: str) -> _Identity:
    try:
        status = Path(folder).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
