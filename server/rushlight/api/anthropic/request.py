"""A Messages body, and its translation into a turn."""

from typing import Annotated, Any, Literal

from pydantic import Field

from rushlight.api.anthropic.content import InputMessage, Parts, Transcript
from rushlight.api.common.fields import (
    Fraction,
    Json,
    ModelName,
    Refusals,
    Temperature,
    ToolName,
    check_refusals,
    invalid,
    renamed,
    unsupported,
)
from rushlight.api.common.rag import RagOptions, grounding_of
from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.chat.checks import ends_with_a_begun_reply
from rushlight.chat.turn import SamplingOptions, Tool, ToolChoice, Turn
from rushlight.errors import RushlightError
from rushlight_rag import Passage

_REFUSED: Refusals = {
    "container": ([], "Rushlight runs no code."),
    "compaction": ([], "Ask for a summary in a message."),
    "mcp_servers": ([[]], "Rushlight calls no other server. Offer those tools in tools."),
}
_FIELD_NAMES = {
    "schema": "output_config.format",
    "stop": "stop_sequences",
    "reasoning_effort": "thinking",
    "truncate=True": 'truncation: "auto"',
    "enclosed": "documents with citations",
    "continues": "a last message from the assistant",
}


class InputTool(Wire):
    type: str = "custom"
    name: ToolName | None = None
    description: str = ""
    input_schema: Json | None = None
    strict: bool = False
    cache_control: Json | None = None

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
    type: Literal["enabled", "adaptive", "between_tools", "disabled"] = "disabled"
    display: Literal["summarized", "omitted", "updates", "titles"] = "summarized"

    @property
    def ignored(self) -> list[str]:
        return super().ignored + ["display"] * (self.display in ("updates", "titles"))

    def is_allowed_after(self, role: str) -> bool:
        return self.type == "adaptive" or (self.type == "between_tools" and role == "tool")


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
        extra = self.model_extra or {}
        check_refusals(extra, _REFUSED)
        if "thread" in extra:
            # By these details, the client's tool runner knows to go on without one.
            details = {"error_code": "thread_unsupported_request", "unsupported": ["thread"]}
            message = "thread is not supported. Send the whole conversation each time."
            raise RushlightError("unsupported_option", message, param="thread", details=details)
        return Turn(
            model=caller.model,
            messages=transcript.messages,
            continues=ends_with_a_begun_reply(transcript.messages),
            enclosed=tuple(Passage(each.text, each.title or "", each.url) for each in transcript.origins),
            tools=tuple(tool.to_tool(f"tools[{at}]") for at, tool in enumerate(self.tools)),
            tool_choice=self.tool_choice.to_choice(),
            schema=self.format.schema_ if self.format else None,
            reasoning_effort="medium" if self.thinking.type == "enabled" else None,
            may_reason=self.thinking.is_allowed_after(transcript.messages[-1].role)
            or (caller.uses_alias and self.thinking.type == "enabled"),
            **options,
        )

    def field_name(self, path: str) -> str:
        return renamed(path, _FIELD_NAMES, tool_schema="input_schema")


class MessagesRequest(Prompting):
    max_tokens: int = Field(ge=0, description="0 only fills the cache.")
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
        nested: dict[str, Wire] = {"thinking": self.thinking, "output_config": self.output_config}
        nested |= {f"tools[{at}]": tool for at, tool in enumerate(self.tools)}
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
