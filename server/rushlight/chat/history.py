"""Which old messages to drop from a conversation that does not fit."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from rushlight.chat.turn import Message

_TEMPLATE_TOKENS_PER_MESSAGE = 4


def shortenings(
    messages: Sequence[Message],
    count_tokens: Callable[[str], int],
    max_tokens: int,
    max_turns: int | None = None,
) -> Iterator[list[Message]]:
    """Yields ever shorter conversations that may fit, ending with the shortest one allowed.

    Cuts fall at fixed distances from the start, half the room apart. The same cut therefore serves many
    turns in a row, and the prefix cache keeps hitting.
    """
    sizes = [0 if m.role == "system" else _size(m, count_tokens) for m in messages]
    tokens_before = [0, *accumulate(sizes)]
    turn_starts = [at for at, message in enumerate(messages) if message.role == "user"]
    last_cut = _last_cut(messages)
    token_step = max(max_tokens // 2, 1)
    turn_step = max(max_turns // 2, 1) if max_turns else len(messages)

    previous_step = None
    for turn, start in enumerate(turn_starts):
        cut = start if turn else 0
        step = (tokens_before[cut] // token_step, turn // turn_step)
        within_caps = tokens_before[-1] - tokens_before[cut] <= max_tokens and (
            max_turns is None or len(turn_starts) - turn <= max_turns
        )
        is_last_turns = turn >= len(turn_starts) - 2
        if cut < last_cut and within_caps and (step != previous_step or is_last_turns):
            yield _from(messages, cut)
        previous_step = step
    yield shortest(messages)


def shortest(messages: Sequence[Message]) -> list[Message]:
    return _from(messages, _last_cut(messages))


def _last_cut(messages: Sequence[Message]) -> int:
    """Keeps the last user message, the last two messages, and a tool result's call."""
    last_asked = max((at for at, message in enumerate(messages) if message.role == "user"), default=0)
    cut = min(last_asked, len(messages) - 2)
    while cut > 0 and messages[cut].role == "tool":
        cut -= 1
    return max(cut, 0)


def _from(messages: Sequence[Message], cut: int) -> list[Message]:
    return [message for at, message in enumerate(messages) if at >= cut or message.role == "system"]


def _size(message: Message, count_tokens: Callable[[str], int]) -> int:
    calls = "".join(call.name + call.arguments for call in message.tool_calls)
    return count_tokens(message.content + calls) + _TEMPLATE_TOKENS_PER_MESSAGE
