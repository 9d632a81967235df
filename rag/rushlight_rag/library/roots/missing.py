"""Decides what became of the files that a listing lacks. What is absent is not thereby deleted."""

import os
import stat
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal

from rushlight_rag.library.records.files import FileRecord, Original
from rushlight_rag.library.roots.paths import lies_in
from rushlight_rag.library.roots.walk import Listing

Fate = Literal["deleted", "away", "unchanged"]


class Missing:
    """`seen_emptied` are the vacant roots that stayed in place, under watch, while their files went."""

    def __init__(
        self, known: Mapping[str, FileRecord], listing: Listing, seen_emptied: Collection[str]
    ) -> None:
        self._listing = listing
        self._seen_emptied = seen_emptied
        unlisted = {path: file for path, file in known.items() if path not in listing.files}
        self.under_roots = {path: file for path, file in unlisted.items() if lies_in(path, listing.roots)}
        # Those from elsewhere too, since a whole root may have been renamed.
        self._by_content: dict[str | None, dict[str, FileRecord]] = defaultdict(dict)
        for path, file in unlisted.items():
            self._by_content[file.sha256][path] = file

    def renamed_to(self, path: str, sha256: str | None) -> FileRecord | None:
        """A missing file with the same bytes, which is then missing no more. Its name breaks a tie."""
        candidates, name = self._by_content[sha256] if sha256 else {}, Path(path).name
        while candidates:
            nearby = zip(candidates, range(100), strict=False)
            chosen = next((each for each, _ in nearby if each.endswith(name)), next(iter(candidates)))
            file = candidates.pop(chosen)
            if file.original and self.fate_of(file.original) != "unchanged":
                self.under_roots.pop(chosen, None)
                return file
        return None

    def fate_of(self, original: Original) -> Fate:
        listing, path, mount = self._listing, original.path, original.seen.mount
        if lies_in(path, listing.ignored):
            return "deleted"
        try:
            if stat.S_ISREG(os.lstat(path).st_mode) and not self._is_an_alias(path):
                return "unchanged"  # It was not looked at, or has come since.
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            return "away" if lies_in(path, listing.vacant) else "unchanged"
        if mount and not os.path.ismount(mount):
            return "away"
        return (
            "away" if lies_in(path, listing.vacant) and not lies_in(path, self._seen_emptied) else "deleted"
        )

    def _is_an_alias(self, path: str) -> bool:
        """Whether it is reached through a link, or is a file's old spelling on a disk that ignores case."""
        if lies_in(path, self._listing.problems) and not lies_in(path, self._listing.not_entered):
            return True
        listed = self._by_spelling.get(_folded(path))
        return listed is not None and os.path.samestat(os.lstat(path), os.lstat(listed))

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {_folded(path): path for path in self._listing.files}


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
