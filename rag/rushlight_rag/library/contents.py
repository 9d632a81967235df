"""Gives a file's bytes, its text or a picture of its page back to a client."""

import os
from io import BytesIO
from typing import BinaryIO

from rushlight_rag.errors import RagError
from rushlight_rag.library.indexes.writer import IndexWriter
from rushlight_rag.library.records.entries import Entry
from rushlight_rag.library.records.files import FileRecord
from rushlight_rag.library.records.tables import Records
from rushlight_rag.library.uploads import Uploads
from rushlight_rag.read import DrawnPage, ExtractionError, Extractor


class Contents:
    """A file in a user's folder is given only as it was indexed: the rest of the folder was never shared."""

    def __init__(self, records: Records, uploads: Uploads, writer: IndexWriter, extractor: Extractor) -> None:
        self._records = records
        self._uploads = uploads
        self._writer = writer
        self._extractor = extractor

    def open(self, file: FileRecord) -> BinaryIO:
        if file.note_key is not None:
            return BytesIO(self._records.notes.text(file.id).encode())
        gone = RagError(
            "not_found", f"The file {file.id} is not indexed, or has changed or moved since. Ingest it again."
        )
        if file.original and not self._records.entries.findable([file.id]):
            raise gone
        try:
            stream = self._uploads.path_of(file).open("rb")
        except OSError as error:
            raise gone from error
        if file.original and not file.original.seen.matches(os.fstat(stream.fileno())):
            stream.close()
            raise gone
        return stream

    def text(self, entry: Entry) -> str:
        file = self._records.files.get(entry.file_id)
        if file.note_key is not None:
            return self._records.notes.text(file.id)
        try:
            with self.open(file):
                document = self._extractor.extract(self._uploads.path_of(file), file.name)
        except ExtractionError as error:
            raise RagError("unsupported_content", error.message) from error
        if any(
            gap.awaits_ocr for gap in document.gaps
        ):  # The index has what would take minutes to recognise.
            return self._indexed_text(entry)
        return document.text

    def page(self, file: FileRecord, number: int) -> DrawnPage:
        if file.note_key is not None:
            raise RagError("unsupported_content", "A note has no pages.")
        try:
            with self.open(file):
                return self._extractor.draw(self._uploads.path_of(file), number)
        except ExtractionError as error:
            raise RagError("unsupported_content", error.message) from error

    def _indexed_text(self, entry: Entry) -> str:
        parts, heading = [], ""
        for chunk, _ in self._writer.held(entry.store_id, entry.file_id)[1]:
            parts += [chunk.heading, chunk.text] if chunk.heading != heading else [chunk.text]
            heading = chunk.heading
        return "\n\n".join(filter(None, parts))
