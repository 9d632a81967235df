"""Turns a reply's text, however it is split, into reasoning, text and calls. No text makes it raise."""

import secrets
from collections.abc import Callable, Mapping

from rushlight.chat.events import ReasoningDelta, TextDelta, ToolCalled
from rushlight.chat.markup.dialect import Dialect
from rushlight.chat.markup.reasoning import END_OF_REASONING
from rushlight.chat.stops import partial_start
from rushlight.chat.turn import Tool, ToolCall

Piece = TextDelta | ReasoningDelta | ToolCalled


class _Until:
    """Passes on text up to a marker, holding back what may be its start, and the whitespace before that."""

    def __init__(self, *markers: str, only_at_start: bool = False) -> None:
        self._markers = markers
        self._only_at_start = only_at_start
        self._watching = True
        self._space: list[str] = []
        self._partial = ""

    def feed(self, text: str) -> tuple[str, str | None]:
        """Returns the text that is now certain, and once the marker is found, all from it on."""
        if not self._watching:
            return text, None
        text = self._partial + text
        found = min((at for at in map(text.find, self._markers) if at >= 0), default=-1)
        cut = found if found >= 0 else min(partial_start(text, marker) for marker in self._markers)
        certain = text[:cut].rstrip()
        if certain and self._only_at_start:
            self._watching, self._partial = False, text
            return self.flush(), None
        released = "".join(self._space) + certain if certain else ""
        if certain:
            self._space.clear()
        self._space.append(text[len(certain) : cut])
        self._partial = "" if found >= 0 else text[cut:]
        return released, text[cut:] if found >= 0 else None

    def flush(self) -> str:
        held = "".join(self._space) + self._partial
        self._space, self._partial = [], ""
        return held


class ReplyParser:
    """Calls end a reply, so they are read at `finish`, when it is known whether they are whole."""

    def __init__(
        self,
        dialect: Dialect,
        tools: Mapping[str, Tool],
        *,
        reasoning: bool,
        text_may_precede_calls: bool,
        is_answer: Callable[[str], bool],
    ) -> None:
        """`is_answer` tells a JSON answer that only looks like a call."""
        self._is_answer = is_answer
        self.reasoning = reasoning
        self._dialect = dialect
        self._tools = tools
        self._thoughts = _Until(END_OF_REASONING)
        self._text = _Until(*dialect.openings(tools), only_at_start=not text_may_precede_calls)
        self._skip_space = reasoning
        self._call_markup: list[str] = []
        self.stuttered = False  # The reply is then over.

    def feed(self, text: str) -> list[Piece]:
        if self.stuttered:
            return []
        if self._skip_space:
            text = text.lstrip()
            self._skip_space = not text
        if self.reasoning:
            return self._feed_reasoning(text)
        if self._call_markup:
            return self._feed_calls(text)
        text, markup = self._text.feed(text) if self._tools else (text, None)
        pieces: list[Piece] = [TextDelta(text)] if text else []
        return pieces + self._feed_calls(markup) if markup else pieces

    def finish(self) -> list[Piece]:
        if self.stuttered:
            return []
        if self.reasoning:
            thought = self._thoughts.flush()
            return [ReasoningDelta(thought)] if thought else []
        calls, unread = self._read_calls("".join(self._call_markup))
        text = unread if calls else self._text.flush() + unread
        return [*calls, TextDelta(text)] if text else [*calls]

    def _feed_reasoning(self, text: str) -> list[Piece]:
        thought, rest = self._thoughts.feed(text)
        pieces: list[Piece] = [ReasoningDelta(thought)] if thought else []
        if rest is None:
            return pieces
        self.reasoning, self._skip_space = False, True
        return pieces + self.feed(rest.removeprefix(END_OF_REASONING))

    def _feed_calls(self, markup: str) -> list[Piece]:
        self._call_markup.append(markup)
        calls = self._dialect.calls_before_stutter(self._call_markup) if "}" in markup else []
        self.stuttered = bool(calls) and all(name in self._tools for name, _ in calls)
        return [*map(_called, calls)] if self.stuttered else []

    def _read_calls(self, markup: str) -> tuple[list[ToolCalled], str]:
        calls: list[ToolCalled] = []
        position = 0
        while position < len(markup):
            try:
                block = self._dialect.read(markup, position, self._tools)
            except (ValueError, RecursionError):
                break
            if any(name not in self._tools for name, _ in block.calls) or self._is_answer(markup):
                break
            calls += map(_called, block.calls)
            position = block.end + markup.startswith("\n", block.end)
        return calls, markup[position:]


def _called(call: tuple[str, str]) -> ToolCalled:
    return ToolCalled(ToolCall(f"call_{secrets.token_hex(12)}", *call))
