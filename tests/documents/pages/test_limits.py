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
    found = read(*arguments)
    order = found[0].frames[0].words[0].text
    if order == "Crash":
        os._exit(1)
    held = b"x" * (2**28 * (order == "Swell"))
    time.sleep({"Dawdle": 0.9, "Hang": 30, "Swell": 30}.get(order, 0))
    return found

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


@pytest.mark.parametrize("order", ["Crash", "Hang", "Swell"])
def test_a_page_that_breaks_the_reader_is_a_gap(extract, monkeypatch, order):
    monkeypatch.setattr(extract.reader, "_max_memory_bytes", 2**28)
    if order == "Hang":
        # The limit is short for the first process only, so that the second has time to start.
        monkeypatch.setattr(extract.reader, "_timeout_seconds", 2)
        start = extractor.Child

        def restart(*arguments, **options):
            extract.reader._timeout_seconds = 120
            return start(*arguments, **options)

        monkeypatch.setattr(extractor, "Child", restart)
    document = extract("Read", order, "Read")
    assert [block.page for block in document.blocks] == [1, 3]
    assert [(gap.part, gap.awaits_ocr) for gap in document.gaps] == [("page 2", False)]


def test_a_file_of_such_pages_fails(extract, monkeypatch):
    monkeypatch.setattr(extractor, "_MOST_FAILED_PAGES", 1)
    with pytest.raises(ExtractionError, match="crashed"):
        extract("Crash", "Read", "Crash")
