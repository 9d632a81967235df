"""Gives a file's bytes or its text back to a client."""

import os
from io import BufferedReader

from rushlight.errors import RushlightError
from rushlight.state.entries import Entries
from rushlight.state.files import FileRecord, Files
from rushlight.state.folders import is_unchanged
from rushlight_rag.read import ExtractionError, Extractor


class Contents:
    """A file in a user's folder is given only as it was indexed: the rest of the folder was never shared."""

    def __init__(self, files: Files, entries: Entries, extractor: Extractor) -> None:
        self._files = files
        self._entries = entries
        self._extractor = extractor

    def open(self, file: FileRecord) -> BufferedReader:
        gone = RushlightError(
            "not_found", f"The file {file.id} is not indexed, or has changed or moved since. Ingest it again."
        )
        if file.fingerprint and not self._entries.is_searchable_anywhere(file.id):
            raise gone
        try:
            stream = file.path.open("rb")
        except OSError as error:
            raise gone from error
        if file.fingerprint and not is_unchanged(file.fingerprint, os.fstat(stream.fileno())):
            stream.close()
            raise gone
        return stream

    def text(self, file_id: str) -> str:
        file = self._files.get(file_id)
        try:
            with self.open(file):
                return self._extractor.extract(file.path, file.name).text
        except ExtractionError as error:
            raise RushlightError("unsupported_content", error.message) from error
