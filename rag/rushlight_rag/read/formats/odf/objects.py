"""Reads an object in an OpenDocument file: an equation, a chart, a picture or another document."""

import base64
from collections.abc import Iterator
from xml.etree.ElementTree import Element, tostring

from rushlight_rag.read.document import Gap, Paragraph
from rushlight_rag.read.formats.containers.archive import resolve
from rushlight_rag.read.formats.lines import one_line
from rushlight_rag.read.formats.model.equations import mathml
from rushlight_rag.read.formats.model.story import Story, settled
from rushlight_rag.read.formats.odf.package import Package
from rushlight_rag.read.formats.odf.styles import Styles
from rushlight_rag.read.formats.odf.values import shown_value
from rushlight_rag.read.formats.office.objects import embedded_file, embedded_part
from rushlight_rag.read.formats.office.pictures import is_large, large_picture, large_picture_part, points
from rushlight_rag.read.formats.tables import table_blocks
from rushlight_rag.read.source import Part, Source


def read_object(source: Source) -> list[Part]:
    """A chart or an equation in a file of its own, which is how LibreOffice puts one into a DOC."""
    story = Story()
    add_object(story, Package(source), Element("object", href="."), None)
    return list(settled(story.finish()))


def add_object(story: Story, package: Package, element: Element, page: int | None) -> None:
    archive, name = package.archive, resolve("", element.get("href", ""))
    if archive and (content := resolve("", f"{name}/content.xml")) in archive:
        element = archive.xml(content)
    if data := element.findtext("binary-data"):
        embedded_file(story, package.source, base64.b64decode(data), "object.bin", page)
    elif (chart := element.find(".//body/chart/chart")) is not None:
        story.attach(_chart(chart, element, page))
    elif (kind := element.find(".//body/*")) is not None:
        flat = Element("document", mimetype=f"application/vnd.oasis.opendocument.{kind.tag}")
        flat.extend(next(element.iter("document"), element))
        embedded_file(story, package.source, tostring(flat), "object.xml", page)
    elif (equation := next(element.iter("math"), None)) is not None:
        story.add(mathml(equation))
    elif archive and name in archive:
        embedded_part(story, archive, name, page)
    else:
        story.attach([Gap("a linked object", "Its content is not in the file.", page)])


def add_picture(story: Story, package: Package, frame: Element) -> None:
    """Of several in one frame, the last is the plainest. Beside a table, it is only the table's likeness."""
    images = frame.findall("image")
    if not images or frame.find("table") is not None:
        return
    if is_large(points(frame.get("width", "")), points(frame.get("height", ""))):
        if data := images[-1].findtext("binary-data"):
            story.attach(large_picture(package.source, base64.b64decode(data)))
        elif package.archive:
            story.attach(large_picture_part(package.archive, resolve("", images[-1].get("href", ""))))


def _chart(chart: Element, root: Element, page: int | None) -> Iterator[Part]:
    for title in (each for each in chart.iter() if each.tag in ("title", "subtitle")):
        if text := _text(title):
            yield Paragraph(text, page)
    rows = [[_text(cell) for cell in row] for row in chart.iter("table-row")]
    if (style := _shared_data_style(chart, root)) is not None:
        for texts, row in zip(rows[1:], list(chart.iter("table-row"))[1:], strict=True):
            texts[1:] = [
                text and (shown_value(cell, style) or text)
                for text, cell in zip(texts[1:], row[1:], strict=True)
            ]
    if rows and rows[0]:
        rows[0][0] = rows[0][0] or "Category"
    yield from table_blocks(rows, page)


def _shared_data_style(chart: Element, root: Element) -> Element | None:
    """The number format of all its series."""
    styles = Styles()
    for container in root.iter("automatic-styles"):
        styles.add(container)
    found = {styles.data_style("chart", series.get("style-name")) for series in chart.iter("series")}
    return found.pop() if len(found) == 1 else None


def _text(parent: Element) -> str:
    text = one_line(" ".join("".join(line.itertext()) for line in parent.iter("p")))
    return "" if text == "NaN" else text
