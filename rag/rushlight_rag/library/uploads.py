"""The bytes of uploaded files.

They arrive under a name that ends in `.part`, and take their real name once their record is committed. So a
file under its real name was acknowledged, and only the record of its deletion may remove it.
"""

import logging
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from rushlight_rag.library.disk import disk_errors
from rushlight_rag.library.records.files import FileRecord, Files
from rushlight_rag.library.records.paging import new_id

logger = logging.getLogger(__name__)


class Uploads:
    def __init__(self, folder: Path, files: Files) -> None:
        self._folder = folder
        self._files = files

    def path_of(self, file: FileRecord) -> Path:
        return Path(file.original.path) if file.original else self._folder / file.id

    def receive(self, name: str, purpose: str, content: BinaryIO, lifetime_seconds: int | None) -> FileRecord:
        file_id = new_id("file-")
        arriving = self._folder / f"{file_id}.part"
        with disk_errors(self._folder):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            try:
                with arriving.open("xb") as copy:
                    shutil.copyfileobj(content, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
                    size = copy.tell()
                self._files.add_upload(file_id, name, purpose, size, lifetime_seconds)
            except BaseException:
                arriving.unlink(missing_ok=True)
                raise
            with suppress(FileNotFoundError):  # It has been deleted already.
                arriving.rename(self._folder / file_id)
        return self._files.get(file_id)

    def erase(self, file_ids: Collection[str]) -> set[str]:
        """Returns those that remain. Windows refuses to delete a file that a reader has open."""
        remaining = set(file_ids)
        for file_id in file_ids:
            with suppress(OSError):
                (self._folder / f"{file_id}.part").unlink(missing_ok=True)
                (self._folder / file_id).unlink(missing_ok=True)
                remaining.discard(file_id)
        return remaining

    def recover(self) -> None:
        """Finishes or drops the uploads that a kill cut short. Call it while none is arriving."""
        known, strays = self._files.ids(), 0
        with disk_errors(self._folder):
            for path in list(self._folder.glob("file-*")):
                if path.suffix != ".part":
                    strays += path.name not in known
                elif path.stem in known:
                    path.rename(path.with_suffix(""))
                else:
                    path.unlink()
        if strays:
            logger.warning(
                "library.db has no record of %d uploads in %s. They are kept: restore it to have them back.",
                *(strays, self._folder),
            )
