"""What is to be typed, such as an option or a path. Unlike a name, it has only one spelling."""

import re

from rushlight_rag.ground.names import Name

_LITERAL = re.compile(
    r"(?:^|(?<=[\s`'\"“‘(]))(?:--[a-z][\w-]*\w|~?(?:/\.?\w[\w.-]*\w){2,}|~/[\w.-]*\w)"
    r"|\b[a-z][a-z\d]*(?:_[a-z\d]+)+\b",
    re.ASCII | re.IGNORECASE,
)
_MARKS = re.compile(r"[\\\s]+")  # Markdown escapes it, and a page breaks it.


class Literal(Name):
    def is_in(self, text: str) -> bool:
        return self.words[0].lower() in _MARKS.sub("", text).lower()


def find_literals(text: str) -> list[Literal]:
    return [Literal(*found.span(), (found[0],), within=text) for found in _LITERAL.finditer(text)]
