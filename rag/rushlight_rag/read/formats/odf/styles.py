"""What OpenDocument's styles make of a run, a list or a slide."""

import re
from functools import cache
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.containers.xml import integer
from rushlight_rag.read.formats.model.numbering import DEEPEST_LEVEL, STYLE_SAMPLES, Level
from rushlight_rag.read.formats.model.runs import LOWERED, RAISED, Look
from rushlight_rag.read.formats.model.symbols import symbolic

_LONGEST_CHAIN = 32
_OTHER_SAMPLES = {
    "01": "decimalZero",
    "①": "decimalEnclosedCircle",
    "一": "chineseCounting",
    "1st": "ordinal",
}
_OTHER_SAMPLES |= {"а": "russianLower", "А": "russianUpper", "α": "lowerGreek", "甲": "ideographTraditional"}
_OTHER_SAMPLES |= {"One": "cardinalText", "First": "ordinalText"}


class Styles:
    def __init__(self) -> None:
        self._styles: dict[tuple[str, str], Element] = {}
        self._lists: dict[str, dict[int, Level]] = {}
        self._fonts: dict[str, str] = {}
        self._data_styles: dict[str | None, Element] = {}
        self.outline: dict[int, Level] = {}
        self.properties = cache(self._inherited)
        self.look = cache(self._look)

    def add(self, container: Element) -> None:
        for each in container:
            name = each.get("name", "")
            if each.tag == "style":
                self._styles[each.get("family", ""), name] = each
            elif each.tag == "list-style":
                self._lists[name] = _levels(each)
            elif each.tag == "outline-style":
                self._lists[name] = self.outline = _levels(each)
            elif each.tag == "font-face":
                self._fonts[name] = each.get("font-family", name)
            elif each.tag in ("number-style", "currency-style", "percentage-style"):
                self._data_styles[name] = each
        self.properties.cache_clear()
        self.look.cache_clear()

    def levels(self, name: str) -> dict[int, Level]:
        return self._lists.get(name, {})

    def data_style(self, family: str, name: str | None) -> Element | None:
        return self._data_styles.get(self.properties(family, name).get("data-style-name"))

    def master_pages(self) -> set[str | None]:
        """Those that some style calls for."""
        return {style.get("master-page-name") for style in self._styles.values()}

    def _inherited(self, family: str, name: str | None) -> dict[str, str]:
        """All that the style and its ancestors say."""
        properties: dict[str, str] = {}
        for _ in range(_LONGEST_CHAIN):
            if (style := self._styles.get((family, name or ""))) is None:
                break
            stated = {key: text for each in (style, *style) for key, text in each.attrib.items()}
            properties, name = stated | properties, style.get("parent-style-name")
        return properties

    def _look(self, outer: Look, family: str, name: str | None) -> Look:
        properties, look = self.properties(family, name), outer
        if (display := properties.get("display")) is not None:
            look = look._replace(hidden=display == "none")
        if lines := {properties.get(f"text-line-through-{name}") for name in ("style", "type")} - {None}:
            look = look._replace(struck="none" not in lines)
        if position := properties.get("text-position"):
            is_level = re.match(r"-?0(?:\.0*)?%", position)
            look = look._replace(
                script="" if is_level else LOWERED if position.startswith(("sub", "-")) else RAISED
            )
        if font := properties.get("font-name") or properties.get("font-family"):
            look = look._replace(font=symbolic(self._fonts.get(font, font).strip("'\"")))
        return look


def _levels(style: Element) -> dict[int, Level]:
    levels: dict[int, Level] = {}
    for each in style:
        depth = integer(each.get("level"), 1) - 1
        if each.tag in ("list-level-style-number", "outline-level-style") and 0 <= depth < DEEPEST_LEVEL:
            sample = each.get("num-format", "").partition(",")[0]
            shown = range(max(depth + 1 - integer(each.get("display-levels"), 1), 0), depth + 1)
            numbered = [
                n for n in shown if n == depth or levels.get(n, Level()).style not in ("none", "bullet")
            ]
            template = (
                each.get("num-prefix", "")
                + ".".join(f"%{n + 1}" for n in numbered)
                + each.get("num-suffix", "")
            )
            if whole := each.get("num-list-format"):
                template = re.sub(r"%(\d)%", r"%\1", whole)
            levels[depth] = Level(
                (STYLE_SAMPLES | _OTHER_SAMPLES).get(sample, "decimal"),
                template,
                integer(each.get("start-value"), 1),
                is_legal=each.get("is-legal") == "true",
                doubles_letters=each.get("num-letter-sync") == "true",
            )
    return levels
