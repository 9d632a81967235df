"""Gets the document of a queued file, wherever its bytes lie."""

import os
import re
import stat
from pathlib import PurePath

from rushlight_rag.library.ingest.pacing import AbandonedError, Pacer
from rushlight_rag.library.records.entries import Entry
from rushlight_rag.library.records.files import FileRecord, Original
from rushlight_rag.library.records.tables import Records
from rushlight_rag.library.roots.credentials import CREDENTIALS_REASON, holds_credentials
from rushlight_rag.library.uploads import Uploads
from rushlight_rag.read import Document, ExtractionError, Extractor, Paragraph
from rushlight_rag.read.document import in_words


def source_of(file: FileRecord, entry: Entry) -> str | None:
    """All that a file's chunks follow from, but for the reader."""
    if file.owner_id and not file.sha256:
        return None
    kind = "note" if file.note_key is not None else _ending(file.name)
    return f"{file.sha256 or file.id} {entry.options.chunk_tokens} {entry.options.overlap_tokens} {kind}"


def _ending(name: str) -> str:
    """A name's last part but one tells the format only inside gzip. Elsewhere it may be anything."""
    suffixes = PurePath(name.lower()).suffixes
    return "".join(suffixes[-2:]) if suffixes[-1:] == [".gz"] else "".join(suffixes[-1:])[1:]


class FileReader:
    def __init__(self, records: Records, uploads: Uploads, pacer: Pacer, max_file_bytes: int) -> None:
        self._records = records
        self._uploads = uploads
        self._pacer = pacer
        self._max_file_bytes = max_file_bytes

    def read(self, file: FileRecord, entry: Entry, extractor: Extractor) -> tuple[Document, bool]:
        """The document, and whether it was made from the bytes that the record describes."""
        if file.note_key is not None:
            paragraphs = re.split(r"\n\s*\n", self._records.notes.text(file.id))
            return Document(tuple(Paragraph(text) for text in map(str.strip, paragraphs) if text)), True
        if file.bytes > self._max_file_bytes:
            limit = in_words(self._max_file_bytes)
            message = f"The file is larger than the limit of {limit}. Split it, or raise limits.upload_bytes."
            raise ExtractionError("too_large", message)
        if file.original:
            self._is_as_recorded(file.id, file.original, entry)
            if holds_credentials(file.original.path):
                raise ExtractionError("credentials", CREDENTIALS_REASON)
        try:
            document = extractor.extract(self._uploads.path_of(file), file.name, ocr=entry.lane == "ocr")
        finally:
            self._pacer.give_way()  # A reader that was ended by a shutdown is no fault of the file.
            is_as_recorded = file.original is None or self._is_as_recorded(file.id, file.original, entry)
        return document, is_as_recorded

    def _is_as_recorded(self, file_id: str, original: Original, entry: Entry) -> bool:
        """Abandons a file that is not there: only a look at its whole folder can tell what became of it."""
        status = _regular_file(original.path)
        if status and original.seen.matches(status):
            return True
        if entry.status != "in_progress":
            self._records.queue.pass_to(entry, None)  # It was only to be read again, so it stays as it is.
            raise AbandonedError
        if status:
            self._records.files.distrust_sighting(file_id)
            return False
        with self._records.transaction():
            # Within the commit, so that neither a rename nor the file's return can come between.
            if self._records.queue.still_wanted(entry) and not _regular_file(original.path):
                self._records.files.hide([file_id])
        raise AbandonedError


def _regular_file(path: str) -> os.stat_result | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None
