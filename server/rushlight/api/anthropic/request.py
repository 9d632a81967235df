"""A Messages body, and its translation into a turn."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field

from rushlight.api.anthropic.content import InputMessage, Parts, Transcript
from rushlight.api.common.fields import (
    Fraction,
    Json,
    ModelName,
    Positive,
    Refusals,
    Temperature,
    ToolName,
    check_refusals,
    invalid,
    unsupported,
)
from rushlight.api.common.rag import RagOptions, grounding_of
from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.chat.turn import SamplingOptions, Tool, ToolChoice, Turn
from rushlight_rag import Passage

_REFUSED: Refusals = {
    "container": ([], "Rushlight runs no code."),
    "mcp_servers": ([[]], "Rushlight calls no other server. Offer those tools in tools."),
}
_FIELD_NAMES = {
    "schema": "output_config.format",
    "stop": "stop_sequences",
    "reasoning_effort": "thinking",
    "truncate=True": 'truncation: "auto"',
    "grounding": "rag",
    "enclosed": "documents with citations",
    "continues": "a last message from the assistant",
}
_TOOL_SCHEMA = re.compile(r"(tools\[\d+\])\.parameters")


class InputTool(Wire):
    type: str = "custom"
    name: ToolName | None = None
    description: str = ""
    input_schema: Json | None = None
    strict: bool = False

    def to_tool(self, param: str) -> Tool:
        if self.type != "custom":
            raise unsupported(f"{param}.type", f"Only your own tools can be used, not {self.type!r}.")
        if self.name is None or self.input_schema is None:
            raise invalid(param, "a tool needs a name and an input_schema")
        return Tool(self.name, self.description, self.input_schema, self.strict)


class Choice(Wire):
    type: Literal["auto", "any", "tool", "none"] = "auto"
    name: str | None = None
    disable_parallel_tool_use: bool = False

    def to_choice(self) -> ToolChoice:
        if self.type != "tool":
            mode: Any = "required" if self.type == "any" else self.type
            return ToolChoice(mode, parallel=not self.disable_parallel_tool_use)
        if self.name is None:
            raise invalid("tool_choice.name", "the type tool needs one")
        return ToolChoice("required", (self.name,), parallel=False)


class Thinking(Wire):
    type: Literal["enabled", "adaptive", "disabled"] = "disabled"
    display: Literal["summarized", "omitted"] = "summarized"


class Format(Wire):
    type: Literal["json_schema"]
    schema_: Json = Field(alias="schema")


class OutputConfig(Wire):
    format: Format | None = None


class Prompting(Wire):
    """The body of `count_tokens`."""

    model: ModelName
    messages: list[InputMessage] = Field(min_length=1)
    system: Parts = []
    tools: list[InputTool] = []
    tool_choice: Choice = Choice()
    thinking: Thinking = Thinking()
    output_config: OutputConfig = OutputConfig()
    output_format: Format | None = Field(None, description="The beta's name for `output_config.format`.")

    @property
    def format(self) -> Format | None:
        return self.output_config.format or self.output_format

    def to_turn(self, transcript: Transcript, caller: Caller, **options: Any) -> Turn:
        check_refusals(self.model_extra or {}, _REFUSED)
        last = transcript.messages[-1]
        return Turn(
            model=caller.model,
            messages=tuple(transcript.messages),
            continues=last.role == "assistant" and not last.tool_calls,
            enclosed=tuple(Passage(each.text, each.title or "", each.url) for each in transcript.origins),
            tools=tuple(tool.to_tool(f"tools[{at}]") for at, tool in enumerate(self.tools)),
            tool_choice=self.tool_choice.to_choice(),
            schema=self.format.schema_ if self.format else None,
            reasoning_effort="medium" if self.thinking.type == "enabled" else None,
            may_reason=self.thinking.type == "adaptive",
            **options,
        )

    def field_name(self, path: str) -> str:
        if tool := _TOOL_SCHEMA.fullmatch(path):
            return f"{tool[1]}.input_schema"
        field, dot, rest = path.removeprefix("sampling.").partition(".")
        return _FIELD_NAMES.get(field, field) + dot + rest


class MessagesRequest(Prompting):
    max_tokens: Positive
    stream: bool = False
    stop_sequences: list[str] = []
    temperature: Temperature | None = None
    top_p: Fraction | None = None
    top_k: Annotated[int, Field(ge=0)] | None = None
    truncation: Literal["disabled", "auto"] | None = None
    rag: RagOptions | None = None
    # Bookkeeping, which cannot change an answer.
    metadata: Json | None = None
    service_tier: str | None = None
    cache_control: Json | None = None

    @property
    def ignored(self) -> list[str]:
        nested = {"thinking": self.thinking, "output_config": self.output_config}
        inner = [f"{name}.{key}" for name, part in nested.items() for key in part.ignored]
        return [key for key in super().ignored if key not in _REFUSED] + inner

    def answering_turn(self, transcript: Transcript, caller: Caller) -> Turn:
        return self.to_turn(
            transcript,
            caller,
            sampling=SamplingOptions(self.temperature, self.top_p, self.top_k),
            max_tokens=self.max_tokens,
            stop=tuple(filter(None, self.stop_sequences)),
            truncate=self.truncation == "auto" if self.truncation else None,
            use_cache=caller.may_use_cache,
            grounding=grounding_of(self.rag, caller),
        )
