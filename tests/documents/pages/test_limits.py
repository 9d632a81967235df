"""The reader's limits apply a page at a time."""

import pytest

from rushlight_child import Child
from rushlight_rag.read import ExtractionError, Extractor, extractor
from tests.support.pages import pdf, text

# The real reader, but each page does what it says.
OBEDIENT = """
import os, time
from rushlight_rag.read import child
from rushlight_rag.read.formats.pdf import reader

def obey(*arguments, read=reader.typed_page):
    page, lack = read(*arguments)
    order = page.frames[0].words[0].text
    if order == "Crash":
        os._exit(1)
    time.sleep(0.9 * (order == "Dawdle"))
    return page, lack

reader.typed_page = obey
child.main()
"""


@pytest.fixture
def extract(tmp_path, monkeypatch):
    (tmp_path / "obedient.py").write_text(OBEDIENT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(extractor, "Child", lambda _, **options: Child("obedient", **options))

    def extract(*orders):
        (path := tmp_path / "a.pdf").write_bytes(bytes(pdf(*(text(60, 300, f"{o} now.") for o in orders))))
        return reader.extract(path)

    with Extractor() as reader:
        extract("Start")  # Starting the process is no part of the short limits below.
        extract.reader = reader
        yield extract


def test_the_time_limit_is_for_each_page(extract, monkeypatch):
    monkeypatch.setattr(extract.reader, "_timeout_seconds", 3)
    document = extract(*["Dawdle"] * 4)
    assert ([block.page for block in document.blocks], document.gaps) == ([1, 2, 3, 4], ())


def test_a_page_that_crashes_the_reader_is_a_gap(extract):
    document = extract("Read", "Crash", "Read")
    assert [block.page for block in document.blocks] == [1, 3]
    assert [(gap.part, gap.awaits_ocr) for gap in document.gaps] == [("page 2", False)]


def test_a_file_of_such_pages_fails(extract, monkeypatch):
    monkeypatch.setattr(extractor, "_MOST_FAILED_PAGES", 1)
    with pytest.raises(ExtractionError, match="crashed"):
        extract("Crash", "Read", "Crash")
