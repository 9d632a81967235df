"""A completions body. Each prompt of a list is a turn of its own."""

from typing import Annotated, Any

from pydantic import Field

from rushlight.api.common.fields import (
    NO_CAP,
    Positive,
    Refusals,
    TopLogprobs,
    check_refusals,
    invalid,
    unsupported,
)
from rushlight.api.common.rag import grounding_of
from rushlight.api.http.dialect import Caller
from rushlight.api.openai.options import TurnOptions
from rushlight.chat.checks import check_count
from rushlight.chat.turn import Turn
from rushlight.settings import LimitSettings

_REFUSED: Refusals = {
    "suffix": ([""], "Write the model's own fill-in-the-middle tokens in the prompt."),
    "max_completion_tokens": ([], "Use max_tokens."),
    "top_logprobs": ([0], "Give the number in logprobs."),
    "messages": ([], "Use /v1/chat/completions."),
    "tools": ([[]], "Use /v1/chat/completions."),
    "response_format": ([{"type": "text"}], "Use /v1/chat/completions."),
}


class CompletionRequest(TurnOptions):
    prompt: str | list[str] | list[int] | list[list[int]]
    max_tokens: Annotated[Annotated[int, Field(ge=0)] | None, NO_CAP] = Field(
        None, description="0 with `echo` scores a prompt."
    )
    n: Positive = 1
    best_of: Positive = 1
    echo: bool = False
    logprobs: TopLogprobs | None = None

    @property
    def ignored(self) -> list[str]:
        return [key for key in super().ignored if key not in _REFUSED]

    def to_turns(self, caller: Caller, limits: LimitSettings) -> list[Turn]:
        check_refusals(self.model_extra or {}, _REFUSED)
        if self.best_of > self.n:
            raise unsupported("best_of", "Ask for n choices with logprobs, and pick one.")
        fields = self.turn_fields(caller)
        fields |= {"echo": self.echo, "max_tokens": self.max_tokens, "top_logprobs": self.logprobs}
        if caller.store_in_name:  # An app that can only choose a model has no citations in this API.
            fields["grounding"] = grounding_of(self.rag, caller, shows_only_text=True)
        return [Turn(prompt=prompt, choices=self.n, **fields) for prompt in self._prompts(limits)]

    def _prompts(self, limits: LimitSettings) -> list[str | tuple[int, ...]]:
        given: Any = self.prompt
        prompts = [given] if not given or isinstance(given, str) or isinstance(given[0], int) else given
        check_count("prompt", len(prompts), limits.prompts, "prompts")
        for at, prompt in enumerate(prompts):
            if not prompt:
                raise invalid(
                    f"prompt[{at}]" if len(prompts) > 1 else "prompt", "it is empty; give some text"
                )
        return [prompt if isinstance(prompt, str) else tuple(prompt) for prompt in prompts]
