"""Tells formats apart, by their content where that tells and else by their name."""

from collections.abc import Callable

from rushlight_rag.read.document import ExtractionError, encrypted
from rushlight_rag.read.source import Source

Sniff = Callable[[Source], bool]

_ZIP = b"PK\x03\x04"
_OLE = b"\xd0\xcf\x11\xe0"
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*")
_BINARY_SUFFIXES = (".pdf", ".docx", ".pptx", ".xlsx", ".epub")


def begins(*signatures: bytes) -> Sniff:
    return lambda source: source.head.startswith(signatures)


def holds(*members: str) -> Sniff:
    return lambda source: not source.members.isdisjoint(members)


def office_folder(folder: str) -> Sniff:
    return lambda source: (
        "_rels/.rels" in source.members and any(m.startswith(folder) for m in source.members)
    )


def text_named(*suffixes: str) -> Sniff:
    return lambda source: source.suffix in suffixes and may_be_text(source)


def is_pdf(source: Source) -> bool:
    return source.head.startswith(b"%PDF-") or (source.suffix == ".pdf" and b"%PDF-" in source.head[:1024])


def is_html(source: Source) -> bool:
    start = source.head.replace(b"\x00", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    return start.startswith((b"<!doctype html", b"<html")) or text_named(".html", ".htm", ".xhtml")(source)


def may_be_text(source: Source) -> bool:
    binary = source.head.startswith((_ZIP, _OLE, b"{\\rtf", *_PICTURES))
    return not binary and source.suffix not in _BINARY_SUFFIXES


def refusal(source: Source) -> ExtractionError:
    """Why no format fits."""
    if source.head.startswith(_OLE) and "EncryptedPackage".encode("utf-16-le") in source.stream.read():
        return encrypted()
    if source.head.startswith(_PICTURES):
        return ExtractionError("no_text_layer", "The file is a picture. Save it as PNG, JPEG or TIFF.")
    if source.head.startswith(_ZIP):
        return ExtractionError("unsupported", "The file is an archive. Unpack it, and add what it holds.")
    if source.head.startswith((_OLE, b"{\\rtf")):
        return ExtractionError("unsupported", "This old Office format is not read. Save it as PDF.")
    return ExtractionError("damaged", f"The file is damaged, or not a {source.suffix} file. Save it again.")
