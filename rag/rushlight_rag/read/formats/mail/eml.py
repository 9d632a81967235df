"""Reads a MIME message, and a mailbox of them."""

import base64
import email
import mimetypes
import re
from collections.abc import Iterator
from email import policy
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from functools import partial

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.encodings import decode, decode_markup
from rushlight_rag.read.formats.mail.message import (
    SHOWN_FIELDS,
    attachment,
    attachment_name,
    message_parts,
    pasted_picture,
    under_its_name,
)
from rushlight_rag.read.formats.text import paragraphs
from rushlight_rag.read.formats.web.html import html_parts, page_parts
from rushlight_rag.read.source import Part, Source

# Some writers leave out the time, and others leave a line of the text that begins with From unquoted.
_SEPARATOR = re.compile(
    rb"^From (?:(?=[^\n]*\d:\d\d)[^\n]*\n(?=[!-9;-~]+:)"
    rb"|[^\n]*\n(?=(?i:from|to|subject|date|received|return-path|message-id|mime-version|content-type|x-\S+):))",
    re.MULTILINE,
)
_QUOTED_SEPARATOR = re.compile(rb"^>(>*From )", re.MULTILINE)
_EXPUNGED = re.compile(
    r"[0-9a-f]{3}[89a-f]", re.IGNORECASE
)  # Thunderbird's mark, until it compacts a folder.
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")
_SAVED_PAGES = (".mht", ".mhtml")
_BODIES = ("text/plain", "text/html")
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read_eml(source: Source) -> list[Part]:
    return _message(email.message_from_bytes(source.stream.read().lstrip(b"\xef\xbb\xbf\r\n")), source)


def read_mbox(source: Source) -> Iterator[Part]:
    """`mailbox` wants a path, which an attachment or a gzipped file has not."""
    for number, content in enumerate(filter(bytes.strip, _SEPARATOR.split(source.stream.read())), start=1):
        yield from source.inner(partial(_kept_message, content, number), f"message {number}", level=-1)


def _kept_message(content: bytes, number: int, source: Source) -> list[Part]:
    message = email.message_from_bytes(_QUOTED_SEPARATOR.sub(rb"\1", content))
    if _EXPUNGED.fullmatch(_header(message, "X-Mozilla-Status")) or "D" in _header(message, "X-Status"):
        return []
    return _message(message, source, untitled=f"Message {number}")


def _message(message: Message, source: Source, untitled: str = "") -> list[Part]:
    fields = {name: _header(message, name) for name in SHOWN_FIELDS}
    content = _content(message, source)
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects):
        content.append(Gap("the end", "The message is cut short."))
    return list(message_parts(_header(message, "Subject") or untitled, fields, content))


def _header(message: Message, name: str) -> str:
    return _decoded(", ".join(value for key, value in message.raw_items() if key.lower() == name.lower()))


def _decoded(header: str) -> str:
    """Its encoded words, and any raw bytes. The parser keeps those as surrogates."""
    if re.search("[\udc80-\udcff]", header):
        header = decode(header.encode("utf-8", "surrogateescape"))
    header = " ".join(header.split())
    return str(policy.default.header_factory("Subject", header)) if "=?" in header else header


def _content(entity: Message, source: Source, *, is_related: bool = False) -> list[Part]:
    kind, name = entity.get_content_type(), _decoded(entity.get_filename(""))
    is_attached = entity.get_content_disposition() == "attachment"
    if kind in _SEALED:
        return [Gap("the message's text", "It is encrypted or sealed. Save a copy that is not.")]
    if entity.is_multipart():
        return _children(entity, source, name)
    content = entity.get_payload(decode=True)
    assert isinstance(content, bytes)
    source.spend(len(content))
    # A signature, and the logos and styles that a body is drawn with, are no attachments.
    is_in_the_body = is_related and not is_attached and kind not in _BODIES and (not name or "image" in kind)
    if is_in_the_body:
        return [] if source.suffix in _SAVED_PAGES else pasted_picture(source, content)
    if entity.get_content_subtype() in _SIGNATURES:
        return []
    if is_attached or name or not (kind in _BODIES or kind.startswith("multipart/")):
        name = name or f"unnamed{mimetypes.guess_extension(kind) or ''}"
        return attachment(source, name, content, entity.get_content_charset())
    return list(source.inner(lambda inside: _body(entity, content, inside), "the message's text", level=-1))


def _body(entity: Message, content: bytes, source: Source) -> list[Part]:
    if entity.get_content_subtype() == "html":
        markup = decode_markup(content, entity.get_content_charset())
        return (page_parts if source.suffix in _SAVED_PAGES else html_parts)(markup, source.spend)
    text = decode(content, entity.get_content_charset())
    if str(entity.get_param("format")).lower() == "flowed":
        joint = "" if str(entity.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?<=\S)(?<!--) ( *)\r?\n(?=[^\r\n>])", rf"\1{joint}", text)
    return list(paragraphs(text))


def _children(entity: Message, source: Source, name: str) -> list[Part]:
    children = [child for child in entity.get_payload() if isinstance(child, Message)]
    if entity.get_content_type() == "message/rfc822" and children:
        if _header(entity, "Content-Transfer-Encoding").lower() == "base64":  # Forbidden, but it is done.
            children = [email.message_from_bytes(base64.b64decode(f"{children[0].get_payload()}=="))]
        name = attachment_name(name or _header(children[0], "Subject"))
        inner = source.inner(lambda inside: _message(children[0], inside), f"the attachment {name}")
        return under_its_name(name, list(inner))
    if entity.get_content_subtype() == "alternative":  # The richest is last. Only an invitation says when.
        invitations = [child for child in children if child.get_content_subtype() == "calendar"]
        texts = (_content(child, source) for child in reversed(children) if child not in invitations)
        return [*next(filter(None, texts), []), *(p for each in invitations for p in _content(each, source))]
    is_related = entity.get_content_subtype() == "related"
    return [part for child in children for part in _content(child, source, is_related=is_related)]
