"""What to give up of a conversation that does not fit: old turns, old tool calls, and the middle of texts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate

from rushlight.chat.turn import Message, Turn, last_question
from rushlight.settings import ChatSettings

Count = Callable[[str], int]

_TEMPLATE_TOKENS_PER_MESSAGE = 4
_GAP = "\n[...]\n"
_FEWEST_KEPT_TOKENS = 16
_SAMPLE_CHARACTERS_PER_TOKEN = 8


@dataclass(frozen=True)
class Kept:
    messages: Sequence[Message]
    messages_dropped: int = 0
    characters_cut: int = 0


def truncates(turn: Turn, settings: ChatSettings) -> bool:
    return settings.truncation == "auto" if turn.truncate is None else turn.truncate


def shortenings(
    messages: Sequence[Message], count_tokens: Count, max_tokens: int, max_turns: int | None = None
) -> Iterator[Kept]:
    """Yields ever shorter conversations that may fit. System messages and the last question stay whole.

    Cuts fall at fixed distances from the start, half the room apart. The same cut therefore serves many
    turns in a row, and the prefix cache keeps hitting.
    """
    count_tokens = cache(count_tokens)
    for kept in _without_old_turns(messages, count_tokens, max_tokens, max_turns):
        yield Kept(kept, len(messages) - len(kept))
    kept, most_tokens = _last_turn(messages), max_tokens // 2
    for fewer in _without_old_steps(kept, count_tokens, max_tokens):
        kept = fewer
        yield _clipped(kept, len(messages), count_tokens, most_tokens)
    while (most_tokens := most_tokens // 2) >= _FEWEST_KEPT_TOKENS:
        yield _clipped(kept, len(messages), count_tokens, most_tokens)
    kept = _from(kept, max(last_question(kept), 0))
    yield _clipped(kept, len(messages), count_tokens, _FEWEST_KEPT_TOKENS)


def essentials(messages: Sequence[Message], count_tokens: Count, max_tokens: int) -> Sequence[Message]:
    """What is worth keeping, even at the cost of a turn's sources."""
    return _clipped(_last_turn(messages), len(messages), count_tokens, max_tokens // 4).messages


def history_size(messages: Sequence[Message], count_tokens: Count) -> int:
    return sum(_size(message, count_tokens) for message in messages)


def _without_old_turns(
    messages: Sequence[Message], count_tokens: Count, max_tokens: int, max_turns: int | None
) -> Iterator[list[Message]]:
    tokens_before = [0, *accumulate(_size(message, count_tokens) for message in messages)]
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
    yield _last_turn(messages)


def _without_old_steps(
    messages: Sequence[Message], count_tokens: Count, max_tokens: int
) -> Iterator[list[Message]]:
    """An agent can fill the context with calls and results, all after one question."""
    first = last_question(messages) + 1
    token_step = max(max_tokens // 2, 1)
    sizes = (min(_size(message, count_tokens), token_step) for message in messages[first:])
    tokens_before = [0, *accumulate(sizes)]
    starts = [at for at, message in enumerate(messages[first:]) if not at or message.role == "assistant"] or [
        0
    ]
    previous_step = None
    for start in starts:
        step = tokens_before[start] // token_step
        fits = tokens_before[-1] - tokens_before[start] <= max_tokens
        if start == starts[-1] or (fits and step != previous_step):
            yield [*messages[:first], *_from(messages[first:], start)]
        previous_step = step


def _clipped(messages: Sequence[Message], given: int, count_tokens: Count, most_tokens: int) -> Kept:
    """Holds each text to about `most_tokens`, keeping how it begins and how it ends."""
    cut = 0

    def clip(text: str) -> str:
        nonlocal cut
        sample = text[: most_tokens * _SAMPLE_CHARACTERS_PER_TOKEN]
        half = len(sample) * most_tokens // max(count_tokens(sample), 1) // 2
        if len(text) <= 2 * half + len(_GAP):
            return text
        cut += len(text) - 2 * half
        return text[:half] + _GAP + text[len(text) - half :]

    def clip_message(message: Message) -> Message:
        calls = tuple(replace(call, arguments=clip(call.arguments)) for call in message.tool_calls)
        reasoning = message.reasoning and clip(message.reasoning)
        return replace(message, content=clip(message.content), reasoning=reasoning, tool_calls=calls)

    question = last_question(messages)
    kept = [m if at == question or m.role == "system" else clip_message(m) for at, m in enumerate(messages)]
    return Kept(kept, given - len(kept), cut)


def _last_turn(messages: Sequence[Message]) -> list[Message]:
    return _from(messages, _last_cut(messages))


def _last_cut(messages: Sequence[Message]) -> int:
    """Keeps the last user message, the last two messages, and a tool result's call."""
    cut = min(last_question(messages), len(messages) - 2)
    while cut > 0 and messages[cut].role == "tool":
        cut -= 1
    return max(cut, 0)


def _from(messages: Sequence[Message], cut: int) -> list[Message]:
    return [message for at, message in enumerate(messages) if at >= cut or message.role == "system"]


def _size(message: Message, count_tokens: Count) -> int:
    if message.role == "system":
        return 0
    calls = "".join(call.name + call.arguments for call in message.tool_calls)
    return count_tokens(message.content + calls) + _TEMPLATE_TOKENS_PER_MESSAGE
