"""What is to be typed, such as an option or a path. Unlike a name, it has only one spelling."""

import re

from rushlight_rag.ground.names import Name

_LITERAL = re.compile(
    r"(?:^|(?<=[\s`'\"“‘(]))(?:--[a-z][\w-]*\w|~?(?:/\.?\w[\w.-]*\w){2,}|~/[\w.-]*\w)"
    r"|\b[a-z][a-z\d]*(?:_[a-z\d]+)+\b",
    re.ASCII | re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\(?=[-_.~/])")  # Markdown's.
_STARTS, _ENDS = r"(?<![a-z\d])(?<![a-z\d]_)", r"(?![-_]?[a-z\d])"


class Literal(Name):
    def is_in(self, text: str) -> bool:
        """Not as a piece of a longer one, as `--dry` is of `--dry-run`. But a path may follow a host."""
        spelt = self.words[0].lower()
        letters = r"\s*".join(map(re.escape, spelt))  # A page may break it anywhere.
        starts = _STARTS if spelt[0].isalpha() else ""
        return re.search(f"{starts}{letters}{_ENDS}", _ESCAPE.sub("", text).lower()) is not None


def find_literals(text: str) -> list[Literal]:
    return [Literal(*found.span(), (found[0],), within=text) for found in _LITERAL.finditer(text)]
