"""The thread that waits for changes in every followed folder. An event is only a hint to look again."""

import logging
import sys
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress

from rushlight_rag.library.ingest.pacing import AbandonedError
from rushlight_rag.library.records.roots import Roots
from rushlight_rag.library.roots.folders import Folders
from rushlight_rag.library.roots.following import Following
from rushlight_rag.library.roots.paths import as_text

logger = logging.getLogger(__name__)

_TICK_MS = 200
_ROOTS_SECONDS = 1.0
_FIRST_LOOK_SECONDS = 1.0
_HUNG_DRIVE_SECONDS = 5.0
# On Linux a recursive watch would follow links and enter what is ignored. Elsewhere it is one cheap handle.
_WATCHES_EACH_FOLDER = sys.platform == "linux"


class Watcher:
    def __init__(
        self, roots: Roots, folders: Folders, rescan_seconds: float, stopping: threading.Event
    ) -> None:
        self._roots = roots
        self._folders = folders
        self._rescan_seconds = rescan_seconds
        self._stopping = stopping
        self._followed: dict[str, Following] = {}
        self._roots_due = 0.0
        self._has_looked = threading.Event()
        self._has_warned = False
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        """Waits a moment, so that the files of any ordinary folder are counted from the first request on."""
        self._load_roots()
        self._thread.start()
        self._has_looked.wait(_FIRST_LOOK_SECONDS)

    def join(self) -> None:
        """Call this once `stopping` is set."""
        if self._thread.is_alive():
            self._thread.join(_HUNG_DRIVE_SECONDS)

    def is_listing(self, store_id: str) -> bool:
        following = self._followed.get(store_id)
        return following is not None and not following.has_been_listed

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                with suppress(AbandonedError):
                    self._watch_until_the_folders_differ()
            except Exception:
                if not self._stopping.is_set():
                    logger.exception("Following the folders is held up, and will be tried again")
                self._stopping.wait(10)

    def _watch_until_the_folders_differ(self) -> None:
        self._look()
        self._has_looked.set()
        places = self._places()
        with closing(self._events(places)) as events:
            for tick, paths in enumerate(events):
                for following in self._followed.values():
                    if tick == 0:  # What happened before the watch was set up sent no event.
                        following.look_soon()
                    for path in paths:
                        following.note_event(path)
                # A folder that is made anew may get its old inode, but not its old watch.
                if places.keys() & paths or (self._look() and self._places() != places):
                    return

    def _events(self, places: dict[str, int]) -> Generator[list[str]]:
        """The paths that changed, several times a second. Without events, the rescans go on."""
        if places:
            from watchfiles import watch

            logging.getLogger("watchfiles").setLevel(logging.WARNING)
            try:
                for changes in watch(
                    *places,
                    watch_filter=None,
                    debounce=_TICK_MS,
                    step=_TICK_MS // 2,
                    rust_timeout=_TICK_MS,
                    yield_on_timeout=True,
                    stop_event=self._stopping,
                    force_polling=False,
                    recursive=not _WATCHES_EACH_FOLDER,
                    ignore_permission_denied=True,
                ):
                    yield [path for _, path in changes]
            except (OSError, RuntimeError) as error:
                self._warn_once(error)
        deadline = time.monotonic() + (self._rescan_seconds if self._has_warned else _ROOTS_SECONDS)
        while not self._stopping.wait(_TICK_MS / 1000) and (not places or time.monotonic() < deadline):
            yield []

    def _warn_once(self, error: Exception) -> None:
        """A folder that has just gone, or a name that is not UTF-8, ends a watch too. The next one works."""
        if isinstance(error, OSError) and not isinstance(error, FileNotFoundError) and not self._has_warned:
            self._has_warned = True
            message = "The folders cannot be watched (%s), so changes are found every %g seconds."
            logger.warning(message, error, self._rescan_seconds)

    def _look(self) -> bool:
        """Whether any folder was looked at."""
        has_changed = time.monotonic() >= self._roots_due and self._load_roots()
        return any([following.look_if_due() for following in self._followed.values()]) or has_changed  # noqa: C419

    def _load_roots(self) -> bool:
        """Another process may have added one. Whether any came or went."""
        self._roots_due = time.monotonic() + _ROOTS_SECONDS
        earlier, followed = self._followed, {}
        for store_id, roots in self._roots.followed().items():
            following = earlier.get(store_id)
            if following is None or following.roots != roots:
                following = Following(self._folders, store_id, roots, self._rescan_seconds)
            following.notice_mounts()
            followed[store_id] = following
        self._followed = followed
        return followed != earlier

    def _places(self) -> dict[str, int]:
        """With the inode of each, since a watch stays with a folder that is replaced."""
        places = {}
        for following in self._followed.values():
            places.update(following.places(each_folder=_WATCHES_EACH_FOLDER))
        return {place: inode for place, inode in places.items() if as_text(place) == place}
