"""Help with choosing a model: its fit in one plain sentence, and which preset suits this machine. Pure."""

import math
from collections.abc import Callable, Iterable

from rushlight.device.budget import Budget
from rushlight.device.workspace import encoder_bytes
from rushlight.settings import GIB
from rushlight_provisioning import ModelFacts, Plan

# A token reads every weight, and a core reads 5 to 15 GB a second: this keeps to about reading speed.
_BRISK_WEIGHTS_BYTES_A_THREAD = GIB // 2


def fit_sentence(budget: Budget) -> str:
    """For the user of an app, who has no use for the terms in `explanation`."""
    needs, largest = _about(budget.required_bytes), budget.largest_context_tokens
    match budget.verdict:
        case "allowed":
            return _fits(needs)
        case "reduced":
            limit = f"{budget.context_tokens:,} tokens"
            return f"This model fits this machine if conversations are kept to {limit}, and needs {needs}."
        case "device_too_small":
            floor = f"{budget.floor_bytes / GIB:.1f} GiB of memory"
            return f"This model is too large for this machine: it needs one with {floor}."
        case "insufficient_memory" if largest:
            return f"This model does not fit with the context that is set, but would with {largest:,} tokens."
    return _may_not_fit(needs, budget.usable_bytes if budget.verdict == "insufficient_memory" else None)


def encoder_fit_sentence(facts: ModelFacts, usable_bytes: int | None) -> str:
    required_bytes = encoder_bytes(facts)
    if usable_bytes is not None and usable_bytes >= required_bytes:
        return _fits(_about(required_bytes))
    return _may_not_fit(_about(required_bytes), usable_bytes)


def fitting_by_rank(plans: Iterable[Plan], budget_for: Callable[[ModelFacts], Budget]) -> list[ModelFacts]:
    """The ranked chat presets that fit, the best first."""
    ranks = {plan.advice.rank: plan.facts for plan in plans if plan.advice and plan.advice.rank}
    ranked = (ranks[rank] for rank in sorted(ranks) if ranks[rank].kind == "chat")
    return [facts for facts in ranked if budget_for(facts).verdict in ("allowed", "reduced")]


def suggest(fitting: list[ModelFacts], threads: int) -> ModelFacts | None:
    """The best that is also brisk, or else the smallest."""
    brisk = (facts for facts in fitting if facts.weights_bytes <= threads * _BRISK_WEIGHTS_BYTES_A_THREAD)
    return next(brisk, None) or min(fitting, key=lambda facts: facts.weights_bytes, default=None)


def _about(required_bytes: int) -> str:
    return f"about {math.ceil(10 * required_bytes / GIB) / 10} GiB of memory"


def _fits(needs: str) -> str:
    return f"This model fits this machine, and needs {needs}."


def _may_not_fit(needs: str, usable_bytes: int | None) -> str:
    if usable_bytes is None:
        return f"This model needs {needs}, and whether this machine has room for it is not known."
    spare = math.floor(10 * usable_bytes / GIB) / 10
    return f"This model does not fit now: it needs {needs}, and only {spare} GiB can be spared."
