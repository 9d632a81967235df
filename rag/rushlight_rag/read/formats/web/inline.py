"""What one HTML element shows: its look, its list label, or the value in it."""

import re
from xml.etree.ElementTree import Element

from selectolax.lexbor import LexborNode

from rushlight_rag.read.formats.model.equations import mathml
from rushlight_rag.read.formats.model.numbering import BULLET, STYLE_SAMPLES, numeral
from rushlight_rag.read.formats.model.runs import LOWERED, RAISED, Look
from rushlight_rag.read.formats.model.symbols import check_box, symbolic
from rushlight_rag.read.formats.web.counters import LIST_STYLES
from rushlight_rag.read.formats.web.css import Style

Attributes = dict[str, str | None]

_NOT_CONTENT = {"script", "style", "noscript", "template", "nav", "iframe", "rp", "rt", "title", "desc"}
_NOT_CONTENT |= {"defs", "metadata", "datalist", "noembed", "noframes"}
_SCRIPTS = {"sup": RAISED, "super": RAISED, "sub": LOWERED}
_PER_EM = {"em": 1, "%": 100, "pt": 12, "px": 16}
_LENGTH = re.compile(r"(-?\d*\.?\d+)(em|%|pt|px)")
_NO_SIZE = re.compile(r"(?<![\w-])font-size\s*:\s*0(?![.\d])", re.IGNORECASE)
_UNSHOWN_INPUTS = ("hidden", "password", "submit", "reset", "button", "image", "file", "search")
_MATH_PICTURE = re.compile("math|latex|equation", re.IGNORECASE)


def is_hidden(node: LexborNode, tag: str, attributes: Attributes, style: Style) -> bool:
    if tag in _NOT_CONTENT or attributes.get("hidden", "until-found") != "until-found":
        return True
    if attributes.get("class") == "katex-html":  # The glyphs of an equation whose MathML is beside them.
        return True
    if _NO_SIZE.search(attributes.get("style") or "") and not any(c.is_element_node for c in node.iter()):
        return True  # Children may set a size of their own.
    if tag == "dialog":
        return "open" not in attributes
    return style.get("display") == "none" or style.get("mso-hide") == "all"


def look_of(outer: Look, tag: str, attributes: Attributes, style: Style) -> Look:
    look = outer
    if tag in ("s", "del", "strike") or "line-through" in style.get("text-decoration", ""):
        look = look._replace(struck=True)
    if script := _SCRIPTS.get(tag) or _script(tag, style):
        look = look._replace(script=script)
    if visibility := style.get("visibility"):
        look = look._replace(hidden=visibility in ("hidden", "collapse"))
    if font := style.get("font-family") or attributes.get("face"):
        look = look._replace(font=symbolic(font.partition(",")[0].strip("'\" ")))
    return look


def _script(tag: str, style: Style) -> str:
    """Word processors export an exponent as a span that is moved off the line."""
    if not style or tag not in ("span", "small", "font"):
        return ""
    is_moved = style.get("position") == "relative"
    for name, upwards in ("vertical-align", 1), ("bottom", is_moved), ("top", -is_moved):
        if (length := _LENGTH.fullmatch(style.get(name, ""))) and upwards:
            ems = upwards * float(length[1]) / _PER_EM[length[2]]
            return RAISED if ems >= 0.25 else LOWERED if ems <= -0.2 else ""
    return _SCRIPTS.get(style.get("vertical-align", ""), "")


def list_style(attributes: Attributes, style: Style, inherited: str) -> str:
    stated = next((LIST_STYLES[w] for w in style.get("list-style", "").split() if w in LIST_STYLES), None)
    sample = attributes.get("type")
    return stated or ((STYLE_SAMPLES | {"1": "decimal"}).get(sample) if sample else None) or inherited


def list_label(number: int, style: str) -> str:
    return BULLET if style == "bullet" else f"{numeral(number, style, doubles_letters=False)}."


def replaced_text(node: LexborNode, tag: str, attributes: Attributes) -> str | None:
    """None for an element that shows its own children."""
    if tag == "br":
        return "\n"
    if tag == "math":
        return mathml(_tree(node))
    if tag == "img":  # Some sites draw each equation as a picture.
        return (
            f" {attributes.get('alt') or ''} " if _MATH_PICTURE.search(attributes.get("class") or "") else ""
        )
    if tag == "select":
        chosen = node.css("option[selected]") or ([] if "multiple" in attributes else node.css("option")[:1])
        return f" {', '.join(option.text() for option in chosen)} "
    if tag != "input":
        return None
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return f" {check_box('checked' in attributes)} "
    return "" if kind in _UNSHOWN_INPUTS else f" {attributes.get('value') or ''} "


def _tree(node: LexborNode) -> Element:
    element = Element(node.tag or "", {name: value or "" for name, value in node.attributes.items()})
    element.text = node.text(deep=False)
    element.extend(_tree(child) for child in node.iter() if child.is_element_node)
    return element
