"""How many tokens the sources may take. They give way before the user is told that a prompt is too long."""

from rushlight.errors import RushlightError

_REPLY_TOKENS = 256
# Fewer would hold nothing worth reading. If even these do not fit, the prompt is too long.
_FEWEST_SOURCE_TOKENS = 64


def source_budget(asked_tokens: int, spare_tokens: int) -> int:
    """`spare_tokens` is by how much the prompt could grow. The reply gets its share of them first."""
    left = spare_tokens - min(_REPLY_TOKENS, spare_tokens // 2)
    return min(asked_tokens, max(left, _FEWEST_SOURCE_TOKENS))


def budget_after_refusal(refusal: RushlightError, sent_tokens: int) -> int | None:
    """An upstream tells its context only by refusing. None unless fewer source tokens could help."""
    prompt, context = refusal.details.get("prompt_tokens"), refusal.details.get("context_tokens")
    if refusal.code != "context_length_exceeded":
        return None
    if not (isinstance(prompt, int) and isinstance(context, int)):
        return max(sent_tokens // 2, _FEWEST_SOURCE_TOKENS) if sent_tokens > _FEWEST_SOURCE_TOKENS else None
    spare_tokens = context - (prompt - sent_tokens)
    budget = source_budget(sent_tokens, spare_tokens)
    return budget if budget < min(sent_tokens, spare_tokens) else None
