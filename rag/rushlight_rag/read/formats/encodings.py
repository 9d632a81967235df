"""Turns bytes into text."""

import codecs
import re

import chardet

from rushlight_rag.read.document import ExtractionError

# Terminal colours, and DOS's mark for the end, are enough for a short text to be taken for a program.
_TERMINAL_CODES = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]|\x1a\Z")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DECLARATION = re.compile(
    rb"""<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?(?!utf-?16)([\w-]+)""", re.I
)
# What programs mean by these names, as browsers take them.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "big5": "cp950",
}
# Given every code page that there has been, the detector takes a short Western text for a rare one.
_IN_USE = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("big5hkscs", "cp932", "cp949", "euc_jis_2004", "gb18030", "iso2022_jp_2", "koi8-r", "koi8-u"),
    *(f"cp{page}" for page in (850, 866, 874, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (1, 2, 5, 7, 8, 9)),
    "mac-roman",
)
_CODE_PAGES = {
    **{28590 + part: f"iso8859-{part}" for part in range(1, 16)},
    **dict.fromkeys((10000, 32768), "mac_roman"),
    **dict.fromkeys((50220, 50221, 50222), "iso2022_jp_ext"),
    10007: "mac_cyrillic",
    10029: "mac_latin2",
    20866: "koi8-r",
    21866: "koi8-u",
    38598: "iso8859-8",
    51932: "euc_jp",
    51949: "euc_kr",
    54936: "gb18030",
    65001: "utf-8",
}


def decode(data: bytes, declared: str | None = None) -> str:
    """A byte-order mark outranks what is declared, and chardet knows them all."""
    declared = None if data.startswith(_BYTE_ORDER_MARKS) else declared
    encoding = (
        _codec(declared)
        or chardet.detect(
            _TERMINAL_CODES.sub(b"", data),
            max_bytes=len(data) + 1,
            prefer_superset=True,
            include_encodings=_IN_USE,
        )["encoding"]
    )
    if encoding is None:
        raise ExtractionError(
            "unsupported", "The file is not a kind of document that can be read. Save it as PDF or text."
        )
    return data.decode(encoding, "replace").removeprefix("\ufeff")


def decode_markup(data: bytes, declared: str | None = None) -> str:
    """HTML or XML may declare its own encoding. What the message around it says comes first."""
    own = _DECLARATION.search(data, 0, 8192)
    return decode(data, declared or (own[1].decode() if own else None))


def code_page(number: int) -> str | None:
    """The codec for Windows' number."""
    return _codec(_CODE_PAGES.get(number, f"cp{number}"))


def _codec(label: str | None) -> str | None:
    """A label that names nothing, or only ASCII, declares nothing."""
    try:
        name = codecs.lookup(label or "ascii").name
        b"a".decode(name, "replace")  # Some codecs, such as zlib, are not for text.
    except (LookupError, ValueError):
        return None
    return None if name == "ascii" else _SUPERSETS.get(name, name)
