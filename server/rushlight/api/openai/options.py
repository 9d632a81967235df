"""The request fields that chat, completions and Responses have in common, and the checks on them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from fastapi import Request
from pydantic import ConfigDict, Field

from rushlight.api.http.body import Wire
from rushlight.chat.turn import Grounding, Message, SamplingOptions, Tool, ToolChoice
from rushlight.errors import RushlightError
from rushlight.settings import LimitSettings, Settings

Fraction = Annotated[float, Field(ge=0, le=1)]
Penalty = Annotated[float, Field(ge=-2, le=2)]
Positive = Annotated[int, Field(gt=0)]
TopLogprobs = Annotated[int, Field(ge=0, le=20)]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
ToolName = Annotated[str, Field(pattern=r"^[\w.:-]{1,128}$")]
TokenKey = Annotated[str, Field(pattern=r"^[0-9]{1,9}$")]
# Options that would change the answer, with the values that would not, and what to do instead.
Refusals = Mapping[str, tuple[list[Any], str]]


class RagOptions(Wire):
    model_config = ConfigDict(extra="forbid")

    vector_store_ids: list[str] = Field([], max_length=16)
    top_k: Annotated[int, Field(gt=0, le=50)] | None = None
    max_context_tokens: Positive | None = None
    filters: dict[str, Any] | None = None
    mode: Literal["generative", "extractive"] = "generative"


class StreamOptions(Wire):
    include_usage: bool = False


class TurnOptions(Wire):
    model: str = Field(min_length=1, max_length=4096)
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Fraction | None = None
    top_k: Annotated[int, Field(ge=-1)] | None = Field(None, description="0 and -1 switch it off.")
    min_p: Fraction | None = None
    presence_penalty: Penalty | None = None
    frequency_penalty: Penalty | None = None
    repetition_penalty: Annotated[float, Field(ge=0.01, le=100)] | None = None
    logit_bias: dict[TokenKey, Annotated[float, Field(ge=-100, le=100)]] = {}
    seed: Annotated[int, Field(ge=-(2**63), lt=2**64)] | None = None
    stop: str | list[str] = []
    ignore_eos: bool = False
    truncation: Literal["disabled", "auto"] = "disabled"
    cache_prompt: bool = True
    prompt_cache_key: str | None = None
    rag: RagOptions | None = None
    # Bookkeeping, which cannot change an answer.
    user: str | None = None
    safety_identifier: str | None = None
    service_tier: str | None = None
    prompt_cache_retention: str | None = None
    metadata: dict[str, Any] | None = None

    def turn_fields(self, request: Request, settings: Settings) -> dict[str, Any]:
        """The arguments of `Turn` that these options decide."""
        stop = [self.stop] if isinstance(self.stop, str) else self.stop
        check_count("stop", len(stop), settings.limits.stop_strings, "stop_strings")
        sampling = SamplingOptions(
            temperature=self.temperature,
            top_p=self.top_p,
            top_k=None if self.top_k is None else max(self.top_k, 0),
            min_p=self.min_p,
            presence_penalty=self.presence_penalty,
            frequency_penalty=self.frequency_penalty,
            repetition_penalty=self.repetition_penalty,
            logit_bias={int(token): bias for token, bias in self.logit_bias.items()},
            seed=self.seed,
        )
        return {
            "model": self.model,
            "sampling": sampling,
            "stop": tuple(filter(None, stop)),
            "ignore_eos": self.ignore_eos,
            "truncate": self.truncation == "auto",
            "use_cache": self.cache_prompt,
            "cache_key": self.prompt_cache_key,
            "grounding": self._grounding(request, settings),
        }

    def _grounding(self, request: Request, settings: Settings) -> Grounding | None:
        store = request.path_params.get("store")
        if store is None and self.rag is None:
            return None
        rag = self.rag or RagOptions()
        stores = tuple(dict.fromkeys([store, *rag.vector_store_ids] if store else rag.vector_store_ids))
        if not stores:
            raise invalid("rag.vector_store_ids", "name at least one vector store")
        return Grounding(
            stores, server_url(request, settings), rag.top_k, rag.max_context_tokens, rag.filters, rag.mode
        )


def server_url(request: Request, settings: Settings) -> str:
    return str(settings.public_url or request.base_url).rstrip("/")


def invalid(param: str, problem: str) -> RushlightError:
    return RushlightError("invalid_request", f"{param}: {problem}.", param=param)


def unsupported(param: str, advice: str) -> RushlightError:
    return RushlightError("unsupported_option", f"{param} is not supported. {advice}", param=param)


def with_description(schema: dict[str, Any], description: str | None) -> dict[str, Any]:
    """The model is shown the schema alone, so a format's description has to travel inside it."""
    if not description or description == schema.get("description"):
        return schema
    return schema | {"description": f"{description} {schema.get('description', '')}".rstrip()}


def check_refusals(given: Mapping[str, Any], refusals: Refusals) -> None:
    for key, (harmless, advice) in refusals.items():
        if key in given and given[key] not in harmless:
            raise unsupported(key, advice)


def check_count(param: str, count: int, limit: int, setting: str) -> None:
    if count > limit:
        raise RushlightError(
            "invalid_request",
            f"{param}: {count} is over the limit of {limit}. Ask for fewer, or raise limits.{setting}.",
            param=param,
            details={"limit": limit, "given": count},
        )


def check_tools(tools: Sequence[Tool], choice: ToolChoice, limits: LimitSettings) -> None:
    check_count("tools", len(tools), limits.tools, "tools")
    names = [tool.name for tool in tools]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise invalid("tools", f"two tools are named {repeated}; give each its own name")
    if unknown := next((name for name in choice.allowed or () if name not in names), None):
        raise invalid("tool_choice", f"{unknown} is not among the tools")
    if choice.mode == "required" and (not tools or choice.allowed == ()):
        raise invalid("tool_choice", "a call is required, but no tool is offered")


def check_tool_results(messages: Sequence[Message], param: str) -> None:
    called: set[str | None] = set()
    for message in messages:
        called.update(call.id for call in message.tool_calls)
        if message.role == "tool" and message.tool_call_id not in called:
            raise invalid(param, f"the tool result {message.tool_call_id!r} answers no earlier tool call")
