"""Bad files fail quickly and in a user's words, and the reader of each good one is on record."""

import gzip
import io
import random
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from rushlight_rag.chunk import chunk_document
from rushlight_rag.read import ExtractionError, all_readers, is_outdated, registry
from tests.support.documents import epub, zipped
from tests.support.office import compound, odf, sheet_xlsx, word
from tests.support.tables import biff, xls

FIXTURES = Path(__file__).parents[2] / "fixtures" / "office"
BILLION = 'number-rows-repeated="999999999"'
REPEATED = f"<table><table-row {BILLION}><table-cell><p>x</p></table-cell></table-row></table>"
ENTITY = '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>'
BOMB = gzip.compress(bytes(2**21))


def wrapped(content, times):
    return wrapped(gzip.compress(content), times - 1) if times else content


def in_bzip2(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_BZIP2) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


BAD_FILES = {
    "blank.txt": (b" \r\n", "empty"),
    "blank.docx": (word("<p/>"), "empty"),
    "cut.docx": (word("<p/>")[:200], "damaged"),
    "broken.docx": (word("<p>"), "damaged"),
    "text.xlsx": (b"not a workbook", "damaged"),
    "cut.txt.gz": (gzip.compress(b"words")[:-6], "damaged"),
    "entity.odt": (odf("text", "", **{"styles.xml": ENTITY}), "damaged"),
    "entity.docx": (word("", styles=ENTITY.encode("utf-16")), "damaged"),
    "defaults.docx": (
        word("<p><r><t>a</t></r></p>", styles='<!DOCTYPE a [<!ATTLIST a b CDATA "x">]><a/>'),
        "damaged",
    ),
    "bzip2.odt": (in_bzip2({"mimetype": "application/vnd.oasis.opendocument.text"}), "unsupported"),
    "locked.docx": (compound({"EncryptedPackage": b"x"}), "encrypted"),
    "locked.doc": (compound({"WordDocument": bytes(11) + b"\1"}), "encrypted"),
    "locked.xls": (xls(definitions=biff(0x2F)), "encrypted"),
    "locked.odt": (odf("text", "", **{"META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
    "locked.epub": (epub("<p>x</p>", encrypted="book/part%200.xhtml"), "encrypted"),
    "word6.doc": (compound({"WordDocument": b"\xdc\xa5\x65" + bytes(20)}), "unsupported"),
    "old.ppt": (compound({"PowerPoint Document": b"x"}), "unsupported"),
    "files.zip": (zipped({"a.txt": "text"}), "unsupported"),
    "program.bin": (bytes(range(256)) * 8, "unsupported"),
    "program.exe": (b"MZ\x00\x01\x02\xff" * 99, "unsupported"),
    "long.txt": (b"a" * 2**21, "too_large"),
    "bomb.docx": (word(" " * 2**21), "too_large"),
    "bomb.gz": (BOMB, "too_large"),
    "bomb.eml": (
        b"Content-Type: application/gzip\nContent-Transfer-Encoding: binary\n\n" + BOMB,
        "too_large",
    ),
    "onion.gz": (wrapped(b"words", 20), "too_large"),
    "repeated.ods": (odf("spreadsheet", REPEATED), "too_large"),
    "repeated.odt": (odf("text", REPEATED), "too_large"),
    "diagonal.csv": ("\n".join("," * n + "x" for n in range(1000)), "too_large"),
    "merged.xlsx": (
        sheet_xlsx("<row><c><v>1</v></c></row>" * 999, '<mergeCell ref="A1:A999"/>' * 999),
        "too_large",
    ),
    "inserted.docx": (word('<altChunk r:id="aFChunk"/>' * 999, aFChunk="x " * 9999), "too_large"),
    "deep.docx": (word("<p>" + "<sdt>" * 5000 + "</sdt>" * 5000 + "</p>"), "too_large"),
    "deep.rtf": (b"{\\rtf1" + b"{" * 5000, "too_large"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_fails_with_its_reason_in_plain_words(document, name):
    content, code = BAD_FILES[name]
    with pytest.raises(ExtractionError) as caught:
        document(name, content, limit=2**20)
    assert caught.value.code == code
    assert not re.search(r"Error|NUL|bytes|\d{4}", caught.value.message)


def test_mail_inside_mail_is_read_only_so_deep(document):
    found = document("a.eml", "Subject: Fwd\nContent-Type: message/rfc822\n\n" * 30 + "Subject: Last\n\nx")
    assert "Last" not in found.text
    assert ["too many other files" in gap.reason for gap in found.gaps] == [True]


def test_a_part_outside_the_file_is_a_gap_and_is_not_opened(document, tmp_path):
    (tmp_path / "content.xml").write_text("<math><mi>private</mi></math>")
    found = document("a.odt", odf("text", f'<p>See<frame><object href="{tmp_path}"/></frame></p>'))
    assert (found.text, [gap.part for gap in found.gaps]) == ("See", ["a linked object"])


@pytest.mark.parametrize("name", ["lease.doc", "lease.rtf", "budget.xls"])
def test_a_corrupted_file_is_read_or_refused_but_never_hangs(document, name):
    whole, chance, outcomes = gzip.decompress((FIXTURES / f"{name}.gz").read_bytes()), random.Random(1), set()
    for _ in range(25):
        content = bytearray(whole)
        for _ in range(20):
            content[chance.randrange(512, len(content))] = chance.choice(b"\0\1\x7f\xff{}\\")
        try:
            outcomes.add(bool(document(name, bytes(content)).blocks))
        except ExtractionError as error:
            outcomes.add(error.code)
    assert True in outcomes


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.md", "# Buy milk"), ("a.html", "<title>Buy milk</title>"), ("a.eml", "Subject: Buy milk\n\n")],
)
def test_a_note_with_only_a_title_is_a_document(document, name, content):
    assert [chunk.text for chunk in chunk_document(document(name, content), len, 200)] == ["Buy milk"]


def test_a_file_is_outdated_only_by_a_reader_that_it_used(document, monkeypatch):
    table, text, failed = document("a.csv.gz", gzip.compress(b"a,b")), document("a.txt", "a"), all_readers()
    readers = "", table.reader, text.reader, failed
    assert list(map(is_outdated, readers)) == [True, False, False, False]
    improved = [replace(f, version=f.version + (f.name == "csv")) for f in registry.FORMATS]
    monkeypatch.setattr(registry, "FORMATS", improved)
    assert list(map(is_outdated, readers)) == [True, True, False, True]


def test_installing_ocr_outdates_what_lacked_it(monkeypatch):
    monkeypatch.setattr(registry, "has_ocr", lambda: False)
    readers = registry.WITHOUT_OCR, all_readers()
    assert not any(map(is_outdated, readers))
    monkeypatch.setattr(registry, "has_ocr", lambda: True)
    assert all(map(is_outdated, readers))
