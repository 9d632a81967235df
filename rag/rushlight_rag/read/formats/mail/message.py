"""A message as a mail program shows it, whichever format it came from."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rushlight_rag.read.document import Gap, Heading, Paragraph
from rushlight_rag.read.formats.lines import one_line
from rushlight_rag.read.formats.office.pictures import large_picture
from rushlight_rag.read.source import Part, Source

SHOWN_FIELDS = ("From", "To", "Cc", "Bcc", "Date", "Starts", "Ends")

_LONGEST_NAME = 120
_LARGEST_LOGO_BYTES = 40_000


def message_parts(subject: str, fields: dict[str, str], content: Iterable[Part]) -> Iterator[Part]:
    if subject := one_line(subject):
        yield Heading(subject, 0)
    if lines := [f"{name}: {text}" for name in SHOWN_FIELDS if (text := one_line(fields.get(name, "")))]:
        yield Paragraph("\n".join(lines))
    for part in content:
        yield replace(part, level=part.level + 1) if isinstance(part, Heading) else part


def attachment_name(name: str) -> str:
    return one_line(name)[-_LONGEST_NAME:] or "with no name"


def attachment(source: Source, name: str, content: bytes, charset: str | None = None) -> list[Part]:
    name = attachment_name(name)
    return under_its_name(name, list(source.nested(content, name, f"the attachment {name}", charset=charset)))


def pasted_picture(source: Source, content: bytes) -> list[Part]:
    """In the body, where it may be a scan or a screenshot, but is more often a logo."""
    is_scan = len(content) > _LARGEST_LOGO_BYTES and content.startswith((b"\x89PNG", b"\xff\xd8\xff"))
    return large_picture(source, content) if is_scan else []


def under_its_name(name: str, parts: list[Part]) -> list[Part]:
    """The name is text too, so that a message is found by an attachment that cannot be read."""
    title = f"Attachment {name}"
    return [Paragraph(title) if all(isinstance(part, Gap) for part in parts) else Heading(title, 0), *parts]
