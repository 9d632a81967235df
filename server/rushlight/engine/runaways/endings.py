"""Finds a way to end a string that its pattern or format does not let end yet."""

import re
from itertools import chain, islice, product

from rushlight.engine.grammar import Guide
from rushlight.engine.runaways.place import QUOTE

_USUAL_PIECES = ("a", "0", "A", ".", "/", "-", ":", "@a.co", "Z", "=")
_PATTERN = re.compile(r'"pattern": "((?:[^"\\]|\\.)*)"')
_NOT_LITERAL = re.compile(r"\[[^\]]*\]|\{[\d,]*\}|\\\\[a-zA-Z]|(?<!\\)[.^$*+?()|]")
_MOST_PIECES = 3
_MOST_TRIES = 10_000


def end_of_string(guide: Guide, grammar: str) -> bytes:
    """The rest of the string, with its quote, or nothing. It tries the literal parts of the patterns."""
    literals = (part for pattern in _PATTERN.findall(grammar) for part in _NOT_LITERAL.split(pattern))
    pieces = dict.fromkeys(chain(_USUAL_PIECES, (part.replace("\\", "") for part in literals)))
    spelled = {piece.encode(): guide.tokenize(piece.encode()) for piece in pieces if piece}
    quote = guide.tokenize(QUOTE)
    endings = chain.from_iterable(product(spelled, repeat=count + 1) for count in range(_MOST_PIECES))
    for ending in islice(endings, _MOST_TRIES):
        tokens = [*(token for piece in ending for token in spelled[piece]), *quote]
        if guide.valid_prefix(tokens) == len(tokens):
            return b"".join(ending) + QUOTE
    return b""
