"""Turns a turn's messages, or its raw prompt, into tokens that fit the context."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rushlight.chat.checks import check_turn
from rushlight.chat.history import Count, Kept, essentials, shortenings, truncates
from rushlight.chat.markup.plan import ReplyPlan
from rushlight.chat.models import ChatModel
from rushlight.chat.refusals import FieldNames, TurnError
from rushlight.chat.turn import Message, Turn, last_question
from rushlight.chat.vocabulary import Vocabulary
from rushlight.engine.conversation import common_prefix_length
from rushlight.errors import RushlightError
from rushlight.settings import ChatSettings, Settings

# A text's beginning is enough to refuse it, and the rest is never tokenised.
_FIRST_SAMPLE_CHARACTERS = 1 << 16


@dataclass(frozen=True)
class Prompt:
    tokens: tuple[int, ...]
    context_tokens: int
    plan: ReplyPlan | None = None  # None for a raw prompt
    messages_dropped: int = 0
    snapshot_at: int = 0
    characters_cut: int = 0


def build_prompt(turn: Turn, model: ChatModel, settings: ChatSettings, context_tokens: int) -> Prompt:
    room = context_tokens - settings.reply_reserve_tokens
    if turn.prompt is not None:
        prompt = Prompt(_raw_tokens(turn.prompt, model.vocabulary, room), context_tokens)
    else:
        prompt = _chat_prompt(turn, model, settings, context_tokens)
    if len(prompt.tokens) > room:
        raise _too_long(turn, len(prompt.tokens), context_tokens, settings)
    return prompt


def spare_tokens(turn: Turn, model: ChatModel, settings: ChatSettings, context_tokens: int) -> int:
    """By how much a chat prompt could grow, with all the history dropped that may be. It can be negative."""
    room = context_tokens - settings.reply_reserve_tokens
    messages = with_system_prompt(turn.messages, settings)
    kept = essentials(messages, _counter(model, room), room) if truncates(turn, settings) else messages
    return room - len(_chat_tokens(kept, model.markup.plan(turn), model.vocabulary, room))


def whole_prompt(turn: Turn, model: ChatModel, settings: Settings) -> list[int]:
    """For counting: nothing is dropped, and no store is searched."""
    check_turn(turn, settings.limits)
    return model.vocabulary.encode(
        model.markup.plan(turn).render(with_system_prompt(turn.messages, settings.chat))
    )


def opening_tokens(model: ChatModel, settings: ChatSettings) -> tuple[int, ...]:
    """What every conversation without a system message of its own begins with."""
    plan = model.markup.plan(Turn(model.installed.facts.id))
    first, second = (
        model.vocabulary.encode(plan.render(with_system_prompt([Message("user", text)], settings)))
        for text in ("a", "?")
    )
    return tuple(first[: common_prefix_length(first, second)])


def with_system_prompt(messages: Sequence[Message], settings: ChatSettings) -> list[Message]:
    configured = [Message("system", settings.system_prompt)] if settings.system_prompt else []
    return [*configured, *messages]


def _chat_prompt(turn: Turn, model: ChatModel, settings: ChatSettings, context_tokens: int) -> Prompt:
    plan = model.markup.plan(turn)
    room = context_tokens - settings.reply_reserve_tokens
    messages = with_system_prompt(turn.messages, settings)
    history_tokens = min(room, settings.max_history_tokens or room)
    candidates = (
        shortenings(messages, _counter(model, room), history_tokens, settings.max_history_turns)
        if truncates(turn, settings)
        else [Kept(messages)]
    )
    for kept in candidates:
        tokens = _chat_tokens(kept.messages, plan, model.vocabulary, room)
        if len(tokens) <= room:
            break
    geometry = model.installed.facts.geometry
    is_hybrid = geometry is not None and geometry.recurrent_state_bytes > 0
    resumes = is_hybrid and len(tokens) <= room
    shared = _shared_with_next_turn(kept.messages, tokens, plan, model) if resumes else 0
    return Prompt(tokens, context_tokens, plan, kept.messages_dropped, shared, kept.characters_cut)


def _chat_tokens(
    messages: Sequence[Message], plan: ReplyPlan, vocabulary: Vocabulary, room: int
) -> tuple[int, ...]:
    """Counts before it renders, which for megabytes of text takes seconds, and many copies."""
    if sum(len(message.content) for message in messages) > _FIRST_SAMPLE_CHARACTERS:
        words = "".join(message.content for message in messages)
        if len(tokens := _encode(words, vocabulary, room)) > 2 * room:
            return tokens
    return _encode(plan.render(messages), vocabulary, room)


def _counter(model: ChatModel, room: int) -> Count:
    return lambda text: len(_encode(text, model.vocabulary, room))


def _shared_with_next_turn(
    messages: Sequence[Message], tokens: Sequence[int], plan: ReplyPlan, model: ChatModel
) -> int:
    """A template may rewrite everything after the last user message once another one follows it."""
    later = [*messages[: last_question(messages) + 1], Message("assistant", "?"), Message("user", "?")]
    return common_prefix_length(tokens[:-1], model.vocabulary.encode(plan.render(later)))


def _raw_tokens(prompt: str | tuple[int, ...], vocabulary: Vocabulary, room: int) -> tuple[int, ...]:
    # Whoever writes a raw prompt writes the template too, so control tokens in it are meant.
    tokens = _encode(prompt, vocabulary, room, add_special_tokens=True) if isinstance(prompt, str) else prompt
    if not tokens:
        raise RushlightError("invalid_request", "The prompt is empty. Give text to continue.", param="prompt")
    check_token_ids(tokens, vocabulary, "prompt")
    return tokens


def check_token_ids(tokens: Collection[int], vocabulary: Vocabulary, field: str) -> None:
    if tokens and not 0 <= min(tokens) <= max(tokens) < vocabulary.size:
        problem = f"holds a token id outside this model's vocabulary (0 to {vocabulary.size - 1})"
        raise TurnError(
            "invalid_request", field, lambda name: f"{name(field)} {problem}. /v1/tokenize gives its ids."
        )


def _encode(
    text: str, vocabulary: Vocabulary, room: int, add_special_tokens: bool = False
) -> tuple[int, ...]:
    """All of its tokens, or else over twice `room` of them."""
    length = _FIRST_SAMPLE_CHARACTERS
    while True:
        tokens = vocabulary.encode(text[:length], add_special_tokens=add_special_tokens)
        if length >= len(text) or len(tokens) > 2 * room:
            return tuple(tokens)
        length *= 2


def _too_long(turn: Turn, prompt_tokens: int, context_tokens: int, settings: ChatSettings) -> TurnError:
    def wording(name: FieldNames) -> str:
        can_truncate = turn.prompt is None and not truncates(turn, settings)
        return (
            f"The prompt is too long: at least {prompt_tokens} tokens, where the context holds "
            f"{context_tokens} and {settings.reply_reserve_tokens} are kept for the reply. Shorten it, "
            + (f"send {name('truncate=True')} to drop old turns, " if can_truncate else "")
            + "or start the server with a larger --context."
        )

    details = {"prompt_tokens": prompt_tokens, "context_tokens": context_tokens}
    return TurnError(
        "context_length_exceeded", "messages" if turn.prompt is None else "prompt", wording, details
    )
