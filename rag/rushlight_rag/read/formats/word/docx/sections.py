"""Which of a DOCX's headers and footers its sections show."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.word.docx.styles import is_on


def noting(sections: list[Element], blocks: Iterable[Element]) -> Iterator[Element]:
    for block in blocks:
        sections += block.iter("sectPr")
        yield block


def shown_margins(sections: list[Element], has_even_pages: bool) -> Iterator[str | None]:
    """Word keeps a first or even page's header when it is turned off. A section inherits those it lacks."""
    links: dict[tuple[str, str], str | None] = {}
    for section in sections:
        links |= {
            (each.tag, each.get("type", "default")): each.get("r:id")
            for each in section
            if each.tag in ("headerReference", "footerReference")
        }
        is_shown = {"even": has_even_pages, "first": is_on(section.find("titlePg"))}
        yield from (link for (_, kind), link in links.items() if is_shown.get(kind, True))
