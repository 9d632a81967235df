"""The few CSS properties that change what a page says."""

import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from rushlight_rag.read.formats.web.counters import COUNTS, generated_numbers

Style = dict[str, str]

_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|text-decoration|vertical-align|list-style|font-family|mso-hide|white-space"
    r"|position|top|bottom|counter-reset|counter-increment|content(?=[^;]*(?:counter|none)))"
    r"(?:-line|-type)?\s*:([^;]*)",
    re.IGNORECASE,
)
_TELLING = re.compile(
    r"none|hidden|line-through|super|sub|alpha|latin|roman|greek|symbol|dings|pre|relative|counter|flex|grid|block|cell"
)
_BEFORE = re.compile(r"::?(?:before|marker)\s*$")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_PIECE = re.compile(r"([^{}]*+)([{}]|\Z)")
_WIDE_SCREEN = re.compile(r"@(?:layer|media\s*(?:only\s+)?(?:screen|all|\(min-width))(?!.*(?:max-|prefers))")
_MOST_MATCHING = 50_000_000  # Selectors times elements, which is about a second.


class Stylesheet:
    def __init__(self, tree: LexborHTMLParser, linked: Iterable[str]) -> None:
        own = [
            node.text() for node in tree.css("style") if "print" not in (node.attributes.get("media") or "")
        ]
        rules = [rule for text in (*linked, *own) for rule in _rules(text)]
        self._styles: dict[int, Style] = {}
        self.is_too_large = False
        if not any(_TELLING.search(value) for _, style in rules for value in style.values()):
            return
        self.is_too_large = len(rules) * len(tree.css("*")) > _MOST_MATCHING
        before: dict[int, Style] = {}
        for selector, style in sorted([] if self.is_too_large else rules, key=lambda rule: _weight(rule[0])):
            styles = before if _BEFORE.search(selector) else self._styles
            try:
                nodes = tree.css(_BEFORE.sub("", selector))
            except SelectolaxError:
                continue  # A browser, too, drops a rule that it does not know.
            for node in nodes:
                styles[node.mem_id] = _overlaid(styles.get(node.mem_id, {}), style)
        if tree.root and any(COUNTS.search(style.get("content", "")) for style in before.values()):
            for node in tree.css("[style*=counter]"):
                inline = _declarations(node.attributes["style"] or "")
                self._styles[node.mem_id] = _overlaid(self._styles.get(node.mem_id, {}), inline)
            for key, number in list(generated_numbers(tree.root, self._styles, before)):
                self._styles[key] = self._styles.get(key, {}) | {"number": number}

    def of(self, node: LexborNode, inline: str | None) -> Style:
        style = self._styles.get(node.mem_id, {})
        style = _overlaid(style, _declarations(inline)) if inline else style
        return {name: value.partition("!")[0].strip() for name, value in style.items()} if style else style


def _overlaid(under: Style, over: Style) -> Style:
    return under | {name: v for name, v in over.items() if "!" in v or "!" not in under.get(name, "")}


def _declarations(text: str) -> Style:
    found = _DECLARATION.findall(text)
    return {name.lower(): (value if name == "content" else value.lower()).strip() for name, value in found}


def _rules(text: str) -> Iterator[tuple[str, Style]]:
    """Those that hold on a wide screen."""
    preludes: list[str] = []
    for match in _PIECE.finditer(_COMMENT.sub("", text)):
        if match[2] == "{":
            preludes.append(match[1].rpartition(";")[2].strip()[:2000])
        elif preludes:
            selectors, style = preludes.pop(), _declarations(match[1])
            if style and len(preludes) < 4 and all(map(_WIDE_SCREEN.match, preludes)):
                for each in re.split(r",(?![^(]*\))", selectors):
                    if "::" not in _BEFORE.sub("", each):
                        yield each, style


def _weight(selector: str) -> tuple[int, int, int]:
    return selector.count("#"), len(re.findall(r"[.\[:]", selector)), len(selector.split())
