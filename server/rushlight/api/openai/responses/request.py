"""A Responses body, and its translation into a turn."""

from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from rushlight.api.common.fields import (
    TOOL_SCHEMA,
    Cap,
    Positive,
    Refusals,
    TopLogprobs,
    check_refusals,
    would_matter,
)
from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.api.openai.options import FormatKind, ReasoningEffort, TurnOptions, to_schema
from rushlight.api.openai.responses.items import AdditionalTools, InputItem
from rushlight.api.openai.responses.tools.kinds import AnyTool, FileSearchTool, HostedTool
from rushlight.api.openai.responses.tools.toolset import Chosen, Toolset, to_toolset
from rushlight.chat.turn import Message, Turn

SEARCH_RESULTS = "file_search_call.results"
_LOGPROBS = "message.output_text.logprobs"
NO_BACKGROUND = "Rushlight runs nothing in the background. Use stream: true, and disconnect to cancel."

_REFUSED: Refusals = {
    "background": ([False], NO_BACKGROUND),
    "conversation": ([], "Use previous_response_id."),
    "prompt": ([], "Rushlight stores no prompt templates. Use instructions and input."),
    "context_management": ([[]], 'Use truncation: "auto".'),
    "moderation": ([], "Rushlight has no moderation model."),
    # Chat's names, which are easily sent here by mistake.
    "messages": ([], "Use input."),
    "max_tokens": ([], "Use max_output_tokens."),
    "max_completion_tokens": ([], "Use max_output_tokens."),
    "response_format": ([], "Use text.format."),
    "reasoning_effort": ([], "Use reasoning.effort."),
    "logprobs": ([False], f'Use include: ["{_LOGPROBS}"].'),
    "prediction": ([], "Use /v1/chat/completions."),
    "continue_final_message": ([False], "Use /v1/chat/completions."),
    "n": ([1], "A response is one answer. Use /v1/chat/completions."),
}
_IGNORED_UNDER_AN_ALIAS: Refusals = {
    "text.verbosity": (["medium"], "Ask for the length that you want in the prompt."),
    "reasoning.mode": (["standard"], "Use reasoning.effort."),
    "reasoning.context": (["auto"], "The model's chat template decides which past reasoning it sees."),
}
_FIELD_NAMES = {
    "messages": "input",
    "max_tokens": "max_output_tokens",
    "schema": "text.format",
    "top_logprobs": "top_logprobs",
    "reasoning_effort": "reasoning.effort",
}


class TextFormat(Wire):
    type: FormatKind
    name: str = "response"
    description: str | None = None
    schema_: dict[str, Any] | None = Field(None, alias="schema")
    strict: bool = Field(True, description="The answer follows its schema either way.")

    def described(self) -> dict[str, Any]:
        fields = set(TextFormat.model_fields) if self.type == "json_schema" else {"type"}
        return self.model_dump(include=fields, by_alias=True, exclude_none=True)


class TextOptions(Wire):
    format: TextFormat = TextFormat(type="text")


class ReasoningOptions(Wire):
    effort: ReasoningEffort | None = None
    summary: Literal["auto", "concise", "detailed"] | None = None


class ResponsesRequest(TurnOptions):
    counted = {"input": "messages", "tools": "tools"}

    input: str | list[InputItem] = []
    instructions: str | None = None
    previous_response_id: str | None = None
    store: bool = True
    include: list[str] = []
    max_output_tokens: Cap = None
    max_tool_calls: Positive | None = Field(None, description="A turn makes one search at most.")
    top_logprobs: TopLogprobs = 0
    tools: list[AnyTool] = []
    tool_choice: Chosen = "auto"
    parallel_tool_calls: bool = True
    text: TextOptions = TextOptions()
    reasoning: ReasoningOptions = ReasoningOptions()
    chat_template_kwargs: dict[str, Any] = {}
    metadata: dict[str, str] | None = None

    @property
    def ignored(self) -> list[str]:
        # Reasoning is returned in the clear, so that it can be sent back just as the encrypted form would be.
        known = (SEARCH_RESULTS, _LOGPROBS, "reasoning.encrypted_content")
        unknown = sorted(
            key
            for key, value in self._unknown_keys().items()
            if key not in _REFUSED and would_matter(key, value, _IGNORED_UNDER_AN_ALIAS)
        )
        unknown += [f"tools.{kind}" for kind in self.toolset.hosted]
        return unknown + [f"include.{name}" for name in self.include if name not in known]

    @cached_property
    def toolset(self) -> Toolset:
        items = enumerate(self.input if isinstance(self.input, list) else ())
        added = {f"input[{at}].tools": item.tools for at, item in items if isinstance(item, AdditionalTools)}
        return to_toolset({"tools": self.tools} | added, self.tool_choice, self.parallel_tool_calls)

    @property
    def search_tool(self) -> FileSearchTool | None:
        return self.toolset.search

    def refuse_unsupported(self, caller: Caller) -> None:
        check_refusals(self._unknown_keys(), _REFUSED)
        if not caller.uses_alias:
            check_refusals(self._unknown_keys(), _IGNORED_UNDER_AN_ALIAS)

    def to_turn(self, messages: tuple[Message, ...], caller: Caller) -> Turn:
        toolset = self.toolset
        fields = self.turn_fields(caller)
        if search := toolset.search:
            fields["grounding"] = search.ground(fields["grounding"], caller.server_url, toolset.search_param)
        wanted = self.text.format
        return Turn(
            messages=messages,
            max_tokens=self.max_output_tokens,
            top_logprobs=self.top_logprobs if self.top_logprobs or _LOGPROBS in self.include else None,
            tools=tuple(offer.tool for offer in toolset.offered),
            tool_choice=toolset.choice,
            schema=to_schema(wanted.type, wanted.schema_, wanted.description, "text.format.schema"),
            strict_schema=wanted.strict and "strict" in wanted.model_fields_set,
            reasoning_effort=self.reasoning.effort,
            may_reason=caller.uses_alias and self.reasoning.effort is not None,
            template_arguments=self.chat_template_kwargs,
            **fields,
        )

    def described(self) -> dict[str, Any]:
        """The options that a response repeats."""
        plain = {"model", "instructions", "previous_response_id", "max_output_tokens", "max_tool_calls"}
        plain |= {"temperature", "top_p", "top_logprobs", "truncation", "parallel_tool_calls"}
        plain |= {"user", "safety_identifier", "prompt_cache_key"}
        chosen = self.tool_choice
        return self.model_dump(include=plain) | {
            "background": False,
            "metadata": self.metadata or {},
            "reasoning": {"effort": self.reasoning.effort, "summary": self.reasoning.summary},
            "text": {"format": self.text.format.described()},
            "tool_choice": chosen if isinstance(chosen, str) else chosen.described(),
            "tools": [tool.described() for tool in self.tools if not isinstance(tool, HostedTool)],
        }

    def field_name(self, path: str) -> str:
        function = TOOL_SCHEMA.fullmatch(path)
        if function and (offer := dict(enumerate(self.toolset.offered)).get(int(function[1]))):
            return f"{offer.param}.parameters"
        if path == "grounding.filters" and (search := self.search_tool) and search.filters is not None:
            return f"{self.toolset.search_param}.filters"
        return _FIELD_NAMES.get(path) or super().field_name(path)

    def _unknown_keys(self) -> dict[str, Any]:
        parts = {"": self, "text.": self.text, "reasoning.": self.reasoning}
        return {
            at + key: value for at, part in parts.items() for key, value in (part.model_extra or {}).items()
        }
