"""Reads a message that Outlook saved. Its properties are numbered as in Microsoft's [MS-OXPROPS]."""

import datetime
import struct
from collections.abc import Iterator
from email.utils import format_datetime

from compressed_rtf import decompress  # type: ignore[import-untyped]

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.containers.compound import Storage
from rushlight_rag.read.formats.encodings import code_page, decode, decode_markup
from rushlight_rag.read.formats.mail.message import (
    attachment,
    attachment_name,
    message_parts,
    pasted_picture,
    under_its_name,
)
from rushlight_rag.read.formats.text import paragraphs
from rushlight_rag.read.formats.web.html import html_parts
from rushlight_rag.read.formats.word.rtf.inserts import wrapped_html
from rushlight_rag.read.source import OLE, ZIP, Part, Source

_SUBJECT, _SENT, _RECEIVED, _BODY, _RTF, _HTML = 0x0037, 0x0039, 0x0E06, 0x1000, 0x1009, 0x1013
_STARTS, _ENDS = 0x0060, 0x0061
_CODE_PAGE, _BODY_CODE_PAGE = 0x3FFD, 0x3FDE
_SENDER, _SENDER_ADDRESSES = 0x0C1A, (0x5D01, 0x0C1F)
_NAME, _ADDRESSES, _ROLE = 0x3001, (0x39FE, 0x3003), 0x0C15
_CONTENT, _FILE_NAMES, _FLAGS, _IS_HIDDEN = 0x3701, (0x3707, 0x3704, _NAME), 0x3714, 0x7FFE
_ROLES = {1: "To", 2: "Cc", 3: "Bcc"}
_IN_THE_BODY = 4
_INNER_MESSAGE = "__substg1.0_3701000D"
_WINDOWS_EPOCH = datetime.datetime(1601, 1, 1, tzinfo=datetime.UTC)


class _Properties:
    def __init__(self, storage: Storage, header_bytes: int = 8, encoding: str | None = None) -> None:
        self.storage = storage
        table = storage.read("__properties_version1.0")[header_bytes:]
        self._values = dict(struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16]))
        self.encoding = code_page(page) if (page := self.number(_CODE_PAGE)) else encoding

    def number(self, tag: int) -> int:
        return int(self._values.get(tag, 0)) & 0xFFFFFFFF

    def date(self, *tags: int) -> str:
        ticks = next((ticks for tag in tags if 0 < (ticks := self._values.get(tag, 0)) < 2**60), 0)
        return format_datetime(_WINDOWS_EPOCH + datetime.timedelta(seconds=ticks // 10**7)) if ticks else ""

    def binary(self, tag: int, kind: str = "0102") -> bytes:
        return self.storage.read(f"__substg1.0_{tag:04X}{kind}")

    def text(self, *tags: int) -> str:
        """The first of these that is there."""
        for tag in tags:
            if wide := self.binary(tag, "001F"):
                return wide.decode("utf-16-le", "replace").rstrip("\0")
            if narrow := self.binary(tag, "001E").rstrip(b"\0"):
                return decode(narrow, self.encoding)
        return ""

    def children(self, prefix: str) -> Iterator["_Properties"]:
        names = (name for name in self.storage.names if name.startswith(prefix))
        return (_Properties(self.storage.child(name), encoding=self.encoding) for name in names)


def read_msg(source: Source) -> list[Part]:
    return _message(_Properties(Storage.open(source.stream, source.spend), header_bytes=32), source)


def _message(message: _Properties, source: Source) -> list[Part]:
    people: dict[str, list[str]] = {
        "From": [_person(message.text(_SENDER), message.text(*_SENDER_ADDRESSES))]
    }
    for each in message.children("__recip"):
        role = _ROLES.get(each.number(_ROLE) & 3, "To")
        people.setdefault(role, []).append(_person(each.text(_NAME), each.text(*_ADDRESSES)))
    fields = {role: ", ".join(names) for role, names in people.items()} | {
        "Date": message.date(_SENT, _RECEIVED),
        "Starts": message.date(_STARTS),
        "Ends": message.date(_ENDS),
    }
    content = list(source.inner(lambda inside: _body(message, inside), "the message's text", level=-1))
    content += [part for each in message.children("__attach") for part in _attachment(each, source)]
    return list(message_parts(message.text(_SUBJECT), fields, content))


def _person(name: str, address: str) -> str:
    """Exchange's own addresses are paths, which nobody is shown."""
    return (
        f"{name} <{address}>"
        if name and not address.startswith("/") and address not in name
        else name or address
    )


def _body(message: _Properties, source: Source) -> list[Part]:
    page = message.number(_BODY_CODE_PAGE)
    html = message.binary(_HTML).rstrip(b"\0")
    markup = decode_markup(html, code_page(page) if page else None) if html else message.text(_HTML)
    parts = html_parts(markup, source.spend)
    if not parts and (packed := message.binary(_RTF)):
        source.spend(8 * len(packed))  # The most that it can unpack to.
        rtf = decompress(packed)
        is_html = rb"\fromhtml" in rtf[:200]
        parts = html_parts(wrapped_html(rtf), source.spend) if is_html else source.unwrapped(rtf, "body.rtf")
    return parts or list(paragraphs(message.text(_BODY)))


def _attachment(each: _Properties, source: Source) -> list[Part]:
    name, content = attachment_name(each.text(*_FILE_NAMES)), each.binary(_CONTENT)
    is_document = content.startswith((b"%PDF", ZIP, OLE))  # Apple Mail sends those in the body.
    if not is_document and (each.number(_FLAGS) & _IN_THE_BODY or each.number(_IS_HIDDEN) & 0xFF):
        return pasted_picture(source, content)
    if content:
        return attachment(source, name, content)
    part = f"the attachment {name}"
    if _INNER_MESSAGE in each.storage and "__properties_version1.0" in each.storage.child(_INNER_MESSAGE):
        inner = _Properties(each.storage.child(_INNER_MESSAGE), header_bytes=24, encoding=each.encoding)
        return under_its_name(name, list(source.inner(lambda inside: _message(inner, inside), part)))
    return under_its_name(name, [Gap(part, "It is a link or an object, and no file.")])
