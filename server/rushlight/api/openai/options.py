"""The request fields that chat, completions and Responses have in common, and the checks on them."""

from typing import Annotated, Any, Literal

from pydantic import Field

from rushlight.api.common.fields import (
    Json,
    ModelName,
    RepetitionPenalty,
    Seed,
    invalid,
    renamed,
)
from rushlight.api.common.rag import RagOptions, grounding_of
from rushlight.api.common.samplers import Samplers
from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.settings import Truncation

FormatKind = Literal["text", "json_object", "json_schema"]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
TokenKey = Annotated[str, Field(pattern=r"^[0-9]{1,9}$")]

_FIELD_NAMES = {
    "choices": "n",
    "continues": "continue_final_message",
    "schema": "response_format",
    "top_logprobs": "logprobs",
    "truncate=True": 'truncation: "auto"',
    "template_arguments": "chat_template_kwargs",
}


class StreamOptions(Wire):
    include_usage: bool = False


class TurnOptions(Samplers):
    model: ModelName
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    top_k: Annotated[int, Field(ge=-1)] | None = Field(None, description="0 and -1 switch it off.")
    repetition_penalty: RepetitionPenalty | None = None
    logit_bias: dict[TokenKey, Annotated[float, Field(ge=-100, le=100)]] = {}
    seed: Seed | None = None
    stop: str | list[str] = []
    ignore_eos: bool = False
    truncation: Truncation | None = None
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
        sampling = self.sampling_with(
            repetition_penalty=self.repetition_penalty,
            logit_bias={int(token): bias for token, bias in self.logit_bias.items()},
            seed=self.seed,
        )
        return {
            "model": caller.model,
            "sampling": sampling,
            "stop": tuple(filter(None, stop)),
            "ignore_eos": self.ignore_eos,
            "truncate": None if self.truncation is None else self.truncation == "auto",
            "use_cache": self.cache_prompt and caller.may_use_cache,
            "cache_key": self.prompt_cache_key,
            "grounding": grounding_of(self.rag, caller),
        }

    def field_name(self, path: str) -> str:
        """What chat and completions call a field of a `Turn`."""
        return renamed(path, _FIELD_NAMES)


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
