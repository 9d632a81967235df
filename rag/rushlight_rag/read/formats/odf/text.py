"""Reads OpenDocument's paragraphs, lists and tables, and what is drawn among them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.containers.xml import integer
from rushlight_rag.read.formats.model.cells import Cell, table_items
from rushlight_rag.read.formats.model.grid import CELL_BYTES
from rushlight_rag.read.formats.model.numbering import Counts
from rushlight_rag.read.formats.model.runs import PLAIN, Look
from rushlight_rag.read.formats.model.story import Item, Notes, Story, comment, flat_text
from rushlight_rag.read.formats.odf.forms import control_values, field_value
from rushlight_rag.read.formats.odf.objects import add_object, add_picture
from rushlight_rag.read.formats.odf.package import Package

SHAPES = {
    "frame",
    "custom-shape",
    "g",
    "rect",
    "ellipse",
    "circle",
    "line",
    "connector",
    "caption",
    "polygon",
}
SHAPES |= {"polyline", "path", "measure", "regular-polygon", "control"}
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}
_UNSHOWN = {
    "tracked-changes",
    "ruby-text",
    "script",
    "binary-data",
    "number",
    "note-citation",
    "event-listeners",
}
_FURNITURE = ("page-number", "date-time")


@dataclass(slots=True)
class _List:
    style: str
    counts: Counts
    depth: int = 0


class TextReader:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.page: int | None = None
        self._styles = package.styles
        self._notes = Notes()
        self._outline = Counts()
        self._lists: defaultdict[str, Counts] = defaultdict(Counts)  # By id, and the last of each style.
        self._controls: dict[str, str] = {}
        self._deletions: set[str] = set()
        self._open_deletions: set[str] = set()

    def story(self, content: Iterable[Element], look: Look = PLAIN) -> list[Item]:
        story = Story(self.page)
        for element in content:
            self._block(story, element, look)
        return story.finish()

    def _block(self, story: Story, element: Element, look: Look) -> None:
        tag = element.tag
        if tag in ("p", "h"):
            self._paragraph(story, element, look, None)
        elif tag == "list":
            self._list(story, element, look, None)
        elif tag == "table":
            story.extend(self._table(element))
        elif tag in SHAPES or tag == "annotation":
            self._drawn(story, element)
            story.end_paragraph()
        elif tag == "forms":
            self._controls |= control_values(element)
        elif tag == "tracked-changes":
            self._deletions |= {each.get("id", "") for each in element if each.find("deletion") is not None}
        elif not _is_hidden(element) and not tag.endswith("-source") and tag not in _UNSHOWN:
            for child in element:
                self._block(story, child, look)

    def _paragraph(self, story: Story, paragraph: Element, look: Look, label: str | None) -> None:
        if any(_is_hidden(each) for each in paragraph.iter("hidden-paragraph")):
            return
        name = paragraph.get("style-name")
        style = self._styles.properties("paragraph", name)
        self._inline(story, paragraph, self._styles.look(look, "paragraph", name))
        level = 0 if "Title" in (name, style.get("parent-style-name")) else None
        if paragraph.tag == "h":
            level = integer(paragraph.get("outline-level"), 1)
            is_numbered = paragraph.get("is-list-header") != "true" and style.get("list-style-name") != ""
            if label is None and is_numbered and level - 1 in self._styles.outline:
                restart_at = _start(paragraph) if paragraph.get("restart-numbering") == "true" else None
                label = self._outline.next(self._styles.outline, level - 1, restart_at)
        story.end_paragraph(label or "", level)

    def _inline(self, story: Story, parent: Element, look: Look) -> None:
        self._add(story, parent.text, look)
        for child in parent:
            tag = child.tag
            if tag in _CHARACTERS:
                story.add(_CHARACTERS[tag], look)
            elif tag in ("change-start", "change-end") and child.get("change-id") in self._deletions:
                self._open_deletions ^= {child.attrib["change-id"]}
            elif tag == "note":
                self._note(story, child, look)
            elif tag in SHAPES or tag == "annotation":
                self._drawn(story, child, look)
            elif tag.startswith("fieldmark"):
                story.add(field_value(child), look)
            elif tag not in _UNSHOWN and not _is_hidden(child):
                self._inline(story, child, self._styles.look(look, "text", child.get("style-name")))
            self._add(story, child.tail, look)

    def _add(self, story: Story, text: str | None, look: Look) -> None:
        if text and not self._open_deletions:
            story.add(text.replace("\n", " "), look)

    def _note(self, story: Story, note: Element, look: Look) -> None:
        if look.is_current and not self._open_deletions:
            mark = next((each.get("label", "") for each in note.iterfind("note-citation")), "")
            self._notes.add(
                story, self.story(note), is_endnote=note.get("note-class") == "endnote", mark=mark
            )

    def _list(self, story: Story, element: Element, look: Look, outer: _List | None) -> None:
        style = element.get("style-name") or (outer.style if outer else self._implied_list_style(element))
        if outer:
            current = _List(style, outer.counts, outer.depth + 1)
        else:
            continues = element.get("continue-numbering") == "true" and f"style {style}"
            earlier = element.get("continue-list") or continues
            current = _List(style, self._lists[earlier] if earlier else Counts())
            self._lists[element.get("id", "")] = self._lists[f"style {style}"] = current.counts
        for item in element:
            levels = self._styles.levels(item.get("style-override", style))
            is_first = item.tag == "list-item"
            for child in item:
                if child.tag == "list":
                    self._list(story, child, look, current)
                elif child.tag in ("p", "h"):
                    label = current.counts.next(levels, current.depth, _start(item)) if is_first else ""
                    self._paragraph(story, child, look, label)
                    is_first = False

    def _implied_list_style(self, element: Element) -> str:
        first = next((each.get("style-name") for each in element.iter() if each.tag in ("p", "h")), None)
        return self._styles.properties("paragraph", first).get("list-style-name", "")

    def _drawn(self, story: Story, shape: Element, look: Look = PLAIN) -> None:
        if look.hidden or not self.package.shows(shape) or shape.get("class") in _FURNITURE:
            return
        if shape.tag == "annotation":
            story.attach(comment(shape.findtext("creator", ""), self.story(shape), self.page))
        elif shape.tag == "control":
            story.add(f" {self._controls.get(shape.get('control', ''), '')} ")
        elif (found := next((each for each in shape if each.tag.startswith("object")), None)) is not None:
            add_object(story, self.package, found, self.page)
        else:
            family = "presentation" if "class" in shape.attrib else "graphic"
            story.attach(self.story(shape, self._styles.look(PLAIN, family, shape.get("style-name"))))
            add_picture(story, self.package, shape)

    def _table(self, table: Element) -> list[Item]:
        rows = []
        for row in _rows(table):
            cells, column = [], 0
            for cell in row:
                items = self.story(cell) if cell.tag == "table-cell" else []
                width, height = (integer(cell.get(f"number-{way}-spanned"), 1) for way in ("columns", "rows"))
                for _ in self._repeats(cell, "columns", len(flat_text(items))):
                    cells += [Cell(items, column, column + width, height)] * (cell.tag == "table-cell")
                    column += 1
            rows += [cells for _ in self._repeats(row, "rows", CELL_BYTES * len(cells))]
        return table_items(rows, self.package.source.spend, self.page)

    def _repeats(self, element: Element, way: str, size: int) -> range:
        repeats = range(integer(element.get(f"number-{way}-repeated"), 1))
        self.package.source.spend(len(repeats) * (size + 4 * CELL_BYTES) if len(repeats) > 1 else 0)
        return repeats


def _rows(parent: Element) -> Iterator[Element]:
    for child in parent:
        if child.tag != "table-row":
            yield from _rows(child)
        elif child.get("visibility", "visible") == "visible":
            yield child


def _start(element: Element) -> int | None:
    return integer(element.get("start-value")) if "start-value" in element.attrib else None


def _is_hidden(element: Element) -> bool:
    return element.get("display") in ("none", "false") or element.get("is-hidden") == "true"
