"""The parts of a reply that OpenAI's APIs share: usage and citations."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rushlight.api.common.sources import describe_citation
from rushlight.chat.events import Finish, Usage


def turn_usage(finishes: Sequence[Finish]) -> Usage:
    """A turn's choices share one prompt, which is counted once."""
    return replace(
        finishes[0].usage,
        completion_tokens=sum(finish.usage.completion_tokens for finish in finishes),
        reasoning_tokens=sum(finish.usage.reasoning_tokens for finish in finishes),
        drafted_tokens=sum(finish.usage.drafted_tokens for finish in finishes),
        accepted_draft_tokens=sum(finish.usage.accepted_draft_tokens for finish in finishes),
    )


def completion_usage(usage: Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        "completion_tokens_details": {
            "reasoning_tokens": usage.reasoning_tokens,
            "accepted_prediction_tokens": usage.accepted_draft_tokens,
            "rejected_prediction_tokens": usage.drafted_tokens - usage.accepted_draft_tokens,
        },
    }


def joined_report(chunks: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The first choice's, with the last one's `stop_reason`: a turn that is cut short shows it there."""
    reports: list[dict[str, Any]] = [chunk["rushlight"] for chunk in chunks if "rushlight" in chunk]
    joined = reports[0] | {"stop_reason": reports[-1]["stop_reason"]}
    if len(reports) > 1 and "unsupported" in joined:
        joined["unsupported"] = [
            span | {"choice": choice} for choice, each in enumerate(reports) for span in each["unsupported"]
        ]
    return joined


def url_citations(finish: Finish) -> list[dict[str, Any]]:
    return [{"type": "url_citation", "url_citation": describe_citation(cited)} for cited in finish.citations]
