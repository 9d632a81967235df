"""Chooses a file's reader, by its content where that tells and else by its name, and names each failure."""

from collections.abc import Iterable, Iterator
from io import BufferedReader
from pathlib import Path, PurePath
from zipfile import ZipFile

from rushlight_rag.read.document import Block, Document, ExtractionError, encrypted, too_large
from rushlight_rag.read.formats.archive import Archive
from rushlight_rag.read.formats.docx import read_docx
from rushlight_rag.read.formats.epub import CONTAINER, read_epub
from rushlight_rag.read.formats.html import read_html
from rushlight_rag.read.formats.pptx import read_pptx
from rushlight_rag.read.formats.text import decode, is_tab_separated, read_csv, read_text

_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_BINARY_SUFFIXES = (".pdf", ".docx", ".pptx", ".xlsx", ".epub")
_PICTURE_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*")


def read_document(path: Path, name: str, max_unpacked_bytes: int) -> Document:
    try:
        if path.stat().st_size > max_unpacked_bytes:
            raise too_large(max_unpacked_bytes)
        stream = path.open("rb")
    except OSError as error:
        raise ExtractionError("unreadable", f"The file cannot be opened: {error.strerror}.") from error
    try:
        with stream:
            blocks = tuple(_read(stream, PurePath(name).suffix.lower(), max_unpacked_bytes))
    except ExtractionError:
        raise
    except RecursionError as error:
        raise ExtractionError(
            "too_large", "The file is nested too deeply. Save it as PDF or text."
        ) from error
    except Exception as error:  # Each reader fails in its own ways, and its message may quote the file.
        raise _damaged(type(error).__name__) from error
    if not blocks:
        raise ExtractionError("empty", "The file holds no text. Text in pictures needs OCR first.")
    return Document(blocks)


def _read(stream: BufferedReader, suffix: str, max_unpacked_bytes: int) -> Iterable[Block]:
    start = stream.peek(1024)[:1024]
    if not start:
        raise ExtractionError("empty", "The file is empty.")
    if start.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in start):
        from rushlight_rag.read.formats.pdf import read_pdf

        return read_pdf(stream, max_unpacked_bytes)
    if start.startswith(b"PK\x03\x04"):
        return _read_archive(stream, max_unpacked_bytes)
    if start.startswith(_OLD_OFFICE_SIGNATURE) and "EncryptedPackage".encode("utf-16-le") in stream.read():
        raise encrypted()
    if start.startswith((_OLD_OFFICE_SIGNATURE, b"{\\rtf")):
        raise ExtractionError(
            "unsupported", "RTF and the old Office formats are not read. Save it as DOCX, PPTX, XLSX or PDF."
        )
    if start.startswith(_PICTURE_SIGNATURES):
        raise ExtractionError(
            "no_text_layer", "The file is a picture, with no text. Run it through OCR first."
        )
    if suffix in _BINARY_SUFFIXES:
        raise _damaged(f"it does not begin as a {suffix} file does")
    return _read_characters(decode(stream.read()), suffix)


def _read_characters(text: str, suffix: str) -> Iterable[Block]:
    if suffix in (".md", ".markdown", ".mdx"):
        from rushlight_rag.read.formats.markdown import read_markdown

        return read_markdown(text)
    if suffix in (".csv", ".tsv") or (suffix == ".txt" and is_tab_separated(text)):
        return read_csv(text)
    if suffix in (".html", ".htm", ".xhtml") or text[:200].lstrip().lower().startswith(
        ("<!doctype html", "<html")
    ):
        return read_html(text)
    return read_text(text)


def _read_archive(stream: BufferedReader, max_unpacked_bytes: int) -> Iterator[Block]:
    with ZipFile(stream) as zip_file:
        archive = Archive(zip_file, max_unpacked_bytes)
        main = next(iter(archive.related("", "officeDocument").values()), "")
        if main.startswith("word/"):
            yield from read_docx(archive, main)
        elif main.startswith("ppt/"):
            yield from read_pptx(archive, main)
        elif main.startswith("xl/") and main.endswith(".xml"):
            from rushlight_rag.read.formats.xlsx import read_xlsx

            yield from read_xlsx(stream, max_unpacked_bytes)
        elif CONTAINER in archive.names:
            yield from read_epub(archive)
        else:
            raise ExtractionError(
                "unsupported",
                "The file is an archive, but not DOCX, PPTX, XLSX or EPUB. Unpack it, or save it as one.",
            )


def _damaged(cause: str) -> ExtractionError:
    return ExtractionError("damaged", f"The file is damaged or incomplete ({cause}). Save or copy it again.")
