"""A chat completions body, and its translation into a turn."""

from typing import Any, Literal

from pydantic import Field

from rushlight.api.common.fields import (
    Cap,
    Json,
    Positive,
    Refusals,
    TopLogprobs,
    check_refusals,
    invalid,
    not_text,
    unsupported,
    wanted_logprobs,
    would_matter,
)
from rushlight.api.common.tools import ChatTool
from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.api.openai.options import FormatKind, ReasoningEffort, TurnOptions, to_schema
from rushlight.chat.turn import Message, ToolCall, ToolChoice, Turn

_REFUSED: Refusals = {
    "audio": ([], "Rushlight writes text only."),
    "modalities": ([["text"], []], "Rushlight writes text only."),
    "functions": ([[]], "Use tools."),
    "function_call": (["none"], "Use tool_choice."),
    "web_search_options": ([], "Rushlight searches your documents only; use the rag field."),
    "moderation": ([], "Rushlight has no moderation model."),
}
_IGNORED_UNDER_AN_ALIAS: Refusals = {
    "verbosity": (["medium"], "Ask for the length that you want in the prompt."),
}


class ContentPart(Wire):
    type: str
    text: str | None = None
    refusal: str | None = None


class FunctionCall(Wire):
    name: str
    arguments: str = "{}"


class ChatToolCall(Wire):
    id: str
    function: FunctionCall


class ChatMessage(Wire):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[ContentPart] | None = None
    name: str | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[ChatToolCall] = []
    tool_call_id: str | None = None
    prefix: bool = Field(False, description="On the last message, the same as `continue_final_message`.")

    def to_message(self, param: str) -> Message:
        extra = self.model_extra or {}
        if media := next((key for key in ("audio", "images") if extra.get(key)), None):
            raise not_text(f"{param}.{media}", media)
        if "function_call" in extra:
            raise unsupported(f"{param}.function_call", "Use tool_calls.")
        if self.content is None and self.role != "assistant":
            raise invalid(f"{param}.content", f"a {self.role} message needs content")
        return Message(
            role="system" if self.role == "developer" else self.role,
            content=_text(self.content or self.refusal or "", f"{param}.content"),
            name=self.name,
            reasoning=self.reasoning_content,
            tool_calls=tuple(ToolCall(c.id, c.function.name, c.function.arguments) for c in self.tool_calls),
            tool_call_id=self.tool_call_id,
        )


class AllowedTools(Wire):
    mode: Literal["auto", "required"] = "auto"
    tools: list[ChatTool]


class ChosenTools(ChatTool):
    allowed_tools: AllowedTools | None = None


class JsonSchema(Wire):
    description: str | None = None
    schema_: dict[str, Any] = Field({"type": "object"}, alias="schema")
    strict: bool = False


class ResponseFormat(Wire):
    type: FormatKind
    json_schema: JsonSchema | None = None

    def schema_to_satisfy(self) -> Json | None:
        param = "response_format.json_schema"
        if self.type == "json_schema" and self.json_schema:
            return to_schema(self.type, self.json_schema.schema_, self.json_schema.description, param)
        # llama.cpp's clients put a schema beside `json_object`.
        beside = (self.model_extra or {}).get("schema") if self.type == "json_object" else None
        return to_schema(self.type, beside if isinstance(beside, dict) else None, None, param)


class Prediction(Wire):
    type: Literal["content"] = "content"
    content: str | list[ContentPart]


class ChatRequest(TurnOptions):
    messages: list[ChatMessage] = Field(min_length=1)
    max_tokens: Cap = None
    max_completion_tokens: Cap = None
    n: Positive = 1
    logprobs: bool = False
    top_logprobs: TopLogprobs = 0
    tools: list[ChatTool] = []
    tool_choice: Literal["auto", "none", "required"] | ChosenTools = "auto"
    parallel_tool_calls: bool = True
    response_format: ResponseFormat = ResponseFormat(type="text")
    prediction: Prediction | None = None
    reasoning_effort: ReasoningEffort | None = None
    chat_template_kwargs: dict[str, Any] = {}
    continue_final_message: bool = False
    store: bool = Field(False, description="Chat completions are never stored; Responses are.")

    @property
    def ignored(self) -> list[str]:
        # vLLM's clients must switch that off in order to continue.
        known = {*_REFUSED, *(["add_generation_prompt"] if self.continue_final_message else [])}
        extra = self.model_extra or {}
        unknown = (key for key in super().ignored if would_matter(key, extra[key], _IGNORED_UNDER_AN_ALIAS))
        return [key for key in unknown if key not in known] + (["store"] if self.store else [])

    def to_turn(self, caller: Caller) -> Turn:
        check_refusals(self.model_extra or {}, _REFUSED)
        if not caller.uses_alias:
            check_refusals(self.model_extra or {}, _IGNORED_UNDER_AN_ALIAS)
        return Turn(
            messages=tuple(message.to_message(f"messages[{at}]") for at, message in enumerate(self.messages)),
            continues=self.continue_final_message or self.messages[-1].prefix,
            max_tokens=self.max_completion_tokens or self.max_tokens,
            choices=self.n,
            top_logprobs=wanted_logprobs(self.logprobs, self.top_logprobs),
            tools=tuple(tool.to_tool(f"tools[{at}]") for at, tool in enumerate(self.tools)),
            tool_choice=self._tool_choice(),
            schema=self.response_format.schema_to_satisfy(),
            strict_schema=bool(self.response_format.json_schema and self.response_format.json_schema.strict),
            reasoning_effort=self.reasoning_effort,
            may_reason=caller.uses_alias and self.reasoning_effort is not None,
            template_arguments=self.chat_template_kwargs,
            prediction=_text(self.prediction.content, "prediction.content") if self.prediction else None,
            **self.turn_fields(caller),
        )

    def _tool_choice(self) -> ToolChoice:
        chosen = self.tool_choice
        if isinstance(chosen, str):
            return ToolChoice(chosen, parallel=self.parallel_tool_calls)
        if chosen.type != "allowed_tools":
            return ToolChoice("required", (chosen.to_tool("tool_choice").name,), parallel=False)
        if chosen.allowed_tools is None:
            raise invalid("tool_choice.allowed_tools", "the type allowed_tools needs one")
        names = tuple(tool.to_tool("tool_choice.allowed_tools").name for tool in chosen.allowed_tools.tools)
        return ToolChoice(chosen.allowed_tools.mode, names, self.parallel_tool_calls)


def _text(content: str | list[ContentPart], param: str) -> str:
    if isinstance(content, str):
        return content
    texts = []
    for at, part in enumerate(content):
        if part.type not in ("text", "refusal"):
            raise not_text(f"{param}[{at}]", part.type)
        text = part.text if part.type == "text" else part.refusal
        if text is None:
            raise invalid(f"{param}[{at}].{part.type}", "it is missing")
        texts.append(text)
    return "\n".join(texts)
