"""One request for an answer, whichever API it arrived through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from rushlight_rag import Passage

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON text, as on the wire


@dataclass(frozen=True)
class Message:
    role: Role
    content: str
    name: str | None = None
    reasoning: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None


def last_question(messages: Sequence[Message]) -> int:
    """The index of the user's last message, or -1."""
    return max((at for at, message in enumerate(messages) if message.role == "user"), default=-1)


@dataclass(frozen=True)
class InputGrammar:
    syntax: Literal["lark", "regex"]
    definition: str


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    strict: bool = False  # A schema that cannot be enforced is then refused, rather than relaxed.
    input_grammar: InputGrammar | None = None  # for the text of a `freeform_tool`


@dataclass(frozen=True)
class ToolChoice:
    """A named function is `required`, with that one name and no parallel calls."""

    mode: Literal["auto", "none", "required"] = "auto"
    allowed: tuple[str, ...] | None = None
    parallel: bool = True


@dataclass(frozen=True)
class SamplingOptions:
    """None leaves the choice to the settings, then to the model's defaults."""

    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    repetition_penalty: float | None = None
    logit_bias: Mapping[int, float] = field(default_factory=dict)
    seed: int | None = None


@dataclass(frozen=True)
class Grounding:
    stores: tuple[str, ...]  # ids or names
    server_url: str  # where this client reaches us, without `/v1`, for links to uploaded files
    top_k: int | None = None
    max_context_tokens: int | None = None
    filters: Mapping[str, Any] | None = None  # as `parse_filter` reads it
    mode: Literal["generative", "extractive"] = "generative"
    always_search: bool = False  # even for a greeting, as the `file_search` tool promises
    score_threshold: float | None = None
    paths: Sequence[str] = ()  # the files and folders to keep to
    # For a client that shows only text. None leaves the choice to the settings.
    append_sources: bool | None = None
    append_warning: bool | None = None


@dataclass(frozen=True)
class Turn:
    model: str
    messages: tuple[Message, ...] = ()
    prompt: str | tuple[int, ...] | None = None  # continued as it stands, with no template and no messages
    echo: bool = False  # the reply starts with `prompt`
    continues: bool = False  # The last message is the start of the reply, and is not sent back.
    sampling: SamplingOptions = SamplingOptions()
    max_tokens: int | None = None
    choices: int = 1
    stop: tuple[str, ...] = ()
    ignore_eos: bool = False
    top_logprobs: int | None = None  # None asks for no logprobs, 0 for the chosen token's alone
    tools: tuple[Tool, ...] = ()
    tool_choice: ToolChoice = ToolChoice()
    schema: Mapping[str, Any] | None = None  # the JSON schema that a text answer must satisfy
    strict_schema: bool = False  # for an upstream; a local model always keeps to `schema`
    reasoning_effort: str | None = None
    may_reason: bool = False  # A model that can reason does, unless told not to. No other is refused.
    template_arguments: Mapping[str, Any] = field(default_factory=dict)
    prediction: str | None = None
    truncate: bool | None = None  # None leaves it to `chat.truncation`
    use_cache: bool = True
    cache_key: str | None = None
    keep_alive_seconds: float | None = None  # how long the model then stays loaded, from 0 to infinity
    grounding: Grounding | None = None
    enclosed: tuple[Passage, ...] = ()  # documents in the messages, which the reply is to cite
    source_text: str = ""  # what grounding put into the messages, whose wording the reply should prefer

    @property
    def question(self) -> str:
        at = last_question(self.messages)
        return self.messages[at].content if at >= 0 else ""

    @property
    def allowed_tools(self) -> list[Tool]:
        """Those that `tool_choice` names, or else all."""
        allowed = self.tool_choice.allowed
        return [tool for tool in self.tools if allowed is None or tool.name in allowed]

    @property
    def asks_for_effort(self) -> bool:
        return self.reasoning_effort not in (None, "none")

    @property
    def may_call_tools(self) -> bool:
        return bool(self.tools) and self.tool_choice.mode != "none"
