"""Makes sure that the data folder is usable, and private to its user."""

import logging
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from rushlight.errors import RushlightError

logger = logging.getLogger(__name__)

_OTHERS = stat.S_IRWXG | stat.S_IRWXO
# What may have been made under a looser umask. The rest of a shared folder is not ours to close.
_ENTRIES = (
    "models",
    "files",
    "stores",
    "library.db*",
    "responses.db*",
    "chats.db*",
    "peaks.json",
    "config.toml",
    "indexer.lock",
)


def make_private(home: Path) -> None:
    """Creates the folder if need be. What lies inside is then out of others' reach, whatever its own mode."""
    try:
        home.mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
    except OSError as error:
        raise RushlightError(
            "invalid_request",
            f"The data folder {home} cannot be made: {error.strerror}. Set RUSHLIGHT_HOME to another.",
            param="home",
        ) from None
    if not os.access(home, os.W_OK | os.X_OK):
        message = f"The data folder {home} is read-only. Make it writable, or set RUSHLIGHT_HOME to another."
        raise RushlightError("invalid_request", message, param="home")
    mode = home.stat().st_mode
    # Windows has access lists in place of modes, and those of a user's profile are private already.
    if sys.platform == "win32" or not mode & _OTHERS:
        return
    if not mode & stat.S_ISVTX:  # Closing a folder such as /tmp would break every other program.
        with suppress(OSError):
            home.chmod(stat.S_IRWXU)
            return
    _close_each_entry(home)


def keep_new_files_private() -> None:
    """In this process and its children."""
    os.umask(os.umask(_OTHERS) | _OTHERS)


def _close_each_entry(home: Path) -> None:
    keep_new_files_private()
    for path in [path for pattern in _ENTRIES for path in home.glob(pattern)]:
        with suppress(OSError):
            status = path.lstat()
            if sys.platform != "win32" and status.st_uid == os.geteuid() and not path.is_symlink():
                path.chmod(stat.S_IMODE(status.st_mode) & ~_OTHERS)
    logger.warning(
        "Other users can read the names in the data folder %s, which is shared or not yours, and may be able "
        "to add files. Set home to a folder of your own.",
        home,
    )
