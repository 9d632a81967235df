"""One server to a data folder: a lock that dies with its process, and a note that says who holds it."""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel

from rushlight.device.home import make_private
from rushlight.errors import RushlightError

logger = logging.getLogger(__name__)

_NOTE = "server.json"
_PATIENCE_SECONDS = 1  # A command holds the lock for a moment, to see whether it is free.


class Address(BaseModel):
    url: str  # without `/v1`
    unix_socket: str | None
    api_key: str | None
    pid: int | None = None
    model: str | None = None  # the one that `serve` was given
    stop_token: str | None = None


class Note(BaseModel):
    pid: int
    folder: tuple[int, int]  # Device and inode, which tell a copy of the folder from the original.
    address: Address | None  # None until it listens, and under another program's ASGI server


@contextmanager
def occupied(home: Path) -> Iterator[None]:
    make_private(home)
    lock = _lock(home)
    try:
        lock.acquire(timeout=_PATIENCE_SECONDS)
    except Timeout:
        raise _taken(home) from None
    try:
        announce(home, None)
        try:
            yield
        finally:
            (home / _NOTE).unlink(missing_ok=True)
    finally:
        lock.release()


def announce(home: Path, address: Address | None) -> None:
    """For the server that occupies the folder."""
    path = home / _NOTE
    path.unlink(missing_ok=True)
    try:
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(
            Note(pid=os.getpid(), folder=_identity(home), address=address).model_dump_json(), "utf-8"
        )
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        if address:  # The server still starts, since deleting through it is the way to make room.
            logger.warning(
                "The disk of %s is full, so commands will not find this server by themselves.", home
            )


def occupant(home: Path) -> Note | None:
    """The server that is running on this very folder. A note alone proves nothing: pids are used again."""
    if (note := _read(home)) is None or note.folder != _identity(home):
        return None
    try:
        with _lock(home).acquire(timeout=0):
            return None
    except Timeout:
        return note


def is_a_copy(home: Path) -> bool:
    """Whether it was copied from a folder while a server ran there, and has had none of its own since."""
    return (note := _read(home)) is not None and note.folder != _identity(home)


def _lock(home: Path) -> BaseFileLock:
    return FileLock(home / "server.lock", mode=0o600, thread_local=False)


def _identity(home: Path) -> tuple[int, int]:
    status = home.stat()
    return status.st_dev, status.st_ino


def _read(home: Path) -> Note | None:
    try:
        return Note.model_validate_json((home / _NOTE).read_bytes())
    except (OSError, ValueError):
        return None


def _taken(home: Path) -> RushlightError:
    first = "Another server"
    if note := _read(home):
        place = f" at {note.address.unix_socket or note.address.url}" if note.address else ""
        first = f"The server{place} (pid {note.pid})"
    message = f"{first} is using the data folder {home}. Stop it, or set RUSHLIGHT_HOME to another folder."
    return RushlightError("invalid_request", message, param="home")
