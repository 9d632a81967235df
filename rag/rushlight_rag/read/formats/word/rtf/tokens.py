"""Cuts RTF into control words, text and groups."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

OPEN, CLOSE, TEXT, BINARY = "{", "}", "", "#"

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?"
    rb"|(\{)[\r\n]*(\\\*\s*)?(?=\\([a-zA-Z]{1,32})|)"
    rb"|(\})"
    rb"|((?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)"
    rb"|\\(.)",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)")
_CHARACTERS = {
    "tab": " ",
    "line": "\n",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "~": " ",
    "_": "-",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "emspace": " ",
    "enspace": " ",
    "page": "\n",
    "column": "\n",
    "qmspace": " ",
    "zwj": "\u200d",
    "zwnj": "\u200c",
}


class Token(NamedTuple):
    word: str
    number: int = 1
    """Of an opening: whether a reader that does not know the group is to skip it."""
    text: str | bytes = ""
    """Bytes are in the current font's code page. An opening has its group's first word here."""


def tokens(data: bytes) -> Iterator[Token]:
    """A Unicode character is followed by a stand-in for older readers, which is left out."""
    position, stand_in_lengths, to_skip, high_surrogate = 0, [1], 0, ""
    while stand_in_lengths and (match := _TOKEN.search(data, position)):
        position = match.end()
        name, digits, opening, star, first_word, closing, text, symbol = match.groups()
        word, number = (name or symbol or b"").decode("latin-1"), int(digits or 1)
        if text:
            text = _ESCAPE.sub(_unescaped, text.translate(None, b"\r\n"))
            text, to_skip = text[to_skip:], max(to_skip - len(text), 0)
            yield Token(TEXT, text=text)
            continue
        to_skip = 0
        if opening:
            stand_in_lengths.append(stand_in_lengths[-1])
            yield Token(OPEN, bool(star), (first_word or b"").decode())
        elif closing:
            stand_in_lengths.pop()
            yield Token(CLOSE)
        elif word == "u":
            character, to_skip = chr(number & 0xFFFF), stand_in_lengths[-1]
            pair = (high_surrogate + character).encode("utf-16", "surrogatepass")
            high_surrogate = character if "\ud800" <= character < "\udc00" else ""
            yield Token(TEXT, text=pair.decode("utf-16", "ignore"))
        elif word == "uc":
            stand_in_lengths[-1] = max(number, 0)
        elif word == "bin":
            yield Token(BINARY, text=data[position : (position := position + max(number, 0))])
        elif word in _CHARACTERS:
            yield Token(TEXT, text=_CHARACTERS[word])
        elif name or word in "\r\n":
            yield Token(word if name else "par", number)


def _unescaped(match: re.Match[bytes]) -> bytes:
    return match[2] or bytes([int(match[1], 16)])


def skip_group(rest: Iterator[Token]) -> None:
    depth = 1
    for token in rest:
        depth += (token.word == OPEN) - (token.word == CLOSE)
        if not depth:
            return


@dataclass(slots=True)
class Group:
    """A group that is data rather than text, such as the table of fonts."""

    name: str
    content: list["Token | Group"]

    @staticmethod
    def read(name: str, rest: Iterator[Token]) -> "Group":
        group = Group(name, [])
        for token in rest:
            if token.word == CLOSE:
                break
            group.content.append(Group.read(str(token.text), rest) if token.word == OPEN else token)
        return group

    def groups(self, name: str | None = None) -> list["Group"]:
        return [each for each in self.content if isinstance(each, Group) and name in (None, each.name)]

    def numbers(self) -> dict[str, int]:
        return {each.word: each.number for each in self.content if isinstance(each, Token)}

    def text(self, encoding: str) -> str:
        texts = (each.text for each in self.content if isinstance(each, Token) and each.word == TEXT)
        return "".join(decoded(text, encoding) for text in texts)


def decoded(text: str | bytes, encoding: str) -> str:
    return text if isinstance(text, str) else text.decode(encoding, "replace")
