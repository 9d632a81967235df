"""Reads a DOCX: its body, and the notes, comments, boxes, charts and objects that hang on it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.containers.xml import elements, integer, is_true
from rushlight_rag.read.formats.model.cells import Cell, table_items
from rushlight_rag.read.formats.model.equations import office_math
from rushlight_rag.read.formats.model.runs import Look
from rushlight_rag.read.formats.model.story import Item, Notes, comment, page_margins, typed
from rushlight_rag.read.formats.model.symbols import check_box
from rushlight_rag.read.formats.office.drawings import Drawing, is_hidden
from rushlight_rag.read.formats.office.objects import embedded_part
from rushlight_rag.read.formats.office.pictures import is_large, large_picture_part, or_its_pictures, points
from rushlight_rag.read.formats.word.docx.sections import noting, shown_margins
from rushlight_rag.read.formats.word.docx.styles import Styles, is_on, value
from rushlight_rag.read.formats.word.fields import FieldStory
from rushlight_rag.read.source import Part, Source

# A fallback repeats its neighbour for old versions of Word; the others are tracked changes and formatting.
_UNSHOWN = frozenset({"Fallback", "del", "moveFrom", "rt", "pPr", "rPr", "sdtPr"})
_BLOCKS = ("p", "tbl", "altChunk", "oMathPara")
_OBJECTS = ("OLEObject", "objectEmbed")
_DRAWN = ("txbxContent", "textpath", "txBody", "chart", "relIds", "pic", "control", *_OBJECTS)
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REFERENCES = {
    "footnoteReference": "footnotes",
    "endnoteReference": "endnotes",
    "commentReference": "comments",
}


def read_docx(source: Source) -> list[Part]:
    archive = Archive(source)
    main = archive.main_part()
    reader = _Reader(archive, main, Styles(*(archive.related_xml(main, k) for k in ("styles", "numbering"))))
    for kind in _REFERENCES.values():
        for part in archive.related(main, kind)[:1]:
            reader.annotations.update({(kind, each.get("id")): (part, each) for each in archive.xml(part)})
    sections: list[Element] = []
    body = reader.story(noting(sections, elements(archive.open(main), {*_BLOCKS, *_UNSHOWN, "sectPr"})))
    shown = shown_margins(sections, is_on(archive.related_xml(main, "settings").find("evenAndOddHeaders")))
    margins = [
        item
        for part in dict.fromkeys(filter(None, (archive.target(main, link) for link in shown)))
        for item in replace(reader, part=part).story(archive.xml(part))
    ]
    return [
        *or_its_pictures(body, archive, archive.related(main, "image")),
        *page_margins(margins),
    ]


def _find(parents: Iterable[Element], *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, through wrappers such as content controls and links."""
    for element in parents:
        if element.tag in tags:
            yield element
        elif element.tag not in _UNSHOWN and not is_hidden(element):
            yield from _find(element, *tags)


