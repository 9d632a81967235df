"""Groups that carry no text: an equation, a form's state, an object, a picture or a web page."""

from xml.etree.ElementTree import Element, SubElement

from rushlight_rag.read.formats.containers.binary import Cursor
from rushlight_rag.read.formats.model.equations import office_math
from rushlight_rag.read.formats.model.symbols import check_box
from rushlight_rag.read.formats.office.pictures import TWIPS, is_large, large_picture
from rushlight_rag.read.formats.word.rtf.header import TABLES, Header
from rushlight_rag.read.formats.word.rtf.tokens import (
    BINARY,
    CLOSE,
    OPEN,
    TEXT,
    Group,
    Token,
    decoded,
    skip_group,
    tokens,
)
from rushlight_rag.read.source import Part, Source

_UNCHOSEN = 25


def equation(group: Group, encoding: str) -> str:
    """RTF spells DOCX's equations with an m before each name."""
    root = Element("oMath")
    _add_math(root, group, encoding)
    return office_math(root)


def _add_math(parent: Element, group: Group, encoding: str) -> None:
    for each in group.content:
        if isinstance(each, Token):
            SubElement(parent, "t").text = decoded(each.text, encoding) if each.word == TEXT else ""
        elif each.name.startswith("m") and each.name != "mmathPict":
            _add_math(SubElement(parent, each.name[1:], val=each.text(encoding).strip()), each, encoding)
        elif each.name != "mmathPict" and not each.numbers().get("deleted"):
            _add_math(parent, each, encoding)


def form_value(group: Group, encoding: str) -> str:
    form = next((each for each in group.groups() if "fftype" in each.numbers()), group)
    numbers = form.numbers()
    chosen = numbers.get("ffres", _UNCHOSEN)
    chosen = numbers.get("ffdefres", 0) if chosen == _UNCHOSEN else chosen
    if numbers.get("fftype") == 1:
        return check_box(bool(chosen))
    return "".join(each.text(encoding) for each in form.groups("ffl")[chosen : chosen + 1])


def object_content(group: Group) -> bytes:
    """What follows the names of its program, its topic and its item."""
    cursor = Cursor(_data(group), 8)
    for _ in range(3):
        cursor.take(cursor.number("I"))
    return cursor.take(cursor.number("I"))


def picture_parts(picture: Group, source: Source) -> list[Part]:
    numbers = picture.numbers()
    width, height = (
        numbers.get(f"pic{side}goal", 0) * numbers.get(f"picscale{axis}", 100) / 100 / TWIPS
        for side, axis in ("wx", "hy")
    )
    return large_picture(source, _data(picture)) if is_large(width, height) else []


def _data(group: Group) -> bytes:
    binary = (each.text for each in group.content if isinstance(each, Token) and each.word == BINARY)
    return b"".join(text for text in binary if isinstance(text, bytes)) or bytes.fromhex(group.text("ascii"))


def wrapped_html(data: bytes) -> str:
    """Outlook keeps a message's HTML in its RTF: the tags in groups, and what only RTF needs marked out."""
    header, rest = Header(), tokens(data)
    parts: list[str] = []
    is_rtf_only = [False]
    for word, number, text in rest:
        if word == OPEN and text != "htmltag" and (number or text in (*TABLES, "colortbl")):
            skip_group(rest)
        elif word == OPEN:
            is_rtf_only.append(is_rtf_only[-1] and text != "htmltag")
        elif word == CLOSE:
            is_rtf_only.pop()
        elif word == "htmlrtf":
            is_rtf_only[-1] = bool(number)
        elif word in (TEXT, "par") and not is_rtf_only[-1]:
            parts.append("\n" if word == "par" else decoded(text, header.encoding()))
        else:
            header.take_word(word, number)
    return "".join(parts)
