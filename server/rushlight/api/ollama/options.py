"""The fields that Ollama's requests have in common."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from rushlight.api.common.fields import (
    Json,
    ModelName,
    Refusals,
    RepetitionPenalty,
    Seed,
    TopLogprobs,
    check_refusals,
    invalid,
    renamed,
    wanted_logprobs,
)
from rushlight.api.common.rag import RagOptions, grounding_of
from rushlight.api.common.samplers import Samplers
from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.chat.turn import SamplingOptions

_OTHER_SAMPLERS = "Use temperature, top_k, top_p and min_p."
_REFUSED: Refusals = {
    "mirostat": ([0], _OTHER_SAMPLERS),
    "tfs_z": ([1], _OTHER_SAMPLERS),
    "typical_p": ([1], _OTHER_SAMPLERS),
}
_FIELD_NAMES = {
    "schema": "format",
    "max_tokens": "options.num_predict",
    "stop": "options.stop",
    "reasoning_effort": "think",
    "truncate=True": "truncate: true",
    "continues": "a last message from the assistant",
}
_UNIT_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_DURATION_PART = re.compile(rf"(\d+(?:\.\d*)?|\.\d+)({'|'.join(_UNIT_SECONDS)})")
_DURATION = re.compile(rf"[-+]?(?:0|(?:{_DURATION_PART.pattern})+)")
# Ollama reads every option's number as a float, so apps send 40.0 for 40.
_WHOLE = BeforeValidator(
    lambda value: int(value) if isinstance(value, float) and value.is_integer() else value
)


class Options(Samplers):
    top_k: Annotated[int, _WHOLE] | None = None
    repeat_penalty: RepetitionPenalty | None = None
    seed: Annotated[Seed, _WHOLE] = -1
    num_predict: Annotated[int, _WHOLE] = Field(-1, description="No cap unless it is positive.")
    stop: Annotated[list[str], BeforeValidator(lambda stop: [stop] if isinstance(stop, str) else stop)] = []

    def sampling(self) -> SamplingOptions:
        check_refusals(self.model_extra or {}, _REFUSED, within="options.")
        return self.sampling_with(
            repetition_penalty=self.repeat_penalty, seed=None if self.seed == -1 else self.seed
        )


class Named(Wire):
    model: ModelName

    @property
    def untagged(self) -> str:
        """Apps add Ollama's default tag to a name that has none."""
        return self.model.removesuffix(":latest")


class Generating(Named):
    stream: bool = True
    format: Literal["", "json"] | Json = ""
    options: Options = Options()
    think: bool | Literal["low", "medium", "high", "max"] = False
    keep_alive: float | Annotated[str, Field(max_length=64)] | None = None
    truncate: bool = True
    logprobs: bool = False
    top_logprobs: TopLogprobs = 0
    rag: RagOptions | None = None

    @property
    def ignored(self) -> list[str]:
        return super().ignored + [f"options.{key}" for key in self.options.ignored if key not in _REFUSED]

    @property
    def keep_alive_seconds(self) -> float | None:
        if self.keep_alive is None:
            return None
        seconds = _seconds(self.keep_alive) if isinstance(self.keep_alive, str) else self.keep_alive
        return math.inf if seconds < 0 else seconds

    def turn_fields(self, caller: Caller) -> dict[str, Any]:
        """The arguments of `Turn` that these options decide."""
        effort = self.think if isinstance(self.think, str) else "medium"
        return {
            "model": caller.model,
            "sampling": self.options.sampling(),
            "max_tokens": self.options.num_predict if self.options.num_predict > 0 else None,
            "stop": tuple(filter(None, self.options.stop)),
            "schema": {"type": "object"} if self.format == "json" else self.format or None,
            "reasoning_effort": effort if self.think else None,
            "may_reason": caller.uses_alias and bool(self.think),
            "top_logprobs": wanted_logprobs(self.logprobs, self.top_logprobs),
            "truncate": self.truncate,
            "keep_alive_seconds": self.keep_alive_seconds,
            "use_cache": caller.may_use_cache,
            "grounding": grounding_of(self.rag, caller, shows_only_text=True),
        }

    def field_name(self, path: str) -> str:
        return renamed(path, _FIELD_NAMES, sampling="options.")


def _seconds(duration: str) -> float:
    """As Go writes a duration."""
    if not _DURATION.fullmatch(duration):
        raise invalid("keep_alive", 'give a number of seconds, or a duration such as "5m" or "1h30m"')
    seconds = sum(float(count) * _UNIT_SECONDS[unit] for count, unit in _DURATION_PART.findall(duration))
    return -seconds if duration.startswith("-") else seconds
