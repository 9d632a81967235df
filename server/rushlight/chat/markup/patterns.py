"""A freeform tool's grammar as a regular expression, the one form that can hold a string inside JSON.

That covers every Lark grammar whose rules do not lead back to themselves, such as Codex's for patches.
"""

import json
import re
from collections import deque

from rushlight.chat.turn import InputGrammar

_LONGEST_CHARACTERS = 20_000  # Rules that use each other twice double at every level.
_DEEPEST = 60
_TOKEN = re.compile(
    r"""//[^\n]*|\#[^\n]*|->\s*\w+|[ \t\r]+|\n\s*(?=\|)  # comments, aliases and space
    |("(?:\\.|[^"\\\n])*"i?|/(?:\\.|[^/\\\n])+/[imsu]*|\{\d+(?:,\d*)?\}|%?\w[\w.]*|\.\.|\n|.)""",
    re.VERBOSE,
)
_ANCHORS = re.compile(r"\A\^|(?<!\\)\$\Z")
_NAME = re.compile(r"[A-Za-z_]\w*")
_COMMON = {
    "LF": r"\n",
    "CR": r"\r",
    "NEWLINE": r"(?:\r?\n)+",
    "WS": r"[ \t\f\r\n]+",
    "WS_INLINE": r"[ \t]+",
    "DIGIT": "[0-9]",
    "INT": "[0-9]+",
    "SIGNED_INT": "[+-]?[0-9]+",
    "NUMBER": r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?",
    "LETTER": "[A-Za-z]",
    "WORD": "[A-Za-z]+",
    "CNAME": "[A-Za-z_][A-Za-z0-9_]*",
}


def to_pattern(grammar: InputGrammar) -> str:
    """Raises ValueError for a grammar that recurs, or has Lark's rarer parts, such as `%ignore`."""
    if len(grammar.definition) > _LONGEST_CHARACTERS:
        raise ValueError("too long")
    if grammar.syntax == "regex":
        return f"^(?:{_ANCHORS.sub('', grammar.definition)})$"
    return f"^{_Lark(grammar.definition).rule('start', 0)}$"


class _Lark:
    def __init__(self, definition: str) -> None:
        self._bodies: dict[str, list[str]] = {}
        self._patterns: dict[str, str] = {}
        line: list[str] = []
        for token in filter(None, _TOKEN.findall(f"{definition}\n")):
            if token == "\n":
                self._define(line)
                line = []
            else:
                line.append(token)

    def rule(self, name: str, depth: int) -> str:
        if name not in self._patterns:
            if name not in self._bodies:
                raise ValueError(f"{name} is unknown, or leads back to itself")
            self._patterns[name] = self._group(deque([*self._bodies.pop(name), ")"]), ")", depth)
        return self._patterns[name]

    def _define(self, line: list[str]) -> None:
        match line:
            case ["%import", path] if (name := path.removeprefix("common.")) in _COMMON:
                self._patterns[name] = f"(?:{_COMMON[name]})"
            case [name, ":", *body] | ["?" | "!", name, ":", *body]:
                self._bodies[name] = body
            case [first, *_]:
                raise ValueError(f"cannot read the line that starts with {first}")

    def _group(self, tokens: deque[str], closing: str, depth: int) -> str:
        pattern = ""
        while tokens and depth < _DEEPEST and len(pattern) < _LONGEST_CHARACTERS:
            if (token := tokens.popleft()) == closing:
                return f"(?:{pattern})"
            is_operator = token in "|?*+" or (token[0], token[-1]) == ("{", "}")
            pattern += token if is_operator else self._atom(token, tokens, depth + 1)
        raise ValueError("a group is open, too deep or too long")

    def _atom(self, token: str, rest: deque[str], depth: int) -> str:
        if token == "(":
            return self._group(rest, ")", depth)
        if token == "[":
            return f"(?:{self._group(rest, ']', depth)}?)"
        if _NAME.fullmatch(token):
            return self.rule(token, depth)
        if token[0] == "/" and len(token) > 1:
            expression, _, flags = token[1:].rpartition("/")
            return f"(?{flags}:{expression})"
        if len(rest) > 1 and rest[0] == "..":
            rest.popleft()
            return f"[{_escaped(token)}-{_escaped(rest.popleft())}]"
        return f"(?{'i' * token.endswith('i')}:{_escaped(token.removesuffix('i'))})"


def _escaped(literal: str) -> str:
    if not isinstance(text := json.loads(literal), str):
        raise ValueError("expected a string")
    return "".join(character if character.isalnum() else rf"\x{{{ord(character):x}}}" for character in text)
