from hypothesis import given
from hypothesis import strategies as st

from rushlight.chat.history import shortenings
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
def test_whole_old_turns_go_and_the_rest_stays_in_order(turns, max_tokens, max_turns):
    messages = conversation(turns)[:-1]
    candidates = list(shortenings(messages, len, max_tokens, max_turns))

    assert [len(kept) for kept in candidates] == sorted(map(len, candidates), reverse=True)
    for kept in candidates:
        assert kept == [messages[0], *messages[len(messages) - len(kept) + 1 :]]
        assert kept[-2:] == messages[-2:]
        calls = {call.id for message in kept for call in message.tool_calls}
        assert all(message.tool_call_id in calls for message in kept if message.role == "tool")


def test_the_same_cut_serves_many_turns():
    chats = [conversation([(20, False)] * length)[:-1] for length in range(1, 61)]
    first_questions = {next(shortenings(chat, len, 640))[1] for chat in chats}
    assert 2 < len(first_questions) <= 6
