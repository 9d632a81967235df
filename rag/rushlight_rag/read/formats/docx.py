"""Reads a Word document: its body, tables, text boxes, notes, and page headers and footers."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from rushlight_rag.read.document import Block, Heading, Paragraph
from rushlight_rag.read.formats.archive import Archive
from rushlight_rag.read.formats.lines import one_line, superscript, tidy_lines
from rushlight_rag.read.formats.tables import table_blocks
from rushlight_rag.read.source import Source

# A fallback repeats a text box for old versions of Word; the others are tracked changes and formatting.
_UNSHOWN = frozenset({"Fallback", "del", "moveFrom", "pPr", "rPr"})
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"heading ?([1-9])", re.IGNORECASE)
_WIDEST_SPAN = 63


def read_docx(source: Source) -> Iterator[Block]:
    archive = Archive(source)
    main = archive.main_part()
    reader = _Reader(archive, main)
    yield from reader.blocks(archive.xml(main))
    for title, kinds in ("Notes", ("footnotes", "endnotes")), ("Page margins", ("header", "footer")):
        parts = dict.fromkeys(part for kind in kinds for part in archive.related(main, kind).values())
        found = dict.fromkeys(block for part in parts for block in reader.blocks(archive.xml(part)))
        if blocks := [block for block in found if not _is_page_number(block)]:
            yield Heading(title, 0)
            yield from blocks


def _is_page_number(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.text.isdigit()


def _find(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, through wrappers such as content controls and links."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSHOWN:
            yield from _find(child, *tags)


def _value(element: Element | None, path: str) -> str:
    found = None if element is None else element.find(path)
    return "" if found is None else found.get("val", "")


def _text(paragraph: Element) -> str:
    parts = [""]
    for run in _find(paragraph, "r"):
        text = "".join((e.text or "") if e.tag == "t" else _CHARACTERS.get(e.tag, "") for e in run)
        parts.append(superscript(parts[-1], text) if _value(run, "rPr/vertAlign") == "superscript" else text)
    return tidy_lines("".join(parts))


class _Reader:
    def __init__(self, archive: Archive, main: str) -> None:
        def part(kind: str) -> Element:
            return next(map(archive.xml, archive.related(main, kind).values()), Element(kind))

        self._styles = {style.get("styleId"): style for style in part("styles").iter("style")}
        numbering = part("numbering")
        formats = {
            abstract.get("abstractNumId"): {lvl.get("ilvl"): _value(lvl, "numFmt") for lvl in abstract}
            for abstract in numbering.iter("abstractNum")
        }
        self._formats = {
            n.get("numId"): formats.get(_value(n, "abstractNumId")) for n in numbering.iter("num")
        }
        self._counts: dict[str, Counter[str]] = {}

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in _find(parent, "p", "tbl"):
            if element.tag == "tbl":
                yield from table_blocks(self._grid(element))
                continue
            if text := _text(element):
                style = self._styles.get(_value(element, "pPr/pStyle"))
                level = self._heading_level(element, style)
                yield (
                    Paragraph(self._marker(element, style) + text)
                    if level is None
                    else Heading(one_line(text), level)
                )
            for box in _find(element, "txbxContent"):
                yield from self.blocks(box)

    def _heading_level(self, paragraph: Element, style: Element | None) -> int | None:
        for source in paragraph, style, self._styles.get(_value(style, "basedOn")):
            name, outline = _value(source, "name"), _value(source, "pPr/outlineLvl")
            if name.lower() == "title":
                return 0
            if match := _HEADING_STYLE.fullmatch(name):
                return int(match[1])
            if outline.isdecimal():
                return int(outline) + 1 if int(outline) < 9 else None
        return None

    def _marker(self, paragraph: Element, style: Element | None) -> str:
        list_id = _value(paragraph, "pPr/numPr/numId") or _value(style, "pPr/numPr/numId")
        if list_id in ("", "0"):
            return ""
        depth = _value(paragraph, "pPr/numPr/ilvl") or "0"
        counts = self._counts.setdefault(list_id, Counter())
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        counts[depth] += 1
        return f"{counts[depth]}. " if (self._formats.get(list_id) or {}).get(depth) == "decimal" else "- "

    def _grid(self, table: Element) -> Iterator[list[str]]:
        above: list[str] = []
        for row in _find(table, "tr"):
            cells: list[str] = []
            for cell in _find(row, "tc"):
                text = " ".join(map(_text, _paragraphs(cell)))
                if cell.find("tcPr/vMerge") is not None and not text.strip() and len(cells) < len(above):
                    text = above[len(cells)]
                cells += [text] + [""] * (min(int(_value(cell, "tcPr/gridSpan") or 1), _WIDEST_SPAN) - 1)
            yield (above := cells)


def _paragraphs(parent: Element) -> Iterator[Element]:
    for paragraph in _find(parent, "p"):
        yield paragraph
        yield from _paragraphs(paragraph)
