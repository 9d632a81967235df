"""Reads DrawingML: the shapes, tables, charts and diagrams of a slide, a sheet or a Word document."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from rushlight_rag.read.document import Gap, Paragraph
from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.containers.xml import integer, is_true
from rushlight_rag.read.formats.model.cells import Cell, table_items
from rushlight_rag.read.formats.model.equations import office_math
from rushlight_rag.read.formats.model.numbering import Counts, Level
from rushlight_rag.read.formats.model.runs import LOWERED, RAISED, Look
from rushlight_rag.read.formats.model.story import Item, Story, flat_text, typed
from rushlight_rag.read.formats.model.symbols import as_drawn
from rushlight_rag.read.formats.office.charts import chart_values
from rushlight_rag.read.formats.office.objects import embedded_items
from rushlight_rag.read.formats.office.pictures import EMUS, is_large, large_picture_part

_NUMBER_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_NUMBER_TEMPLATES = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}
_BULLET_KINDS = ("buNone", "buChar", "buBlip", "buAutoNum")


@dataclass(frozen=True)
class Drawing:
    archive: Archive
    part: str
    page: int | None = None
    inherited_styles: Callable[[Element], Iterable[Element]] = lambda shape: ()
    """The list styles that a placeholder takes from its layout and master, nearest first."""

    def items(self, shapes: Iterable[Element]) -> Iterator[Item]:
        for shape in shapes:
            if shape.tag == "Fallback" or is_hidden(shape):
                continue
            if shape.tag == "tbl":
                yield from self._table(shape)
            elif shape.tag in ("chart", "relIds", "oleObj", "oleObject"):
                yield from self.linked(shape)
            elif shape.tag == "pic":
                yield from self._picture(shape)
            elif (body := shape.find("txBody")) is not None:
                yield from self.text(body, self.inherited_styles(shape))
            else:
                yield from self.items(shape)

    def linked(self, reference: Element) -> Iterator[Item]:
        """A chart, diagram or object, which lies in a part of its own."""
        name = self.archive.target(self.part, reference.get("r:id") or reference.get("r:dm"))
        if name is None:
            yield Gap("a linked object", "Its content is not in the file.", self.page)
        elif reference.tag == "chart":
            yield from self._chart(name)
        elif reference.tag == "relIds":
            for body in self.archive.xml(name).iterfind("ptLst/pt/t"):
                yield from self.text(body)
        else:
            yield from embedded_items(self.archive, name, self.page)

    def text(self, body: Element, inherited_styles: Iterable[Element] = ()) -> list[Item]:
        story, counts = Story(self.page), Counts()
        styles = [*body.iterfind("lstStyle"), *inherited_styles]
        levels: dict[int, Level] = {}
        for paragraph in body.iterfind("p"):
            _add_runs(story, paragraph)
            own = paragraph.findall("pPr")
            depth = min(integer(own[0].get("lvl")), 8) if own else 0
            level = _level([*own, *(e for s in styles for e in s.iterfind(f"lvl{depth + 1}pPr"))], depth)
            label = ""
            if any(text.text for text in paragraph.iter("t")):  # An empty line takes no number.
                restart_at = None if levels.get(depth) == level else level.start
                levels[depth] = level
                label = counts.next(levels, depth, restart_at)
            story.end_paragraph(label)
        return story.finish()

    def _chart(self, name: str) -> Iterator[Item]:
        chart = self.archive.xml(name)
        for title in chart.iter("title"):
            rich = title.find(".//rich")
            if text := flat_text(typed(title.findtext(".//v", "")) if rich is None else self.text(rich)):
                yield Paragraph(text, self.page)
        yield from chart_values(chart, self.archive.source.spend, self.page)
        for part in self.archive.related(name, "chartUserShapes"):
            yield from replace(self, part=part).items(self.archive.xml(part))

    def _picture(self, picture: Element) -> Iterator[Item]:
        size = picture.find("spPr/xfrm/ext")
        fills_a_placeholder = size is None and picture.find("nvPicPr/nvPr/ph") is not None
        if fills_a_placeholder or (
            size is not None and is_large(integer(size.get("cx")) / EMUS, integer(size.get("cy")) / EMUS)
        ):
            for blip in picture.iterfind("blipFill/blip"):
                name = self.archive.target(self.part, blip.get("r:embed"))
                yield from large_picture_part(self.archive, name)

    def _table(self, table: Element) -> list[Item]:
        rows = [
            [
                Cell(
                    list(self.items([cell])),
                    column,
                    column + integer(cell.get("gridSpan"), 1),
                    integer(cell.get("rowSpan"), 1),
                )
                for column, cell in enumerate(row.iterfind("tc"))
                if not (is_true(cell.get("hMerge")) or is_true(cell.get("vMerge")))
            ]
            for row in table.iterfind("tr")
        ]
        return table_items(rows, self.archive.source.spend, self.page)


def is_hidden(shape: Element) -> bool:
    holder = shape[0] if len(shape) and shape[0].tag.startswith("nv") else shape
    names = (each for each in holder if each.tag in ("docPr", "cNvPr"))
    is_hidden_in_vml = "visibility:hidden" in shape.get("style", "").replace(" ", "")
    return is_hidden_in_vml or any(is_true(each.get("hidden")) for each in names)


def _add_runs(story: Story, parent: Element) -> None:
    for child in parent:
        if child.tag in ("r", "fld"):
            story.add(*_run(child))
        elif child.tag == "br":
            story.add("\n")
        elif child.tag in ("oMath", "oMathPara"):
            story.add(office_math(child))
        elif child.tag in ("AlternateContent", "Choice", "m"):
            _add_runs(story, child)


def _run(run: Element) -> tuple[str, Look]:
    text, properties = run.findtext("t", ""), run.find("rPr")
    if properties is None:
        return text, Look()
    fonts = {child.tag: child.get("typeface", "") for child in properties}
    if symbol_font := fonts.get("sym"):  # It draws only the private characters.
        text = "".join(as_drawn(c, symbol_font) if "\uf000" <= c <= "\uf0ff" else c for c in text)
    shift = float(properties.get("baseline", "0").rstrip("%"))
    return text, Look(
        struck=properties.get("strike", "noStrike") != "noStrike",
        script=RAISED if shift > 0 else LOWERED if shift < 0 else "",
        font=fonts.get("latin", ""),
    )


def _level(properties: list[Element], depth: int) -> Level:
    bullet = next((child for each in properties for child in each if child.tag in _BULLET_KINDS), None)
    if bullet is None or bullet.tag != "buAutoNum":
        return Level("none")
    kind = bullet.get("type", "arabicPeriod")
    template = next((form for ending, form in _NUMBER_TEMPLATES.items() if kind.endswith(ending)), "{}")
    style = _NUMBER_STYLES.get(kind[:7], "decimal")
    return Level(style, template.format(f"%{depth + 1}"), integer(bullet.get("startAt"), 1))
