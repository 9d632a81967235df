"""Decides what became of a file that a listing lacks. What is absent is not thereby deleted."""

import os
import stat
from collections.abc import Collection
from typing import Literal

from rushlight_rag.library.records.files import Original
from rushlight_rag.library.roots.paths import lies_in
from rushlight_rag.library.roots.walk import Listing

Fate = Literal["deleted", "absent", "unchanged"]


def fate_of(original: Original, listing: Listing, seen_emptied: Collection[str]) -> Fate:
    """`seen_emptied` are the vacant roots that stayed in place, under watch, while their files went."""
    path, mount = original.path, original.seen.mount
    if lies_in(path, listing.ignored):
        return "deleted"
    try:
        if stat.S_ISREG(os.lstat(path).st_mode) and not _is_behind_a_link(path, listing):
            return "unchanged"  # It was not looked at, or has come since.
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError:
        return "absent" if lies_in(path, listing.vacant) else "unchanged"
    if mount and not os.path.ismount(mount):
        return "absent"
    return "absent" if lies_in(path, listing.vacant) and not lies_in(path, seen_emptied) else "deleted"


def _is_behind_a_link(path: str, listing: Listing) -> bool:
    return lies_in(path, listing.problems) and not lies_in(path, listing.not_entered)
