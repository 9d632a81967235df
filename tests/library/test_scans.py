"""A file's gaps, and how those that await OCR are filled without holding anything up."""

import threading
from unittest.mock import patch

import pytest

from rushlight_rag.read import Document, ExtractionError, Extractor, Gap, Paragraph
from tests.support.library import add, names_found, serving_words, settled, upload
from tests.support.provisioning import wait_until

TYPED = Paragraph("The typed page.", 1)


class ScanReader:
    """Stands in for the reader of a file whose second page is a scan."""

    def __init__(self):
        self.released = threading.Event()
        self.failure = None

    def __call__(self, path, name, ocr=False):
        if name != "scan.pdf":
            return Document((Paragraph(path.read_text()),))
        if not ocr:
            return Document((TYPED,), (Gap("page 2", "It is a scan.", 2, awaits_ocr=True),))
        assert self.released.wait(60)
        if self.failure:
            raise self.failure
        return Document((TYPED, Paragraph("The scanned page.", 2, ocr=True)))


@pytest.fixture
def reader():
    with patch.object(Extractor, "extract", ScanReader()) as reader:
        yield reader
        reader.released.set()


@pytest.mark.parametrize("ocr_works", [True, False])
def test_typed_pages_and_other_files_do_not_wait_for_ocr(tmp_path, reader, ocr_works):
    reader.failure = None if ocr_works else ExtractionError("timeout", "It took too long.")
    with serving_words(tmp_path) as server:
        stores = server.openai.vector_stores
        store = stores.create(file_ids=[scan := upload(server, "scan.pdf", "-")]).id
        wait_until(lambda: names_found(server, store, "page") == ["scan.pdf"])
        assert add(server, store, "other.txt", "Another.").status == "completed"
        assert stores.files.retrieve(scan, vector_store_id=store).status == "in_progress"
        reader.released.set()
        assert settled(server, store).rushlight["files_with_gaps"] == (not ocr_works)
        entry = stores.files.retrieve(scan, vector_store_id=store)
        gaps = [] if ocr_works else [{"part": "page 2", "page": 2, "reason": "It took too long."}]
        assert (entry.status, entry.gaps) == ("completed", gaps)
        pages = {(hit.page, hit.ocr) for hit in stores.search(store, query="page") if hit.file_id == scan}
        assert pages == ({(1, False), (2, True)} if ocr_works else {(1, False)})
        (text,) = stores.files.content(scan, vector_store_id=store).data
        assert ("The scanned page." in text.text) == ocr_works
