import pytest
from hypothesis import given
from hypothesis import strategies as st

from rushlight.chat.history import history_size, shortenings
from rushlight.chat.turn import Message, ToolCall


def conversation(turns):
    messages = [Message("system", "rules")]
    for number, (size, calls_a_tool) in enumerate(turns):
        messages.append(Message("user", f"{number:3}" + "x" * size))
        if calls_a_tool:
            call = ToolCall(f"call{number}", "f", "{}")
            messages += [
                Message("assistant", "", tool_calls=(call,)),
                Message("tool", "1", tool_call_id=call.id),
            ]
        messages.append(Message("assistant", f"{number}"))
    return messages


@given(
    st.lists(st.tuples(st.integers(0, 80), st.booleans()), min_size=1, max_size=12),
    st.integers(1, 400),
    st.none() | st.integers(1, 5),
)
def test_old_turns_go_first_and_the_question_is_never_touched(turns, max_tokens, max_turns):
    messages = conversation(turns)[:-1]
    question = [message for message in messages if message.role == "user"][-1]
    candidates = list(shortenings(messages, len, max_tokens, max_turns))

    first = candidates[0].messages
    assert first == [messages[0], *messages[len(messages) - len(first) + 1 :]]
    assert first[-2:] == messages[-2:]
    assert [kept.messages_dropped for kept in candidates] == sorted(k.messages_dropped for k in candidates)
    for kept in candidates:
        assert (kept.messages[0], question in kept.messages) == (messages[0], True)
        assert kept.messages_dropped == len(messages) - len(kept.messages)
        calls = {call.id for message in kept.messages for call in message.tool_calls}
        assert all(message.tool_call_id in calls for message in kept.messages if message.role == "tool")


def fitting(messages, room):
    return next(kept for kept in shortenings(messages, len, room) if history_size(kept.messages, len) <= room)


@pytest.mark.parametrize("role", ["assistant", "user"])
def test_a_message_that_filled_the_context_loses_its_middle(role):
    long = Message(role, f"Start{'x' * 5000}End")
    kept = fitting([Message("user", "Sing."), long, Message("user", "Hi")], 400)
    start, gap, end = kept.messages[0].content.split("\n")
    assert (start[:5], gap, end[-3:], kept.messages[1].content) == ("Start", "[...]", "End", "Hi")
    assert (kept.messages_dropped, kept.characters_cut) == (1, len(long.content) - len(start + end))


def steps(*sizes):
    messages = [Message("user", "Tidy up.")]
    for number, size in enumerate(sizes):
        call = ToolCall(f"call{number}", "read", "{}")
        messages += [
            Message("assistant", "", tool_calls=(call,)),
            Message("tool", "x" * size, tool_call_id=call.id),
        ]
    return messages


def test_an_agent_keeps_its_task_and_its_latest_steps():
    messages = steps(*[50] * 40)
    kept = fitting(messages, 640)
    assert kept.messages == [messages[0], *messages[kept.messages_dropped + 1 :]]
    assert (len(kept.messages) > 8, kept.messages[1].role, kept.characters_cut) == (True, "assistant", 0)
    assert len({fitting(steps(*[50] * count), 640).messages_dropped for count in range(1, 41)}) <= 8


def test_one_long_result_is_cut_before_any_step_is_dropped():
    kept = fitting(steps(20, 20, 9000), 640)
    assert (kept.messages_dropped, kept.characters_cut) == (0, 9000 - 320)


def test_the_same_cut_serves_many_turns():
    chats = [conversation([(20, False)] * length)[:-1] for length in range(1, 61)]
    first_questions = {next(shortenings(chat, len, 640)).messages[1] for chat in chats}
    assert 2 < len(first_questions) <= 6
