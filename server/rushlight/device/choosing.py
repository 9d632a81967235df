"""Help with choosing a model: its fit in one plain sentence, and which preset suits this machine. Pure."""

import math
from collections.abc import Callable, Iterable

from rushlight.device.budget import Budget
from rushlight.settings import GIB
from rushlight_provisioning import ModelFacts, Plan

# A token reads every weight, and a core reads 5 to 15 GB a second: this keeps to about reading speed.
_BRISK_WEIGHTS_BYTES_A_THREAD = GIB // 2


def fit_sentence(budget: Budget) -> str:
    """For the user of an app, who has no use for the terms in `explanation`."""
    needs = f"about {math.ceil(10 * budget.required_bytes / GIB) / 10} GiB of memory"
    largest, usable = budget.largest_context_tokens, budget.usable_bytes
    match budget.verdict:
        case "allowed":
            return f"This model fits this machine, and needs {needs}."
        case "reduced":
            limit = f"{budget.context_tokens:,} tokens"
            return f"This model fits this machine if conversations are kept to {limit}, and needs {needs}."
        case "device_too_small":
            floor = f"{budget.floor_bytes / GIB:.1f} GiB of memory"
            return f"This model is too large for this machine: it needs one with {floor}."
        case "insufficient_memory" if largest:
            return f"This model does not fit with the context that is set, but would with {largest:,} tokens."
        case "insufficient_memory" if usable is not None:
            spare = math.floor(10 * usable / GIB) / 10
            return f"This model does not fit now: it needs {needs}, and only {spare} GiB can be spared."
    return f"This model needs {needs}, and whether this machine has room for it is not known."


def fitting_by_rank(plans: Iterable[Plan], budget_for: Callable[[ModelFacts], Budget]) -> list[ModelFacts]:
    """The ranked chat presets that fit, the best first."""
    ranks = {plan.advice.rank: plan.facts for plan in plans if plan.advice and plan.advice.rank}
    ranked = (ranks[rank] for rank in sorted(ranks) if ranks[rank].kind == "chat")
    return [facts for facts in ranked if budget_for(facts).verdict in ("allowed", "reduced")]


def suggest(fitting: list[ModelFacts], threads: int) -> ModelFacts | None:
    """The best that is also brisk, or else the smallest."""
    brisk = (facts for facts in fitting if facts.weights_bytes <= threads * _BRISK_WEIGHTS_BYTES_A_THREAD)
    return next(brisk, None) or min(fitting, key=lambda facts: facts.weights_bytes, default=None)
