"""Pieces of llguidance's Lark syntax, so that no name or value reaches a grammar unquoted."""

import json
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from llguidance import LLMatcher, LLTokenizer

# One layout, as models see it in training. With no choice of whitespace, most of a call's tokens are forced.
_LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
# A model that means to indent its JSON, and may not, falls on an empty key where no schema supplies one.
_INDENTABLE_LAYOUT = {"whitespace_pattern": r" |\n {0,16}"}


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def json_value(schema: Mapping[str, Any], layout: Mapping[str, Any] = _LAYOUT) -> str:
    return "%json " + json.dumps({**schema, "x-guidance": layout})


def compile_error(grammar: str) -> str:
    """Why a reply could not even begin under this grammar, or nothing."""
    matcher = _byte_matcher(grammar)
    matcher.compute_bitmask()
    return matcher.get_error()


def admits(grammar: str, text: str) -> bool:
    """Whether `text` is a whole sentence of the grammar."""
    matcher = _byte_matcher(grammar)
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


def _byte_matcher(grammar: str) -> "LLMatcher":
    from llguidance import LLMatcher, LLParserLimits

    return LLMatcher(_byte_tokenizer(), grammar, log_level=0, limits=LLParserLimits(verbose_errors=False))


@cache
def _byte_tokenizer() -> "LLTokenizer":
    from llguidance import LLTokenizer, TokenizerWrapper

    return LLTokenizer(TokenizerWrapper(_ByteTokens()), slices=[])


class _ByteTokens:
    bos_token_id = None
    eos_token_id = 256
    special_token_ids = (eos_token_id,)
    tokens = (*(bytes([byte]) for byte in range(256)), b"<end>")

    def __call__(self, text: bytes) -> list[int]:
        return list(text)


class Rules:
    """Collects a grammar's rules. Each method adds one, and returns the name by which others use it."""

    def __init__(self, control_tokens: Mapping[str, int] | None = None) -> None:
        self._control_tokens = control_tokens or {}
        self._lines = ["TEXT: /(?s:.*)/"]
        self.markers: list[str] = []  # those that end a stretch of any text

    def add(self, *alternatives: str) -> str:
        return self._define("rule_{}", "", " | ".join(alternatives))

    def json(self, schema: Mapping[str, Any]) -> str:
        return self.add(json_value(schema))

    def json_answer(self, schema: Mapping[str, Any]) -> str:
        return self.add(json_value(schema, _INDENTABLE_LAYOUT if schema == {"type": "object"} else _LAYOUT))

    def text_through(self, marker: str) -> str:
        """Any text, up to and including the first `marker`."""
        self.markers.append(marker)
        return self._define("through_{}", "[lazy]", f"TEXT {literal(marker)}")

    def optional_token(self, name: str) -> str:
        """A special token, which no text spells. Nothing, if the model lacks it."""
        return f"<[{self._control_tokens[name]}]>?" if name in self._control_tokens else ""

    def text_without(self, *markers: str, at_start: bool = False) -> str:
        before = r"/\s*/" if at_start else "TEXT"
        return self._define(
            "WITHOUT_{}", "", f"TEXT & ~({before} ({' | '.join(map(literal, markers))}) TEXT)"
        )

    def prose_without(self, marker: str) -> str:
        """Denied a call, a model would otherwise write something that looks like one."""
        return self._define("PROSE_{}", "", rf"{self.text_without(marker)} & (/[^\s<\[{{]/ TEXT)")

    def grammar(self, start: str) -> str:
        return "\n".join([f"start: {start}", *self._lines])

    def _define(self, pattern: str, attributes: str, body: str) -> str:
        name = pattern.format(len(self._lines))
        self._lines.append(f"{name}{attributes}: {body}")
        return name
