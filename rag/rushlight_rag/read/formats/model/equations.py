"""Writes an equation on one line, as people type it: (a+b)/2, x^2, √(x+1)."""

import re
import unicodedata
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.model.runs import APART, LOWERED, RAISED, scripted

_FACTOR = re.compile(r"√?(?:\d+(?:[.,]\d+)*|[^\W\d_]+|\([^()]*\)|.)(?:[_^]\w+)*")
_STYLED_LETTER = re.compile("[\U0001d400-\U0001d7ff\u210e]")
_UNSEEN_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), APART)


def fraction(above: str, below: str) -> str:
    return f"{APART}{_grouped(above)}/{_grouped(below)}{APART}"


def root(radicand: str, degree: str = "") -> str:
    if degree.strip():
        return f"{APART}{_grouped(radicand)}^(1/{_grouped(degree)}){APART}"
    return f"√{_grouped(radicand)}{APART}"


def scripts(base: str, below: str, above: str) -> str:
    base = f"({base.strip(APART)})" if "/" in base and not base.endswith(")") else base.rstrip(APART)
    lower, upper = scripted(LOWERED, below), scripted(RAISED, above)
    return base + (lower.rstrip(APART) if upper else lower) + upper


def matrix(rows: Iterable[Iterable[str]]) -> str:
    return "; ".join(", ".join(row) for row in rows)


def _grouped(text: str) -> str:
    text = text.strip(f"{APART} ")
    return text if _FACTOR.fullmatch(text) else f"({text})"


def _letters(text: str) -> str:
    """Editors write x as a mathematical italic letter, which no search for x finds."""
    plain = _STYLED_LETTER.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return plain.translate(_UNSEEN_OPERATORS)


def office_math(element: Element | None) -> str:
    if element is None or element.tag.endswith("Pr") or element.tag in ("del", "moveFrom"):
        return ""
    if element.tag == "t":
        return _letters(element.text or "")
    if (built := _office_construct(element)) is not None:
        return built
    if element.tag == "r" and any(
        mark.tag in ("strike", "dstrike", "vanish") and mark.get("val") not in ("0", "false", "off")
        for mark in element.iterfind("rPr/*")
    ):
        return ""
    separator = "; " if element.tag in ("eqArr", "oMathPara") else APART if element.tag == "func" else ""
    return separator.join(filter(None, map(office_math, element)))


def _office_construct(element: Element) -> str | None:
    def part(tag: str) -> str:
        return office_math(element.find(tag))

    def setting(name: str, default: str) -> str:
        found = element.find(f"{element.tag}Pr/{name}")
        return default if found is None else found.get("val", "")

    match element.tag:
        case "f":
            above, below = part("num"), part("den")
            return f"{above}; {below}" if setting("type", "") == "noBar" else fraction(above, below)
        case "rad":
            return root(part("e"), part("deg"))
        case "sSub" | "sSup" | "sSubSup" | "limLow":
            return scripts(part("e"), part("sub") + part("lim"), part("sup"))
        case "sPre":
            return scripts("", part("sub"), part("sup")) + part("e")
        case "limUpp":
            return scripts(part("e"), "", part("lim"))
        case "nary":
            return scripts(setting("chr", "∫"), part("sub"), part("sup")) + part("e")
        case "d":
            inside = setting("sepChr", "|").join(map(office_math, element.iterfind("e")))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "acc" | "bar":
            return part("e") + setting("chr", "\u0302" if element.tag == "acc" else "\u0305")
        case "m" if element.find("mr") is not None:
            return matrix(map(office_math, row.iterfind("e")) for row in element.iterfind("mr"))
    return None


def mathml(element: Element) -> str:
    if element.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not len(element):
        text = _letters((element.text or "").strip())
        is_word = element.tag in ("mtext", "mspace") or (len(text) > 1 and text.isalpha())
        return f"{APART}{text}{APART}" if is_word or element.tag == "mn" else text
    if element.tag == "mtable":
        return matrix(map(mathml, row) for row in element)
    parts = [mathml(child) for child in element]
    first, second, third = [*parts, "", ""][:3]
    match element.tag:
        case "mfrac":
            return fraction(first, second)
        case "msqrt":
            return root("".join(parts))
        case "mroot":
            return root(first, second)
        case "msup" | "mover":
            return scripts(first, "", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return scripts(first, second, third)
        case "mmultiscripts":
            return first + "".join(scripts("", *pair) for pair in _script_pairs(element, parts))
        case "mfenced":
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
    return "".join(parts)


def _script_pairs(element: Element, parts: list[str]) -> Iterable[tuple[str, str]]:
    texts = [text for child, text in zip(element, parts, strict=True) if child.tag != "mprescripts"]
    return zip(texts[1::2], texts[2::2], strict=False)
