"""The request fields that chat, completions and Responses have in common, and the checks on them."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.chat.turn import Grounding, SamplingOptions
from rushlight.errors import RushlightError

Json = dict[str, Any]
FormatKind = Literal["text", "json_object", "json_schema"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Penalty = Annotated[float, Field(ge=-2, le=2)]
Positive = Annotated[int, Field(gt=0)]
TopLogprobs = Annotated[int, Field(ge=0, le=20)]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
ToolName = Annotated[str, Field(pattern=r"^[\w.:-]{1,128}$")]
TokenKey = Annotated[str, Field(pattern=r"^[0-9]{1,9}$")]
# Options that would change the answer, with the values that would not, and what to do instead.
Refusals = Mapping[str, tuple[list[Any], str]]

_FIELD_NAMES = {
    "choices": "n",
    "schema": "response_format",
    "top_logprobs": "logprobs",
    "truncate=True": 'truncation: "auto"',
    "template_arguments": "chat_template_kwargs",
    "grounding": "rag",
}
TOOL_SCHEMA = re.compile(r"tools\[(\d+)\]\.parameters")


class RagOptions(Wire):
    model_config = ConfigDict(extra="forbid")

    vector_store_ids: list[str] = Field([], max_length=16)
    top_k: Annotated[int, Field(gt=0, le=50)] | None = None
    max_context_tokens: Positive | None = None
    filters: dict[str, Any] | None = None
    paths: list[Annotated[str, Field(min_length=1, max_length=4096)]] = Field([], max_length=64)
    mode: Literal["generative", "extractive"] = "generative"
    append_sources: bool | None = None
    append_warning: bool | None = None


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

    def turn_fields(self, caller: Caller) -> dict[str, Any]:
        """The arguments of `Turn` that these options decide."""
        stop = [self.stop] if isinstance(self.stop, str) else self.stop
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
            # The count of cached tokens would let a stranger guess the last prompt, a token at a time.
            "use_cache": self.cache_prompt and not caller.is_unknown,
            "cache_key": self.prompt_cache_key,
            "grounding": self._grounding(caller),
        }

    def field_name(self, path: str) -> str:
        """What chat and completions call a field of a `Turn`."""
        if tool := TOOL_SCHEMA.fullmatch(path):
            return f"tools[{tool[1]}].function.parameters"
        field, dot, rest = path.removeprefix("sampling.").partition(".")
        return _FIELD_NAMES.get(field, field) + dot + rest

    def _grounding(self, caller: Caller) -> Grounding | None:
        store = caller.store
        if store is None and self.rag is None:
            return None
        caller.check_may_use("rag")
        rag = self.rag or RagOptions()
        stores = tuple(dict.fromkeys([store, *rag.vector_store_ids] if store else rag.vector_store_ids))
        if not stores:
            raise invalid("rag.vector_store_ids", "name at least one vector store")
        options = rag.model_dump(exclude={"vector_store_ids"})
        return Grounding(stores, caller.server_url, **options)


def invalid(param: str, problem: str) -> RushlightError:
    return RushlightError("invalid_request", f"{param}: {problem}.", param=param)


def unsupported(param: str, advice: str) -> RushlightError:
    return RushlightError("unsupported_option", f"{param} is not supported. {advice}", param=param)


def to_schema(kind: FormatKind, schema: Json | None, description: str | None, param: str) -> Json | None:
    """What an answer in that format must satisfy. `param` is where the request gives its schema."""
    if kind != "json_schema":
        return None if kind == "text" else schema or {"type": "object"}
    if schema is None:
        raise invalid(param, "the type json_schema needs one")
    if not description or description == schema.get("description"):
        return schema
    # The model is shown the schema alone, so a format's description has to travel inside it.
    return schema | {"description": f"{description} {schema.get('description', '')}".rstrip()}


def check_refusals(given: Mapping[str, Any], refusals: Refusals) -> None:
    for key, (harmless, advice) in refusals.items():
        if key in given and given[key] not in harmless:
            raise unsupported(key, advice)