@dataclass(frozen=True)
class _Reader:
    archive: Archive
    part: str
    styles: Styles
    annotations: dict[tuple[str, str | None], tuple[str, Element]] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)

    def story(self, content: Iterable[Element]) -> list[Item]:
        story = FieldStory()
        for block in _find(content, *_BLOCKS):
            if block.tag == "p":
                self._paragraph(story, block)
            elif block.tag == "tbl":
                story.extend(self._table(block))
            elif block.tag == "oMathPara":
                story.add(office_math(block))
            elif name := self.archive.target(self.part, block.get("r:id")):
                inserted = self.archive.read(name), PurePosixPath(name).name
                story.extend(self.archive.source.nested(*inserted, "an inserted file"))
            else:
                story.extend([Gap("an inserted file", "Its content is not in the file.")])
        return story.finish()

    def _paragraph(self, story: FieldStory, paragraph: Element) -> None:
        properties = paragraph.find("pPr")
        style, mark = value(properties, "pStyle"), None if properties is None else properties.find("rPr")
        self._inline(story, paragraph, style)
        if mark is not None and any(each.tag in ("del", "moveFrom") for each in mark):
            return  # Without its mark, it joins the next.
        is_unseen = self.styles.look(style, mark).hidden
        if story.has_text or not is_unseen:
            end = story.end_at_hidden_mark if is_unseen else story.end_paragraph
            end(self.styles.next_label(properties), self.styles.heading_level(properties))

    def _inline(self, story: FieldStory, parent: Element, style: str) -> None:
        for child in parent:
            if child.tag == "r":
                look = self.styles.look(style, child.find("rPr"))
                for content in child:
                    self._run_content(story, content, look, style)
            elif child.tag in ("oMath", "oMathPara"):
                story.add(office_math(child))
            elif child.tag == "fldSimple":
                story.open_field(Look())
                story.add(child.get("instr", ""))
                story.begin_result()
                self._inline(story, child, style)
                story.close_field()
            elif child.tag not in _UNSHOWN:
                self._inline(story, child, style)

    def _run_content(self, story: FieldStory, content: Element, look: Look, style: str) -> None:
        tag = content.tag
        if tag == "t" or (tag == "instrText" and story.is_in_instruction):
            story.add(content.text or "", look)
        elif tag in _CHARACTERS:
            story.add(_CHARACTERS[tag], look._replace(font=""))
        elif tag == "sym":
            story.add(chr(int(content.get("char", "20"), 16)), look._replace(font=content.get("font", "")))
        elif tag == "AlternateContent" and (emoji := content.find("Choice/symEx")) is not None:
            story.add(chr(int(emoji.get("char", "20"), 16)), look._replace(font=""))
        elif tag == "fldChar":
            _field_character(story, content, look)
        elif tag == "ruby":
            self._inline(story, content, style)
        elif tag in _REFERENCES and not look.hidden:
            self._annotation(story, content, look)
        elif tag not in _UNSHOWN and not look.hidden:
            self._drawn(story, content)

    def _annotation(self, story: FieldStory, reference: Element, look: Look) -> None:
        kind = _REFERENCES[reference.tag]
        if (found := self.annotations.pop((kind, reference.get("id")), None)) is None:
            return
        items = replace(self, part=found[0]).story(found[1])
        if kind == "comments":
            story.attach(comment(found[1].get("author", ""), items))
        elif not look.struck:
            mark = "note" if is_true(reference.get("customMarkFollows")) else ""
            self.notes.add(story, items, is_endnote=kind == "endnotes", mark=mark)

    def _drawn(self, story: FieldStory, drawing: Element) -> None:
        for each in _find(drawing, *_DRAWN):
            if each.tag == "txbxContent":
                story.attach(self.story(each))
            elif each.tag == "textpath":  # WordArt, and watermarks.
                story.attach(typed(each.get("string", "")))
            elif each.tag == "txBody":
                story.attach(Drawing(self.archive, self.part).text(each))
            elif each.tag == "pic":
                story.attach(Drawing(self.archive, self.part).items([each]))
            elif each.tag == "control":
                story.attach([Gap("a form's control", "Its value is not read. Save the file as PDF.")])
            elif each.tag in _OBJECTS and (name := self.archive.target(self.part, each.get("r:id"))):
                embedded_part(story, self.archive, name)
            else:
                story.attach(Drawing(self.archive, self.part).linked(each))
        for shape in _find(drawing, "shape") if drawing.tag == "pict" else ():  # As Word 2003 drew pictures.
            style = dict(each.strip().partition(":")[::2] for each in shape.get("style", "").split(";"))
            if is_large(points(style.get("width", "")), points(style.get("height", ""))):
                for link in filter(None, (each.get("r:id") for each in shape.iterfind("imagedata"))):
                    story.attach(large_picture_part(self.archive, self.archive.target(self.part, link)))

    def _table(self, table: Element) -> list[Item]:
        rows = []
        for row in _find(table, "tr"):
            properties = row.find("trPr")
            if properties is not None and (
                properties.find("del") is not None or is_on(properties.find("hidden"))
            ):
                continue
            cells: list[Cell] = []
            left = integer(value(properties, "gridBefore"))
            for cell in _find(row, "tc"):
                settings = {each.tag: each.get("val", "") for each in next(cell.iterfind("tcPr"), ())}
                right = left + max(integer(settings.get("gridSpan")), 1)
                if cells and settings.get("hMerge") in ("", "continue"):
                    cells[-1].right = right
                else:
                    items = [] if "cellDel" in settings else self.story(cell)
                    cells.append(
                        Cell(items, left, right, continues_above=settings.get("vMerge") in ("", "continue"))
                    )
                left = right
            rows.append(cells)
        return table_items(rows, self.archive.source.spend)


def _field_character(story: FieldStory, character: Element, look: Look) -> None:
    match character.get("fldCharType"):
        case "begin":
            story.open_field(look)
        case "separate":
            story.begin_result()
        case "end":
            story.close_field()
    for box in character.iterfind("ffData/checkBox"):
        story.set_form_value(check_box(is_on(next(box.iter("checked"), box.find("default")))))
    for choices in character.iterfind("ffData/ddList"):
        chosen = integer(value(choices, "result") or value(choices, "default"))
        story.set_form_value(
            "".join(value(each) for each in choices.findall("listEntry")[chosen : chosen + 1])
        )
