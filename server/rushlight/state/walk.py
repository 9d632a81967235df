"""Lists the documents under a path."""

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rushlight.errors import RushlightError

_HIDDEN_PREFIXES = (".", "~$")  # The second is Office's mark for an open document.
_NEVER_DOCUMENTS = frozenset({"node_modules", "__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini"})


@dataclass
class Listing:
    files: dict[Path, os.stat_result] = field(default_factory=dict)
    not_entered: set[Path] = field(default_factory=set)
    """Nothing is known of what lies at or under these."""
    problems: dict[Path, str] = field(default_factory=dict)


def resolve_roots(paths: Sequence[Path]) -> list[Path]:
    """A root that is missing may be a drive that is not mounted, so it must not pass for an empty one."""
    try:
        roots = [path.expanduser().resolve(strict=True) for path in paths]
        for root in filter(Path.is_dir, roots):
            os.scandir(root).close()
    except OSError as error:
        message = f"{error.filename} cannot be read: {error.strerror}. Nothing was changed. Check the path."
        raise RushlightError("invalid_request", message) from error
    return roots


def list_documents(roots: Sequence[Path], excluded: Sequence[Path]) -> Listing:
    """Follows no links: they could lead out of the folder that the user chose to share."""
    listing = Listing()
    pending = list(roots)
    while pending:
        path = pending.pop()
        try:
            status = path.lstat()
            if stat.S_ISREG(status.st_mode):
                listing.files[path] = status
            elif not stat.S_ISDIR(status.st_mode):
                listing.problems[path] = "It is a link or a device. To index a link's target, name it."
            else:
                for child in sorted(path.iterdir(), reverse=True):
                    if (
                        child.name.startswith(_HIDDEN_PREFIXES)
                        or child.name in _NEVER_DOCUMENTS
                        or child in excluded
                    ):
                        listing.not_entered.add(child)
                    else:
                        pending.append(child)
        except OSError as error:
            listing.not_entered.add(path)
            listing.problems[path] = f"It cannot be read: {error.strerror}."
    return listing
