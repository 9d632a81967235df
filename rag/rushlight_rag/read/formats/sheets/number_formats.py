"""Applies Excel's format codes, such as `#,##0.00 "kg"`, with a decimal point and English names."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from rushlight_rag.read.formats.sheets.dates import shown_date
from rushlight_rag.read.formats.sheets.digits import Token, general, shown_digits

# Where the code follows the viewer's locale, as 14 and 22 do, the date is given in ISO's order.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    **dict.fromkeys((5, 6, 42), "$#,##0;($#,##0)"),
    **dict.fromkeys((7, 8, 44), "$#,##0.00;($#,##0.00)"),
    **dict.fromkeys((37, 38, 41), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43), "#,##0.00;(#,##0.00)"),
    48: "##0.0E+0",
}
_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"?|\\(?P<escaped>.)|(?P<padding>[_*].)|(?P<elapsed>\[(?:h+|m+|s+)\])'
    r"|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[(?P<condition>[<>=]+ *-?\d*\.?\d+)\]|(?P<colour>\[[^\]]*\])"
    r"|(?P<general>general|@)|(?P<exponent>e[-+])|(?P<date>am/pm|a/p|y+|m+|d+|h+|s+|e+(?![a-z])|a{3,4})"
    r"|(?P<digit>[0#?])|(?P<sign>[.,%/;])|(?P<text>.)",
    re.IGNORECASE | re.DOTALL,
)
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "<>": operator.ne}
_PARTS_OF_A_SECOND = re.compile(r"s\]?[.,]0+")
_LONGEST_CODE = 255


@dataclass(slots=True)
class _Section:
    tokens: list[Token]
    test: Callable[[float, float], bool] | None = None
    bound: float = 0
    is_date: bool = False


def shown_number(value: float, code: str, *, from_1904: bool = False) -> str:
    if not math.isfinite(value):
        return "#NUM!"
    if code == "General" or not code:
        return general(value)
    section, says_the_sign = _section_for(value, _sections(code)[:3])
    if section.is_date:
        return shown_date(value, section.tokens, from_1904=from_1904) or general(value)
    text = shown_digits(abs(value), section.tokens).strip()
    return f"-{text}" if value < 0 and not says_the_sign and re.search("[1-9]", text) else text


def shown_text(text: str, code: str) -> str:
    if code == "General":
        return text
    sections = _sections(code)
    if len(sections) < 4 and Token("general", "@") not in sections[-1].tokens:
        return text
    tokens = sections[-1].tokens
    first = next((index for index, token in enumerate(tokens) if token.kind == "general"), None)
    return "".join(text if index == first else token.text.strip("@") for index, token in enumerate(tokens))


def _section_for(value: float, sections: list[_Section]) -> tuple[_Section, bool]:
    """The section, and whether it is for negative numbers alone and so has its own way to show it."""
    if len(sections) > 1 and Token("general", "@") in sections[-1].tokens:
        sections = sections[:-1]
    if any(section.test for section in sections):
        for index, section in enumerate(sections):
            if section.test and section.test(value, section.bound):
                return section, section.test in (operator.lt, operator.le) and section.bound <= 0
            if not section.test and (index == len(sections) - 1 or value < 0):
                return section, index < len(sections) - 1
        return _Section([Token("general", "")]), False
    if value < 0 and len(sections) > 1:
        # Where only red marks a loss, or nothing does, the text needs the sign.
        return sections[1], _marks(sections[1]) != _marks(sections[0]) or not _has_digits(sections[1].tokens)
    return sections[2 if value == 0 and len(sections) > 2 else 0], False


def _marks(section: _Section) -> str:
    return "".join(text.strip() for kind, text in section.tokens if kind == "text")


def _has_digits(tokens: list[Token]) -> bool:
    return any(token.kind in ("digit", "general") for token in tokens)


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    sections = [_Section([])]
    for match in _TOKEN.finditer(code[:_LONGEST_CODE]):
        kind, section = match.lastgroup or "", sections[-1]
        text = match[kind]
        if (kind, text) == ("sign", ";"):
            sections.append(_Section([]))
        elif kind == "condition":
            number = text.lstrip("<>=")
            section.test, section.bound = _TESTS.get(text.removesuffix(number), operator.eq), float(number)
        elif kind in ("quoted", "escaped", "currency"):
            section.tokens.append(Token("text", text))
        elif kind not in ("colour", "padding"):
            section.is_date |= kind in ("date", "elapsed")
            section.tokens.append(Token(text if kind == "sign" else kind, text))
    for section in sections:  # `0.0 m` and `CHF 0.00` were typed without their quotes, and are no dates.
        written = "".join(token.text for token in section.tokens if token.kind != "text").lower()
        if re.search("[0#?]|general", _PARTS_OF_A_SECOND.sub("", written)):
            section.is_date = False
    return sections
