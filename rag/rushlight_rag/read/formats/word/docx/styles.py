"""What a DOCX's styles and numbering make of a paragraph or a run."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.containers.xml import integer, is_true
from rushlight_rag.read.formats.model.numbering import DEEPEST_LEVEL, Counts, Level, WordList
from rushlight_rag.read.formats.model.runs import PLAIN, SCRIPTS, Look, shifted
from rushlight_rag.read.formats.model.story import heading_level
from rushlight_rag.read.formats.model.symbols import symbolic

_LONGEST_CHAIN = 32


def value(element: Element | None, *path: str) -> str:
    for tag in path:
        element = None if element is None else element.find(tag)
    return "" if element is None else element.get("val", "")


def is_on(element: Element | None) -> bool:
    return element is not None and is_true(element.get("val", "1"))


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in styles.iter("style")}
        defaults = (
            n for n, s in self._styles.items() if is_true(s.get("default")) and s.get("type") == "paragraph"
        )
        self._default = next(defaults, "")
        self._chain = cache(self._ancestry)
        self._style_look = cache(self._inherited_look)
        self._definitions = {each.get("abstractNumId", ""): each for each in numbering.iter("abstractNum")}
        self._instances = {each.get("numId", ""): each for each in numbering.iter("num")}
        self._counts: defaultdict[Element, Counts] = defaultdict(Counts)
        self._list = cache(self._new_list)

    def look(self, paragraph_style: str, properties: Element | None) -> Look:
        return _formatted(self._style_look(paragraph_style, value(properties, "rStyle")), properties)

    def heading_level(self, properties: Element | None) -> int | None:
        chain = self._chain(value(properties, "pStyle"))
        named = [(value(style, "name"), style.find("pPr")) for style in chain]
        for name, each in ("", properties), *named:
            if (level := heading_level(name)) is not None:
                return level
            if (outline := integer(value(each, "outlineLvl"), -1)) >= 0:
                return outline + 1 if outline < DEEPEST_LEVEL else None
        return None

    def next_label(self, properties: Element | None) -> str:
        """Counts the paragraph, if it is in a list."""
        chain = self._chain(value(properties, "pStyle"))
        sources = [properties, *(style.find("pPr") for style in chain)]
        list_id = next(filter(None, (value(each, "numPr", "numId") for each in sources)), "0")
        if list_id == "0" or list_id not in self._instances:
            return ""
        numbered, depths = self._list(list_id)
        stated = [value(each, "numPr", "ilvl") for each in sources]
        linked = [depths.get(style.get("styleId", ""), "") for style in chain]
        return numbered.next(integer(next(filter(None, [stated[0], *linked, *stated]), "")))

    def _ancestry(self, name: str) -> list[Element]:
        chain: list[Element] = []
        name = name or self._default
        while name in self._styles and len(chain) < _LONGEST_CHAIN:
            chain.append(self._styles[name])
            name = value(chain[-1], "basedOn")
        return chain

    def _inherited_look(self, paragraph_style: str, run_style: str) -> Look:
        look = PLAIN
        for style in reversed(
            [*(self._chain(run_style) if run_style else ()), *self._chain(paragraph_style)]
        ):
            look = _formatted(look, style.find("rPr"))
        return look

    def _definition(self, list_id: str) -> Element:
        found = self._definitions.get(value(self._instances.get(list_id), "abstractNumId"))
        return Element("abstractNum") if found is None else found

    def _new_list(self, list_id: str) -> tuple[WordList, dict[str, str]]:
        """The list, and the levels that styles are tied to."""
        definition = self._definition(list_id)
        if linked := value(definition, "numStyleLink"):
            definition = self._definition(value(self._styles.get(linked), "pPr", "numPr", "numId"))
        overrides = self._instances[list_id].findall("lvlOverride")
        stated = [
            *definition.iterfind("lvl"),
            *(level for each in overrides for level in each.iterfind("lvl")),
        ]
        levels = {integer(level.get("ilvl")): _level(level) for level in stated[: 2 * DEEPEST_LEVEL]}
        restarts = {
            integer(each.get("ilvl")): integer(start)
            for each in overrides
            if (start := value(each, "startOverride"))
        }
        levels |= {depth: replace(levels[depth], start=restarts[depth]) for depth in restarts.keys() & levels}
        depths = {value(level, "pStyle"): level.get("ilvl", "") for level in stated}
        return WordList(levels, self._counts[definition], restarts), depths


def _level(level: Element) -> Level:
    style = value(level, ".//numFmt") or "decimal"
    return Level(
        style,
        value(level, "lvlText"),
        integer(value(level, "start")),
        integer(value(level, "lvlRestart"), DEEPEST_LEVEL),
        is_on(level.find("isLgl")),
    )


def _formatted(look: Look, properties: Element | None) -> Look:
    if properties is None:
        return look
    strikes = []
    for each in properties:
        match each.tag:
            case "vanish":
                look = look._replace(hidden=is_on(each))
            case "strike" | "dstrike":
                strikes.append(is_on(each))
            case "vertAlign":
                look = look._replace(script=SCRIPTS.get(each.get("val", ""), ""))
            case "position":
                look = shifted(look, integer(each.get("val")))
            case "rFonts" if each.attrib.keys() & {"ascii", "asciiTheme"} or symbolic(each.get("hAnsi", "")):
                look = look._replace(font=symbolic(each.get("ascii") or each.get("hAnsi", "")))
    return look._replace(struck=any(strikes)) if strikes else look
