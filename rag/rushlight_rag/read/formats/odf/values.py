"""Shows a cell that has a value and no text, as libraries write them, in its data style."""

import re
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.containers.xml import integer
from rushlight_rag.read.formats.sheets.number_formats import shown_number

_OTHER_VALUES = ("string-value", "date-value", "boolean-value", "value")
_DURATION = re.compile(r"PT(\d+)H(\d+)M(\d+)(?:\.\d*)?S")
_MOST_DECIMALS = 20


def shown_value(cell: Element, style: Element | None) -> str | None:
    """None for a cell with no value."""
    if (time := cell.get("time-value")) is not None:
        return _DURATION.sub(r"\1:\2:\3", time)
    try:
        value = float(cell.get("value", ""))
    except ValueError:
        return next((cell.attrib[name] for name in _OTHER_VALUES if name in cell.attrib), None)
    if style is not None and style.find("number") is not None:
        code = "".join(_code(part, style.tag == "percentage-style") for part in style)
        # A style that hands other numbers to another is for negative ones: its sign or brackets are text.
        return shown_number(value, re.sub(r"\\[-()]", "", code) if style.find("map") is not None else code)
    if cell.get("value-type") == "percentage":
        return shown_number(value, "0.00%")
    return f"{shown_number(value, 'General')} {cell.get('currency', '')}".strip()


def _code(part: Element, is_percentage: bool) -> str:
    """Excel's code for it."""
    if part.tag != "number":
        return "".join(c if c == "%" and is_percentage else f"\\{c}" for c in part.text or "")
    if (places := part.get("decimal-places")) is None and not is_percentage:
        return "General"
    whole = "#,##0" if part.get("grouping") == "true" else "0"
    return f"{whole}.{'0' * min(integer(places), _MOST_DECIMALS)}".rstrip(".")
