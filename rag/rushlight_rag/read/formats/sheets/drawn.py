"""What lies on top of a sheet in XLSX and XLSB: boxes, charts, objects and check boxes."""

import re
from collections.abc import Iterator
from html import unescape

from rushlight_rag.read.document import Paragraph
from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.lines import one_line
from rushlight_rag.read.formats.model.story import Item, typed
from rushlight_rag.read.formats.model.symbols import check_box
from rushlight_rag.read.formats.office.charts import NO_SAVED_VALUES
from rushlight_rag.read.formats.office.drawings import Drawing
from rushlight_rag.read.formats.office.objects import embedded_items

_TICKED_KIND = re.compile('objecttype="(?:checkbox|radio)"', re.IGNORECASE)


def sheet_drawings(archive: Archive, sheet: str) -> Iterator[Item]:
    boxes = _check_boxes(archive, sheet)
    # The drawing may have the labels again, without their ticks. A chart's values are in the cells.
    known = {NO_SAVED_VALUES, *(Paragraph(label) for label, _ in boxes)}
    for part in archive.related(sheet, "drawing"):
        yield from (item for item in Drawing(archive, part).items(archive.xml(part)) if item not in known)
    for label, is_checked in boxes:
        yield from typed(f"{check_box(is_checked)} {label}")
    for part in archive.related(sheet, "oleObject") + archive.related(sheet, "package"):
        yield from embedded_items(archive, part)


def _check_boxes(archive: Archive, sheet: str) -> list[tuple[str, bool]]:
    """They are drawn in VML, which Excel does not always write as well-formed XML."""

    def texts(kind: str) -> Iterator[str]:
        return (archive.read(part).decode(errors="replace") for part in archive.related(sheet, kind))

    shapes = [s for vml in texts("vmlDrawing") for s in vml.split("<v:shape ")[1:] if _TICKED_KIND.search(s)]
    ticks = ["Checked>1" in shape for shape in shapes]
    if not any(ticks):  # LibreOffice saves them only in the controls' own parts.
        ticks = [
            'checked="Checked"' in text for text in texts("ctrlProp") if _TICKED_KIND.search(text)
        ] or ticks
    return [(_label(s), tick) for s, tick in zip(shapes, ticks, strict=False) if "visibility:hidden" not in s]


def _label(shape: str) -> str:
    markup = shape.partition("<v:textbox")[2].partition("</v:textbox")[0].partition(">")[2]
    return one_line(unescape(re.sub("<[^<>]*>", "", markup)))
