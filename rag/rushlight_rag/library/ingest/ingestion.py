"""Takes one queued file to its end: read, chunked, embedded and published, or failed with a reason."""

import logging
from dataclasses import replace

from rushlight_rag.encode.languages import language_of
from rushlight_rag.errors import RagError, UnavailableStoreError
from rushlight_rag.library.disk import Reserve
from rushlight_rag.library.indexes.writer import Embedded, IndexWriter
from rushlight_rag.library.ingest.embedding import Embedding
from rushlight_rag.library.ingest.pacing import AbandonedError
from rushlight_rag.library.ingest.reading import FileReader, source_of
from rushlight_rag.library.notices import Notices
from rushlight_rag.library.records.entries import Entry
from rushlight_rag.library.records.files import FileRecord
from rushlight_rag.library.records.queue import Reading
from rushlight_rag.library.records.tables import Records
from rushlight_rag.read import ExtractionError, Extractor, all_readers, is_outdated

logger = logging.getLogger(__name__)

# After these, the text of an earlier reading is known to be wrong.
_VERDICTS = frozenset({"empty", "credentials"})


def may_pass(error: RagError) -> bool:
    """Whether the same work is likely to succeed a little later."""
    passing = ("insufficient_disk", "insufficient_memory", "model_not_provisioned")
    return isinstance(error, UnavailableStoreError) or error.code in passing


class Ingestion:
    def __init__(
        self, records: Records, reader: FileReader, writer: IndexWriter, reserve: Reserve, notices: Notices
    ) -> None:
        self._records = records
        self._reader = reader
        self._writer = writer
        self._reserve = reserve
        self._notices = notices

    def run(self, entry: Entry, extractor: Extractor, embedding: Embedding) -> None:
        """Raises an error that `may_pass`, and the file then stays queued."""
        try:
            embedding.pacer.give_way()
            self._reserve.keep()
            if file := self._records.files.find(entry.file_id):
                self._index(entry, file, extractor, embedding)
        except AbandonedError:
            pass
        except ExtractionError as error:
            self.fail(entry, error.code, error.message)
        except RagError as error:
            if may_pass(error):
                raise
            self.fail(entry, "server_error", error.message)
        except Exception as error:
            # Only the type: the message may quote the document.
            logger.error("Indexing %s failed with %s", entry.file_id, type(error).__name__)
            self.fail(
                entry, "server_error", "Indexing failed through a fault in Rushlight. Its log shows which."
            )

    def fail(self, entry: Entry, code: str, message: str) -> None:
        """A file whose present text the index has keeps that, if a better reading of it fails."""
        if not self._records.queue.still_wanted(entry):
            return
        reader = "" if code == "server_error" else all_readers()
        has_text = entry.searchable and entry.usage_bytes and entry.lane in ("refresh", "ocr")
        if has_text and code not in _VERDICTS:
            gaps = [replace(g, reason=message, awaits_ocr=False) if g.awaits_ocr else g for g in entry.gaps]
            self._records.queue.keep(entry, reader, gaps)
            return
        with self._records.transaction():
            self._records.queue.fail(entry, code, message, reader)
            file = self._records.files.find(entry.file_id)
            if file and file.owner_id == entry.store_id and entry.searchable:
                self._records.deletions.add_file(file.id)
        if file and message != entry.error_message:
            # An upload's sender is told by the API. For a folder, the log may be all that its owner reads.
            logger.info("Not indexed: %r. %s", file.original.path if file.original else file.id, message)

    def _index(self, entry: Entry, file: FileRecord, extractor: Extractor, embedding: Embedding) -> None:
        source = source_of(file, entry)
        twin, earlier = self._writer.held(entry.store_id, file.id, source)
        embedded: Embedded
        if (
            twin
            and source
            and twin.source == source
            and not (twin.reader is not None and is_outdated(twin.reader))
        ):
            embedded, reading = earlier, Reading(source, twin.reader, twin.gaps)
        else:
            document, is_as_recorded = self._reader.read(file, entry, extractor)
            gaps = [replace(gap, awaits_ocr=gap.awaits_ocr and entry.lane != "ocr") for gap in document.gaps]
            reading = Reading(source if is_as_recorded else None, document.reader or None, tuple(gaps))
            if reading.awaits_ocr and entry.lane == "refresh":
                self._records.queue.pass_to(entry, "ocr")  # Until then, what the index has is no worse.
                return
            chunks = embedding.chunks(document, entry.options)
            embedded = embedding.vectors(chunks, earlier, lambda: self._records.queue.still_wanted(entry))
        language, known = (
            language_of([chunk.text for chunk, _ in embedded]),
            embedding.embedder.card.languages,
        )
        self._writer.publish(
            entry, file, embedding.embedder.spec, embedded, replace(reading, language=language)
        )
        if language and known and language not in known:
            self._notices.log_once(entry.store_id, language)
