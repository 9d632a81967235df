"""Lists the documents under a store's roots."""

import os
import stat
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from rushlight_rag.library.records.files import Sighting
from rushlight_rag.library.records.roots import path_digest
from rushlight_rag.library.roots.ignore import IGNORE_FILE, Rules, is_hidden
from rushlight_rag.library.roots.paths import as_text, lies_in, outermost, start_below, upwards


@dataclass
class Listing:
    roots: frozenset[str]
    files: dict[str, Sighting] = field(default_factory=dict)
    folders: dict[str, int] = field(default_factory=dict)
    """Those that were entered, each with its inode."""
    ignored: set[str] = field(default_factory=set)
    not_entered: set[str] = field(default_factory=set)
    """Nothing is known of what lies at or under these."""
    vacant: set[str] = field(default_factory=set)
    """The outermost roots that show no document: they are missing, unreadable or empty."""
    problems: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Avoided:
    own_folders: Collection[str]
    own_logs: Collection[tuple[int, int]]
    """By device and inode."""
    forgotten: Collection[str]
    """By `path_digest`."""


def list_documents(roots: Collection[str], all_roots: Collection[str], avoided: Avoided) -> Listing:
    """`all_roots` are the store's. Those inside `roots` are listed too, and the outermost gives labels."""
    chosen = frozenset(roots)
    listing = Listing(chosen, vacant={outermost(root, chosen) for root in chosen})
    walk = _Walk(listing, avoided)
    for root in sorted(chosen | {root for root in all_roots if lies_in(root, chosen)}):
        before = len(listing.files)
        walk.add_root(root, outermost(root, all_roots))
        if len(listing.files) > before:
            listing.vacant.discard(outermost(root, chosen))
    return listing


class _Walk:
    """Follows no links: they could lead out of the folder that the user chose to share."""

    def __init__(self, listing: Listing, avoided: Avoided) -> None:
        self.listing = listing
        self._avoided = avoided
        self._is_mount = cache(os.path.ismount)

    def add_root(self, root: str, top: str) -> None:
        if root in self.listing.files or root in self.listing.folders:
            return
        try:
            status = os.lstat(root)
            mount = next(filter(self._is_mount, upwards(root)), None)
            if stat.S_ISDIR(status.st_mode):
                self._add_tree(root, status, mount, self._rules_above(root), start_below(top))
            else:
                self._add_file(
                    root, status, mount, start_below(top if top != root else str(Path(root).parent))
                )
        except FileNotFoundError:
            pass
        except (OSError, ValueError) as error:
            self._give_up(root, error)

    def _rules_above(self, root: str) -> Rules:
        rules = Rules()
        for folder in reversed(list(upwards(root))[1:]):
            rules = rules.within(folder)
        return rules

    def _add_tree(
        self, root: str, own: os.stat_result, mount: str | None, rules: Rules, label_start: int
    ) -> None:
        pending = [(root, own, mount, rules)]
        while pending:
            folder, own, mount, rules = pending.pop()
            try:
                with os.scandir(folder) as scan:
                    children = sorted(scan, key=lambda child: child.name)
                self.listing.folders[folder] = own.st_ino
                if any(child.name == IGNORE_FILE for child in children):
                    rules = rules.within(folder)
            except (OSError, ValueError) as error:
                self._give_up(folder, error)
                continue
            for child in children:
                if (status := self._status_if_wanted(child, rules)) is None:
                    continue
                if not stat.S_ISDIR(status.st_mode):
                    self._add_file(child.path, status, mount, label_start)
                else:
                    is_mount = status.st_dev != own.st_dev and self._is_mount(child.path)
                    pending.append((child.path, status, child.path if is_mount else mount, rules))

    def _status_if_wanted(self, child: os.DirEntry[str], rules: Rules) -> os.stat_result | None:
        try:
            if is_hidden(child.name) or child.path in self._avoided.own_folders:
                self.listing.not_entered.add(child.path)
            elif rules.ignores(child.path, is_folder=(is_folder := child.is_dir(follow_symlinks=False))) or (
                is_folder and path_digest(child.path) in self._avoided.forgotten
            ):
                self.listing.ignored.add(child.path)
            else:
                return child.stat(follow_symlinks=False)
        except OSError as error:
            self._give_up(child.path, error)
        return None

    def _add_file(self, path: str, status: os.stat_result, mount: str | None, label_start: int) -> None:
        if (status.st_dev, status.st_ino) in self._avoided.own_logs:
            self.listing.ignored.add(path)
        elif stat.S_ISREG(status.st_mode):
            label = as_text(path[label_start:]).replace(os.sep, "/")
            stamps = status.st_size, status.st_mtime_ns, status.st_ctime_ns
            self.listing.files[path] = Sighting(*stamps, label, mount)
        else:
            self.listing.problems[path] = "It is a link or a device. To index a link's target, name it."

    def _give_up(self, path: str, error: Exception) -> None:
        self.listing.not_entered.add(path)
        if isinstance(error, FileNotFoundError):
            return
        if isinstance(error, OSError):
            what = IGNORE_FILE if str(error.filename).endswith(IGNORE_FILE) else "It"
            self.listing.problems[path] = f"{what} cannot be read: {error.strerror}."
        elif isinstance(error, UnicodeError):
            self.listing.problems[path] = f"{IGNORE_FILE} is not UTF-8. Save it as that."
        else:
            self.listing.problems[path] = f"{IGNORE_FILE} has a line that is no pattern ({error})."
