"""Reads a chart as a table of the values that were saved with it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from rushlight_rag.read.document import Gap, Table
from rushlight_rag.read.formats.containers.xml import integer
from rushlight_rag.read.formats.lines import one_line
from rushlight_rag.read.formats.model.grid import CELL_BYTES
from rushlight_rag.read.formats.sheets.number_formats import shown_number
from rushlight_rag.read.source import Part

NO_SAVED_VALUES = Gap("the values of a chart", "They are not saved with the chart.")

_Points = dict[int, str]


class _Series(NamedTuple):
    name: str
    categories: _Points
    values: _Points


def chart_values(chart: Element, spend: Callable[[int], None], page: int | None) -> Iterator[Part]:
    series = list(_series(chart))
    if any(not each.values for each in series):
        yield replace(NO_SAVED_VALUES, page=page)
    for categories, group in groupby((each for each in series if each.values), lambda each: each.categories):
        names, _, columns = zip(*group, strict=True)
        indexes = sorted({index for column in columns for index in column})
        spend(len(indexes) * len(columns) * CELL_BYTES)
        rows = ((categories.get(i, str(i + 1)), *(column.get(i, "") for column in columns)) for i in indexes)
        yield Table(("Category", *names), tuple(rows), page)


def _series(chart: Element) -> Iterator[_Series]:
    for series in chart.iterfind("chart/plotArea/*/ser"):
        name = one_line(" ".join(value.text or "" for value in series.iterfind("tx//v"))) or "Value"
        categories = _points(series.findall("cat") + series.findall("xVal"))
        yield _Series(name, categories, _points(series.findall("val") + series.findall("yVal")))
        if sizes := _points(series.findall("bubbleSize")):
            yield _Series(f"{name} size", categories, sizes)
    # The kinds that came with Office 2016, such as the waterfall, keep their data apart.
    data = {each.get("id"): each for each in chart.iterfind("chartData/data")}
    for series in chart.iter("series"):
        if (link := series.find("dataId")) is not None and (own := data.get(link.get("val"))) is not None:
            name = one_line(series.findtext("tx//v", "")) or "Value"
            yield _Series(name, _points(own.findall("strDim")), _points(own.findall("numDim")))


def _points(holders: list[Element]) -> _Points:
    """Categories may have levels, the innermost first. An outer label holds until the next."""
    points: _Points = {}
    for cache in (e for holder in holders for e in holder.iter() if e.find("pt") is not None):
        is_numeric = cache.tag.startswith("num") or holders[0].tag == "numDim"
        code = cache.findtext("formatCode") or cache.get("formatCode", "General")
        level = {integer(p.get("idx")): _shown(p, code if is_numeric else None) for p in cache.iterfind("pt")}
        outer = ""
        for index in sorted(points):
            outer = level.get(index, outer)
            points[index] = f"{outer} {points[index]}".strip()
        points = points or level
    return points


def _shown(point: Element, code: str | None) -> str:
    text = point.findtext("v") or point.text or ""
    try:
        return one_line(text if code is None else shown_number(float(text), point.get("formatCode", code)))
    except ValueError:
        return one_line(text)
