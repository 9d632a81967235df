"""Reads a PowerPoint deck. A slide is a page; its speaker notes and diagrams belong to it."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from rushlight_rag.read.document import Block, Heading, Paragraph
from rushlight_rag.read.formats.archive import Archive
from rushlight_rag.read.formats.lines import one_line, tidy_lines
from rushlight_rag.read.formats.tables import table_blocks
from rushlight_rag.read.source import Source

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "dt", "sldImg")


def read_pptx(source: Source) -> Iterator[Block]:
    archive = Archive(source)
    main = archive.main_part()
    slides = archive.related(main, "slide")
    in_order = dict.fromkeys(
        slides[entry.attrib["r:id"]] for entry in archive.xml(main).findall("sldIdLst/sldId")
    )
    for page, name in enumerate(in_order, start=1):
        slide = archive.xml(name)
        titles = [shape for shape in slide.iter("sp") if _role(shape) in _TITLES]
        title = one_line(" ".join(_text(shape) for shape in titles))
        blocks = list(_blocks(slide, page))
        for kind in "diagramData", "notesSlide":
            for part in dict.fromkeys(archive.related(name, kind).values()):
                blocks += _blocks(archive.xml(part), page)
        if title or blocks:
            yield Heading(title or f"Slide {page}", 1, page)
            yield from blocks


def _blocks(parent: Element, page: int) -> Iterator[Block]:
    for child in parent:
        if child.tag == "tbl":
            yield from table_blocks(([_text(c) for c in row.iter("tc")] for row in child.iter("tr")), page)
        elif child.tag == "p":
            if text := _text(child):
                yield Paragraph(text, page)
        elif child.tag != "Fallback" and _role(child) not in _TITLES + _FURNITURE:
            yield from _blocks(child, page)


def _role(shape: Element) -> str | None:
    placeholder = shape.find("nvSpPr/nvPr/ph")
    return None if placeholder is None else placeholder.get("type")


def _text(parent: Element) -> str:
    parts = ((e.text or "") if e.tag == "t" else "\n" for e in parent.iter() if e.tag in ("t", "br", "p"))
    return tidy_lines("".join(parts))
