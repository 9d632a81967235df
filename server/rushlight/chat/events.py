"""What a turn produces. Choices come one after another, and each ends with exactly one `Finish`."""

from dataclasses import dataclass
from typing import Literal

from rushlight.chat.turn import ToolCall
from rushlight_rag import Citation, Source, Unsupported

FinishReason = Literal["stop", "length", "tool_calls", "content_filter"]


@dataclass(frozen=True)
class TokenLogprob:
    utf8: bytes
    logprob: float | None  # None for the first token of an echoed prompt
    top: tuple["TokenLogprob", ...] = ()

    @property
    def text(self) -> str:
        return self.utf8.decode(errors="replace")


@dataclass(frozen=True)
class TextDelta:
    text: str
    logprobs: tuple[TokenLogprob, ...] = ()


@dataclass(frozen=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True)
class ToolCalled:
    """Sent once the call is whole, since one that is cut off must come back as text."""

    call: ToolCall


@dataclass(frozen=True)
class Searched:
    """Opens a grounded turn, once for all of its choices. `query` is None when no search was needed."""

    query: str | None
    sources: tuple[Source, ...]
    files_pending: int
    failure: str | None = None  # why the store could not be searched

    @property
    def grounded(self) -> bool:
        return bool(self.sources)


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    reasoning_tokens: int = 0
    drafted_tokens: int = 0
    accepted_draft_tokens: int = 0


@dataclass(frozen=True)
class Relaxation:
    """A keyword of a tool's schema that its arguments were not held to."""

    tool: str | None  # None for an option of the whole turn that was not kept to, such as `tool_choice`
    path: str  # a JSON pointer into its parameters
    keyword: str


@dataclass(frozen=True)
class Report:
    """How a turn went. None means that the figure does not apply, or that an upstream gave none."""

    stop_reason: str
    queue_ms: float | None = None
    ttft_ms: float | None = None
    tokens_per_second: float | None = None
    context_tokens: int | None = None
    seed: int | None = None
    messages_dropped: int = 0
    characters_cut: int = 0  # from the middle of earlier answers and tool results
    relaxed: tuple[Relaxation, ...] = ()
    thermal: str = "unknown"


@dataclass(frozen=True)
class Finish:
    reason: FinishReason
    usage: Usage
    report: Report
    citations: tuple[Citation, ...] = ()
    unsupported: tuple[Unsupported, ...] = ()
    stop_string: str | None = None  # the one that ended the text, if that is known


Event = Searched | TextDelta | ReasoningDelta | ToolCalled | Finish
