"""Decides whether a turn reasons, and leaves the prompt inside or after the model's `<think>` block."""

from rushlight.chat.events import Relaxation
from rushlight.chat.refusals import TurnError
from rushlight.chat.turn import Turn

START_OF_REASONING = "<think>"
END_OF_REASONING = "</think>"
WITHOUT_REASONING = Relaxation(None, "", "reasoning_effort")


def can_reason(template_source: str, sample_prompt: str) -> bool:
    has_switch = "enable_thinking" in template_source and START_OF_REASONING in template_source
    return has_switch or _is_open(sample_prompt)


def wants_reasoning(turn: Turn, *, possible: bool) -> bool:
    switch = turn.template_arguments.get("enable_thinking")
    field = "template_arguments.enable_thinking"
    if switch is not None and not isinstance(switch, bool):
        raise TurnError("invalid_request", field, lambda name: f"{name(field)} must be true or false.")
    if switch is None:
        effort, field = turn.reasoning_effort, "reasoning_effort"
        switch = effort != "none" and (possible if turn.may_reason else effort is not None)
    if switch and not possible:
        advice = "or use a model that does, such as smollm3-3b."
        raise TurnError(
            "unsupported_option",
            field,
            lambda name: f"This model does not reason. Leave out {name(field)}, {advice}",
        )
    return switch


def steer(prompt: str, *, reasoning: bool) -> str:
    """Some templates open the block themselves and some leave it to the model. Here it is settled."""
    if reasoning == _is_open(prompt):
        return prompt
    if reasoning:
        return f"{prompt}{START_OF_REASONING}\n"
    return f"{prompt.rstrip()}\n\n{END_OF_REASONING}\n\n"


def _is_open(prompt: str) -> bool:
    return prompt.rstrip().endswith(START_OF_REASONING)
