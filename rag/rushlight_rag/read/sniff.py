"""Tells formats apart, by their content where that tells and else by their name."""

import re
from collections.abc import Callable
from zipfile import ZipFile

from rushlight_rag.read.document import ExtractionError, encrypted
from rushlight_rag.read.source import OLE, ZIP, Source

Sniff = Callable[[Source], bool]

_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*")
# Not .doc or .xls: many programs give those names to HTML and to text.
_BINARY_SUFFIXES = (".pdf", ".docx", ".pptx", ".xlsx", ".xlsb", ".epub", ".odt", ".ods", ".odp", ".odg")
_TEXT_SUFFIXES = (
    ".txt",
    ".csv",
    ".tsv",
    ".tab",
    ".log",
    ".md",
    ".html",
    ".htm",
    ".xml",
    ".json",
    ".sql",
    ".xls",
)
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument."
_FLAT_OPEN_DOCUMENT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:<\?.*?\?>)?\s*<(?:\w+:)?document\s[^>]*mimetype=.([^\"']+)"
)
_HTML = re.compile(rb"(?:<\?xml[^>]*>|<!--.*?-->|\s)*+<(?:!doctype html|html)", re.DOTALL)
_HEADERS = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++")
_TRANSPORT_HEADER = re.compile(
    rb"^(?:(?:mime-version|content-transfer-encoding):|(?:message-id|return-path):\s*<"
    rb"|received:\s*(?:from|by) \S+\.\w|content-type:\s*multipart/)",
    re.IGNORECASE | re.MULTILINE,
)
_MAILBOX = re.compile(rb"\s*From \S+ .*\d\d:\d\d.*\n[!-9;-~]+:")


def begins(*signatures: bytes) -> Sniff:
    return lambda source: source.head.startswith(signatures)


def holds(*members: str) -> Sniff:
    return lambda source: not source.members.isdisjoint(members)


def office_folder(folder: str) -> Sniff:
    return lambda source: (
        "_rels/.rels" in source.members and any(m.startswith(folder) for m in source.members)
    )


def open_document(*kinds: str) -> Sniff:
    return lambda source: _media_type(source).startswith(tuple(_OPEN_DOCUMENT + k.encode() for k in kinds))


def _media_type(source: Source) -> bytes:
    if "mimetype" in source.members:
        with ZipFile(source.stream) as archive, archive.open("mimetype") as member:
            return member.read(100)
    flat = _FLAT_OPEN_DOCUMENT.match(source.head)
    return flat[1] if flat else b""


def text_named(*suffixes: str) -> Sniff:
    return lambda source: source.suffix in suffixes and may_be_text(source)


def is_pdf(source: Source) -> bool:
    return source.head.startswith(b"%PDF-") or (source.suffix == ".pdf" and b"%PDF-" in source.head[:1024])


def is_rtf(source: Source) -> bool:
    return source.head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{\\rtf")


def is_html(source: Source) -> bool:
    start = source.head.replace(b"\x00", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    is_misnamed = source.suffix in (".doc", ".xls") and re.search(rb"<(?:html|table|body)[\s>]", start)
    return bool(_HTML.match(start) or is_misnamed) or text_named(".html", ".htm", ".xhtml")(source)


def is_mailbox(source: Source) -> bool:
    return bool(_MAILBOX.match(source.head)) or (
        source.suffix == ".mbox" and source.head.startswith(b"From ")
    )


def is_message(source: Source) -> bool:
    """A memo that opens with From and To is plain text."""
    headers = _HEADERS.match(source.head.lstrip(b"\xef\xbb\xbf\r\n"))
    return bool(
        headers and (source.suffix in (".eml", ".mht", ".mhtml") or _TRANSPORT_HEADER.search(headers[0]))
    )


def may_be_text(source: Source) -> bool:
    """Sounds and programs can pass for UTF-16, so a file that is full of zeros must say that it is text."""
    head = source.head
    if head.count(0) > len(head) / 100 and not (
        source.suffix in _TEXT_SUFFIXES or head.startswith(_WIDE_MARKS)
    ):
        return False
    return not head.startswith((ZIP, OLE, *_PICTURES)) and source.suffix not in _BINARY_SUFFIXES


def refusal(source: Source) -> ExtractionError:
    """Why no format fits."""
    if "encryptedpackage" in source.members:
        return encrypted()
    if source.head.startswith(_PICTURES):
        return ExtractionError(
            "no_text_layer", "This kind of picture is not read. Save it as PNG, JPEG or TIFF."
        )
    if source.head.startswith(ZIP):
        return ExtractionError(
            "unsupported",
            "The file is an archive, or a format that is not read. Unpack it, or save it as PDF.",
        )
    if "powerpoint document" in source.members:
        return ExtractionError("unsupported", "PowerPoint's old format is not read. Save it as PPTX or PDF.")
    if source.head.startswith(OLE) or source.suffix not in _BINARY_SUFFIXES:
        return ExtractionError("unsupported", "This kind of file is not read. Save it as PDF or text.")
    return ExtractionError("damaged", f"The file is damaged, or not a {source.suffix} file. Save it again.")
