"""The formats, and which reader made a document. Importing this imports no reader."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from rushlight_rag.read import sniff
from rushlight_rag.read.source import Part, Source

WITHOUT_OCR = "no-ocr"
"""In a reader string: the file has scans, and OCR was not installed."""

Reader = Callable[[Source], Iterable[Part]]


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    version: int
    """Raise it when the reader, or code that it shares, improves: its files are then read again."""
    sniff: Callable[[Source], bool]
    read: Reader

    @property
    def label(self) -> str:
        return f"{self.name}/{self.version}"


def _reader(module: str, function: str) -> Reader:
    def read(source: Source) -> Iterable[Part]:
        reader: Reader = getattr(import_module(f"rushlight_rag.read.formats.{module}"), function)
        return reader(source)

    return read


# The first that fits reads the file, so what content tells comes before what a name tells.
FORMATS = (
    Format("pdf", 2, sniff.is_pdf, _reader("pdf.reader", "read_pdf")),
    Format(
        "picture",
        1,
        sniff.begins(b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*"),
        _reader("picture", "read_picture"),
    ),
    Format("gzip", 1, sniff.begins(b"\x1f\x8b"), _reader("containers.gzipped", "read_gzip")),
    Format("docx", 2, sniff.office_folder("word/"), _reader("word.docx.reader", "read_docx")),
    Format("pptx", 2, sniff.office_folder("ppt/"), _reader("pptx", "read_pptx")),
    Format("xlsb", 1, sniff.holds("xl/workbook.bin"), _reader("sheets.xlsb", "read_xlsb")),
    Format("xlsx", 2, sniff.office_folder("xl/"), _reader("sheets.xlsx", "read_xlsx")),
    Format("epub", 2, sniff.holds("META-INF/container.xml"), _reader("web.epub", "read_epub")),
    Format("odt", 1, sniff.open_document("text"), _reader("odf.documents", "read_odt")),
    Format("ods", 1, sniff.open_document("spreadsheet"), _reader("odf.sheets", "read_ods")),
    Format("odp", 1, sniff.open_document("presentation"), _reader("odf.documents", "read_odp")),
    Format("odg", 1, sniff.open_document("graphics"), _reader("odf.documents", "read_odg")),
    Format("odf", 1, sniff.open_document("chart", "formula"), _reader("odf.objects", "read_object")),
    Format("doc", 1, sniff.holds("worddocument"), _reader("word.doc.reader", "read_doc")),
    Format("xls", 1, sniff.holds("workbook", "book"), _reader("sheets.xls.reader", "read_xls")),
    Format("msg", 1, sniff.holds("__properties_version1.0"), _reader("mail.msg", "read_msg")),
    Format("rtf", 1, sniff.is_rtf, _reader("word.rtf.reader", "read_rtf")),
    Format("mbox", 1, sniff.is_mailbox, _reader("mail.eml", "read_mbox")),
    Format("eml", 1, sniff.is_message, _reader("mail.eml", "read_eml")),
    Format(
        "markdown", 3, sniff.text_named(".md", ".markdown", ".mdx"), _reader("web.markdown", "read_markdown")
    ),
    Format("csv", 2, sniff.text_named(".csv", ".tsv"), _reader("sheets.delimited", "read_csv")),
    Format("html", 2, sniff.is_html, _reader("web.html", "read_page")),
    Format("text", 2, sniff.may_be_text, _reader("text", "read_text")),
)


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


def all_readers() -> str:
    """The reader string of a file that failed: any change to the readers outdates it."""
    labels = " ".join([*(each.label for each in FORMATS), "" if has_ocr() else WITHOUT_OCR])
    return f"all/{zlib.crc32(labels.encode()):08x}"


def is_outdated(reader: str) -> bool:
    """Whether reading the file again might give more than `reader` did."""
    labels = set(reader.split())
    others = labels - {each.label for each in FORMATS}
    if others:  # Looking for OCR searches the import path, which most files can be spared.
        others -= {all_readers(), "" if has_ocr() else WITHOUT_OCR}
    return not labels or bool(others)
