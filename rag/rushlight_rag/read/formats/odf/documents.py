"""Reads OpenDocument's text documents, slides and drawings."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.model.story import flat_text, page_margins, settled, slide_parts
from rushlight_rag.read.formats.odf.package import Package
from rushlight_rag.read.formats.odf.text import SHAPES, TextReader
from rushlight_rag.read.formats.office.pictures import or_its_pictures
from rushlight_rag.read.source import Part, Source

_BLOCKS = {"p", "h", "list", "table", "section", "forms", "tracked-changes", *SHAPES}
_INDEXES = {"table-of-content", "alphabetical-index", "illustration-index", "bibliography", "table-index"}


def read_odt(source: Source) -> list[Part]:
    package = Package(source)
    reader = TextReader(package)
    pictures = sorted(name for name in source.members if name.startswith("Pictures/"))
    parts = or_its_pictures(reader.story(package.body(_BLOCKS | _INDEXES)), package.archive, pictures)
    # Styles that only the margins use have the same names as some that only the body does.
    package.styles.add(package.margin_styles)
    margins = (each for page in package.masters for each in page if each.tag.startswith(("header", "footer")))
    return [*parts, *page_margins(reader.story(margins))]


def read_odp(source: Source) -> Iterator[Part]:
    return _pages(Package(source), "Slide")


def read_odg(source: Source) -> Iterator[Part]:
    return _pages(Package(source), "Page")


def _pages(package: Package, kind: str) -> Iterator[Part]:
    reader = TextReader(package)
    for number, page in enumerate(package.body({"page"}), start=1):
        if package.styles.properties("drawing-page", page.get("style-name")).get("visibility") != "hidden":
            reader.page = number
            title = flat_text(settled(reader.story(filter(_is_title, page))))
            pictures = () if title else (each.get("href", "") for each in page.iter("image"))
            items = reader.story(shape for shape in page if not _is_title(shape))
            yield from slide_parts(title, [*or_its_pictures(items, package.archive, pictures)], number, kind)


def _is_title(shape: Element) -> bool:
    return shape.get("class") == "title"
