"""Reads a PowerPoint deck. A slide is a page; its speaker notes and comments belong to it."""

from collections.abc import Iterator
from functools import cache, partial
from xml.etree.ElementTree import Element

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.model.story import Item, comment, flat_text, page_margins, slide_parts, typed
from rushlight_rag.read.formats.office.drawings import Drawing
from rushlight_rag.read.formats.office.pictures import or_its_pictures
from rushlight_rag.read.source import Part, Source

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "dt", "sldImg")


def read_pptx(source: Source) -> Iterator[Part]:
    deck = _Deck(Archive(source))
    for page, entry in enumerate(deck.archive.xml(deck.main).iterfind("sldIdLst/sldId"), start=1):
        if name := deck.archive.target(deck.main, entry.get("r:id")):
            yield from deck.slide(name, page)
        else:
            yield Gap(f"slide {page}", "It is missing from the file.", page)
    yield from page_margins(deck.fixed_text)


class _Deck:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.main = archive.main_part()
        self.fixed_text: list[Item] = []
        self._template = cache(archive.xml)
        self._shown_templates: set[str] = set()
        self._authors = {
            author.get("id"): author.get("name", "")
            for kind in ("commentAuthors", "authors")
            for author in archive.related_xml(self.main, kind)
        }

    def slide(self, name: str, page: int) -> Iterator[Part]:
        slide = self.archive.xml(name)
        if slide.get("show") in ("0", "false"):
            return
        drawing = Drawing(self.archive, name, page, partial(self._inherited_styles, name))
        title = flat_text(drawing.items(_take_out(slide, _TITLES)))
        typed_in = (each for each in _take_out(slide, _FURNITURE) if each.find(".//fld") is None)
        self.fixed_text += Drawing(self.archive, name).items(typed_in)
        self._add_templates(name, slide, ("slideLayout", "slideMaster"))
        pictures = (
            ()
            if title
            else (self.archive.target(name, e.get("r:embed")) for e in slide.iterfind(".//pic//blip"))
        )
        items: list[Item] = [*or_its_pictures(drawing.items(slide), self.archive, filter(None, pictures))]
        for part in self.archive.related(name, "notesSlide"):
            notes = self.archive.xml(part)
            _take_out(notes, _FURNITURE)
            items += Drawing(self.archive, part, page).items(notes)
        yield from slide_parts(title, [*items, *self._comments(drawing)], page)

    def _add_templates(self, name: str, root: Element, kinds: tuple[str, ...]) -> None:
        """A layout's and a master's own shapes show through. Their placeholders hold only prompts."""
        if not kinds or root.get("showMasterSp") in ("0", "false"):
            return
        for part in self.archive.related(name, kinds[0])[:1]:
            template = self._template(part)
            if part not in self._shown_templates:
                self._shown_templates.add(part)
                shapes = template.iterfind("cSld/spTree/*")
                fixed = (each for each in shapes if each.tag != "pic" and each.find("*/nvPr/ph") is None)
                self.fixed_text += Drawing(self.archive, part).items(fixed)
            self._add_templates(part, template, kinds[1:])

    def _comments(self, drawing: Drawing) -> Iterator[Item]:
        for part in self.archive.related(drawing.part, "comments"):
            for thread in self.archive.xml(part).iterfind("cm"):
                for each in thread, *thread.iter("reply"):
                    body = each.find("txBody")
                    items = typed(each.findtext("text", "")) if body is None else drawing.text(body)
                    yield from comment(self._authors.get(each.get("authorId"), ""), items, drawing.page)

    def _inherited_styles(self, slide: str, shape: Element) -> Iterator[Element]:
        if (own := _placeholder(shape)) is None or own.get("type", "body") not in ("body", "obj"):
            return
        for layout in self.archive.related(slide, "slideLayout"):
            for model in self._template(layout).iter("sp"):
                if (other := _placeholder(model)) is not None and other.get("idx") == own.get("idx"):
                    yield from model.iterfind("txBody/lstStyle")
            for master in self.archive.related(layout, "slideMaster"):
                yield from self._template(master).iterfind("txStyles/bodyStyle")


def _placeholder(shape: Element) -> Element | None:
    return shape.find("nvSpPr/nvPr/ph")


def _take_out(parent: Element, roles: tuple[str, ...]) -> list[Element]:
    taken, kept = [], []
    for child in parent:
        if child.tag == "sp" and (found := _placeholder(child)) is not None and found.get("type") in roles:
            taken.append(child)
        else:
            kept.append(child)
            taken += [] if child.tag in ("sp", "Fallback") else _take_out(child, roles)
    parent[:] = kept
    return taken
