"""The numbers that a style sheet counts out and puts before headings and items."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from rushlight_rag.read.formats.model.numbering import numeral

LIST_STYLES = {
    "decimal": "decimal",
    "decimal-leading-zero": "decimalZero",
    "lower-greek": "lowerGreek",
    **{f"{case}-{name}": f"{case}Letter" for case in ("lower", "upper") for name in ("alpha", "latin")},
    "lower-roman": "lowerRoman",
    "upper-roman": "upperRoman",
    "none": "bullet",
    **dict.fromkeys(("disc", "circle", "square"), "bullet"),
}
COUNTS = re.compile(r"counters?\((?!\s*list-item)")
"""In a `content`. A list counts its own items."""

_CHANGE = re.compile(r"([a-z_][\w-]*)(?:\s+(-?\d{1,9}))?")
_PIECE = re.compile(
    r"""counter(s?)\(\s*([\w-]+)\s*(?:,\s*["']([^"']*)["']\s*)?(?:,\s*([\w-]+)\s*)?\)|"([^"]*)"|'([^']*)'"""
)
_ESCAPE = re.compile(r"\\([0-9a-fA-F]{1,5}|0[0-9a-fA-F]{5}) ?")
_LONGEST_RULE = 200


@dataclass(slots=True)
class _Counter:
    scope: int
    """The element within which it holds."""
    value: int


def generated_numbers(
    root: LexborNode, styles: Mapping[int, dict[str, str]], before: Mapping[int, dict[str, str]]
) -> Iterator[tuple[int, str]]:
    """By element. `before` holds the styles of what is put before each."""
    counters = _Counters()
    stack: list[tuple[LexborNode, int | None]] = [(root, 0)]
    while stack:
        node, parent = stack.pop()
        key = node.mem_id
        if parent is None:
            counters.open.discard(key)
        elif styles.get(key, {}).get("display") != "none":
            counters.open.add(key)
            counters.apply(styles.get(key, {}), parent)
            counters.apply(before.get(key, {}), key)
            if COUNTS.search(content := before.get(key, {}).get("content", "")):
                yield (
                    key,
                    " ".join("".join(map(counters.spell, _PIECE.finditer(content[:_LONGEST_RULE]))).split()),
                )
            stack += [(node, None), *((child, key) for child in reversed(list(node.iter())))]


class _Counters:
    def __init__(self) -> None:
        self.open = {0}
        self._nested: defaultdict[str, list[_Counter]] = defaultdict(list)

    def apply(self, style: dict[str, str], scope: int) -> None:
        for name, value in _CHANGE.findall(style.get("counter-reset", "")[:_LONGEST_RULE]):
            nested = self._named(name)
            if nested and nested[-1].scope == scope:
                nested.pop()
            nested.append(_Counter(scope, int(value or 0)))
        for name, step in _CHANGE.findall(style.get("counter-increment", "")[:_LONGEST_RULE]):
            if not (nested := self._named(name)):
                nested.append(_Counter(scope, 0))
            nested[-1].value += int(step or 1)

    def spell(self, piece: re.Match[str]) -> str:
        shows_all, name, joint, kind, *quoted = piece.groups("")
        if not name:
            return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), "".join(quoted))
        values = [each.value for each in self._named(name.lower())[-9 if shows_all else -1 :]] or [0]
        return joint.join(numeral(v, LIST_STYLES.get(kind, "decimal"), doubles_letters=False) for v in values)

    def _named(self, name: str) -> list[_Counter]:
        nested = self._nested[name]
        while nested and nested[-1].scope not in self.open:
            nested.pop()
        return nested
