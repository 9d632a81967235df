"""The disk under the data folder: its failures in a user's words, and room kept for when it is full."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rushlight_rag.errors import RagError, disk_full

_RESERVE_BYTES = 4 * 2**20


@contextmanager
def disk_errors(place: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_full(place) from error
        message = f"Writing to {place} failed: {error.strerror}. Check its permissions."
        raise RagError("storage_failed", message) from error


class Reserve:
    """SQLite writes a log even to read or delete. This file of zeros is given up to make room for that."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._path = home / "reserve"

    def keep(self) -> None:
        """Call before adding anything, so that additions never use up the room that was given."""
        with disk_errors(self._home):
            if not self._path.exists():
                if shutil.disk_usage(self._home).free < _RESERVE_BYTES * 1.25:
                    raise disk_full(self._home)
                self._path.write_bytes(bytes(_RESERVE_BYTES))

    def give_up_if_full(self) -> None:
        with suppress(OSError):
            if shutil.disk_usage(self._home).free < _RESERVE_BYTES / 4:
                self._path.unlink()
