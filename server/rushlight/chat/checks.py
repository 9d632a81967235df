"""What every turn must satisfy, whichever API it came through and whatever answers it."""

from collections import Counter
from collections.abc import Sequence

from rushlight.chat.refusals import TurnError, invalid_field
from rushlight.chat.turn import Message, Turn
from rushlight.settings import LimitSettings


def check_turn(turn: Turn, limits: LimitSettings) -> None:
    check_count("choices", turn.choices, limits.choices, "choices")
    check_count("stop", len(turn.stop), limits.stop_strings, "stop_strings")
    check_count("tools", len(turn.tools), limits.tools, "tools")
    # A body's list is counted as it is read, but one of its items, or another field, may hold many.
    most_of_a_role = max(Counter(message.role for message in turn.messages).values(), default=0)
    check_count("messages", most_of_a_role, limits.messages, "messages")
    _check_calls_and_results(turn.messages)
    _check_tools(turn)
    if turn.continues:
        _check_continuation(turn)


def check_count(field: str, count: int, limit: int, setting: str) -> None:
    if count > limit:
        problem = f"{count} is over the limit of {limit}. Ask for fewer, or raise limits.{setting}"
        raise invalid_field(field, problem, {"limit": limit, "given": count})


def ends_with_a_begun_reply(messages: Sequence[Message]) -> bool:
    return bool(messages) and messages[-1].role == "assistant" and not messages[-1].tool_calls


def _check_tools(turn: Turn) -> None:
    names = Counter(tool.name for tool in turn.tools)
    if repeated := next((name for name, count in names.items() if count > 1), None):
        raise invalid_field("tools", f"two tools are named {repeated}; give each its own name")
    if unknown := next((name for name in turn.tool_choice.allowed or () if name not in names), None):
        raise invalid_field("tool_choice", f"{unknown} is not among the tools")
    if turn.tool_choice.mode == "required" and not turn.allowed_tools:
        raise invalid_field("tool_choice", "a call is required, but no tool is offered")


def _check_continuation(turn: Turn) -> None:
    if not ends_with_a_begun_reply(turn.messages):
        raise invalid_field("continues", "the last message must be the assistant's, with no tool calls")
    # A grammar starts where the reply does, so it could not take in the words before.
    if turn.messages[-1].content and (turn.schema is not None or turn.tool_choice.mode == "required"):
        other = "schema" if turn.schema is not None else "tool_choice"
        raise TurnError(
            "unsupported_option",
            "continues",
            lambda name: f"{name(other)} decides how the reply begins. Leave out it or {name('continues')}.",
        )


def _check_calls_and_results(messages: Sequence[Message]) -> None:
    called: set[str | None] = set()
    for at, message in enumerate(messages):
        if message.tool_calls and message.role != "assistant":
            raise invalid_field(f"messages[{at}].tool_calls", "only an assistant message can hold tool calls")
        called.update(call.id for call in message.tool_calls)
        if message.role == "tool" and message.tool_call_id not in called:
            problem = f"the tool result {message.tool_call_id!r} answers no earlier tool call"
            raise invalid_field("messages", problem)
