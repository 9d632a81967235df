"""Reads OpenDocument's text documents, slides and drawings."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.model.story import Item, flat_text, page_margins, settled, slide_parts, typed
from rushlight_rag.read.formats.odf.package import Package
from rushlight_rag.read.formats.odf.text import SHAPES, TextReader
from rushlight_rag.read.formats.office.pictures import or_its_pictures
from rushlight_rag.read.source import Part, Source

_BLOCKS = {"p", "h", "list", "table", "section", "forms", "tracked-changes", *SHAPES}
_INDEXES = {"table-of-content", "alphabetical-index", "illustration-index", "bibliography", "table-index"}
_MARGINS = ("header", "footer")


def read_odt(source: Source) -> list[Part]:
    package = Package(source)
    reader = TextReader(package)
    pictures = sorted(name for name in source.members if name.startswith("Pictures/"))
    parts = or_its_pictures(reader.story(package.body(_BLOCKS | _INDEXES)), package.archive, pictures)
    # Styles that only the margins use have the same names as some that only the body does.
    package.styles.add(package.margin_styles)
    margins = (each for page in _used_masters(package) for each in page if each.tag.startswith(_MARGINS))
    return [*parts, *page_margins(reader.story(margins))]


def _used_masters(package: Package) -> list[Element]:
    masters = package.masters.findall("master-page")
    names = package.styles.master_pages() | {"Standard", *(each.get("name") for each in masters[:1])}
    names |= {each.get("next-style-name") for each in masters}
    return [each for each in masters if each.get("name") in names]


def read_odp(source: Source) -> Iterator[Part]:
    return _pages(Package(source), "Slide")


def read_odg(source: Source) -> Iterator[Part]:
    return _pages(Package(source), "Page")


def _pages(package: Package, kind: str) -> Iterator[Part]:
    reader = TextReader(package)
    number, masters = 0, set()
    declared: dict[str | None, str] = {}
    fixed: list[Item] = []
    for page in package.body({"page", "footer-decl", "header-decl", "date-time-decl"}):
        if page.tag != "page":
            declared[page.get("name")] = page.text or ""
            continue
        number += 1
        style = package.styles.properties("drawing-page", page.get("style-name"))
        if style.get("visibility") != "hidden":
            reader.page = number
            if style.get("background-objects-visible") != "false":
                masters.add(page.get("master-page-name"))
            for field in ("header", "footer", "date-time"):
                if style.get(f"display-{field}") != "false":
                    fixed += typed(declared.get(page.get(f"use-{field}-name", ""), ""))
            title = flat_text(settled(reader.story(filter(_is_title, page))))
            pictures = () if title else (each.get("href", "") for each in page.iter("image"))
            items = reader.story(shape for shape in page if not _is_title(shape))
            yield from slide_parts(title, [*or_its_pictures(items, package.archive, pictures)], number, kind)
    reader.page = None
    package.styles.add(package.margin_styles)
    shapes = (shape for master in package.masters if master.get("name") in masters for shape in master)
    yield from page_margins([*fixed, *reader.story(filter(_is_fixed, shapes))])


def _is_fixed(shape: Element) -> bool:
    """On a master, a placeholder holds only a prompt, and a picture is a backdrop."""
    return shape.tag in SHAPES and "class" not in shape.attrib and shape.find("image") is None


def _is_title(shape: Element) -> bool:
    return shape.get("class") == "title"
