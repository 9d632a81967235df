"""Anthropic's Messages, through its own client."""

import anthropic
import pytest
from anthropic.types import Message, RawMessageStreamEvent
from hypothesis import given as for_any
from hypothesis import strategies as st
from pydantic import BaseModel, TypeAdapter

from rushlight.api.anthropic.citations import cited_blocks
from rushlight.errors import RushlightError
from rushlight_rag import Citation, Passage, Source
from tests.support.families import FAMILIES
from tests.support.server import HELLO, frames
from tests.support.tools import ASK

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "get_weather", "description": "The weather.", "input_schema": CITY}
CITED = {"citations": {"enabled": True}}
EVENT = TypeAdapter(RawMessageStreamEvent)


@pytest.fixture
def client(server, given):
    with anthropic.Anthropic(base_url=server.url, api_key=given.key, max_retries=0) as client:
        yield client


@pytest.fixture
def ask(server, client, script):
    """Asks whole and streamed, holds both to the client's types, and gives the message that they agree on."""

    def ask(written, messages=HELLO, model="tiny", **options):
        body = {"model": model, "messages": messages, "max_tokens": 200} | options
        for _ in range(3):
            script.say(written)
        whole = Message.model_validate(client.messages.create(**body).to_dict())
        with client.messages.stream(**body) as stream:
            streamed = stream.get_final_message()
        sent = frames(server.http.post("/v1/messages", json=body | {"stream": True}))
        kinds = [EVENT.validate_python(event).type for event in sent]
        assert (kinds[0], *kinds[-2:]) == ("message_start", "message_delta", "message_stop")
        assert kinds.count("content_block_start") == kinds.count("content_block_stop") == len(whole.content)
        assert comparable(streamed) == comparable(whole)
        return whole

    return ask


def comparable(message):
    blocks = [
        block.model_dump(exclude={"id", "parsed_output"}, exclude_none=True) for block in message.content
    ]
    return blocks, message.stop_reason, message.stop_sequence, message.usage


def text(content):
    return {"type": "text", "text": content}


def user(*blocks):
    return [{"role": "user", "content": list(blocks)}]


def claims(message):
    return [(block.text, [c.cited_text for c in block.citations or ()]) for block in message.content]


def test_system_blocks_usage_and_counting(ask, client, script):
    system = [text("Be brief."), text("Be kind.") | {"cache_control": {"type": "ephemeral"}}]
    message = ask("Hi.", system=system)
    assert (claims(message), message.stop_reason) == ([("Hi.", [])], "end_turn")
    assert "Be brief.\n\nBe kind." in script.prompts[-1]
    counted = client.messages.count_tokens(model="tiny", messages=HELLO, system=system).input_tokens
    assert counted == message.usage.input_tokens == len(script.requests[-1].prompt)


def test_a_billing_line_stays_out_of_the_prompt_and_a_roles_messages_are_one_turn(ask, script):
    ask("Hi.", user(text("One."), text("Two.")), system="Be brief.")
    plain = script.prompts[-1]
    billing = text("x-anthropic-billing-header: cc_version=2.1; cch=1fdf3;")
    ask("Hi.", user(text("One.")) + user(text("Two.")), system=[billing, text("Be brief.")])
    assert script.prompts[-1] == plain


def test_no_tokens_at_all_may_be_asked_for_and_what_a_tool_loses_is_told(ask):
    tool = WEATHER | {"input_examples": [{"city": "Oslo"}], "cache_control": {"type": "ephemeral"}}
    message = ask("Hi.", max_tokens=0, tools=[tool])
    assert (message.content, message.stop_reason, message.usage.output_tokens) == ([], "max_tokens", 0)
    assert message.rushlight["ignored"] == ["tools[0].input_examples"]


def test_each_way_to_stop_has_its_reason(ask):
    stopped = ask("one, two; three", stop_sequences=["; ", "!"])
    assert (stopped.content[0].text, stopped.stop_reason, stopped.stop_sequence) == (
        "one, two",
        "stop_sequence",
        "; ",
    )
    assert ask("one, two", max_tokens=3).stop_reason == "max_tokens"
    room = stopped.rushlight["context_tokens"] - stopped.usage.input_tokens
    assert ask("la " * 40, user(text("x" * (room - 80)))).stop_reason == "model_context_window_exceeded"


def test_a_prefilled_reply_is_continued_and_not_sent_back(ask, script):
    assert ask("ning.", [*HELLO, {"role": "assistant", "content": "Good mor"}]).content[0].text == "ning."
    assert script.prompts[-1].endswith("Good mor")


def test_a_tool_loop(ask, script):
    first = ask(
        "Let me see.\n" + FAMILIES["prompted"].write(("get_weather", {"city": "Oslo"})), ASK, tools=[WEATHER]
    )
    said, call = first.content
    assert (first.stop_reason, said.text) == ("tool_use", "Let me see.")
    assert (call.name, call.input) == ("get_weather", {"city": "Oslo"})

    result = {"type": "tool_result", "tool_use_id": call.id, "content": [text("No signal")]}
    replayed = {"role": "assistant", "content": [block.to_dict() for block in first.content]}
    for failure in ({"is_error": True}, {"status": "failed"}):
        ask("Sorry.", [*ASK, replayed, *user(result | failure, text("Guess."))], tools=[WEATHER])
        assert "Guess." in script.prompts[-1].partition("Error: No signal")[2]


def test_the_clients_tool_runner_is_told_to_keep_the_thread_itself(client, script):
    @anthropic.beta_tool
    def get_weather(city: str) -> str:
        """The weather."""
        return f"Sleet in {city}."

    script.say(FAMILIES["prompted"].write(("get_weather", {"city": "Oslo"})))
    script.say("It sleets.")
    runner = client.beta.messages.tool_runner(model="tiny", messages=ASK, max_tokens=200, tools=[get_weather])
    assert runner.until_done().content[0].text == "It sleets."
    assert "Sleet in Oslo." in script.prompts[-1].partition(ASK[0]["content"])[2]


def test_thinking_is_a_block_and_adaptive_thinking_needs_no_thinker(ask, given):
    for thinking in ({"type": "enabled", "budget_tokens": 1024}, {"type": "adaptive"}):
        thought, said = ask("Hm.\n</think>\n\nYes.", model=given.thinker, thinking=thinking).content
        assert (thought.thinking.strip(), bool(thought.signature), said.text) == ("Hm.", True, "Yes.")
    hidden = ask(
        "Hm.\n</think>\n\nYes.", model=given.thinker, thinking={"type": "adaptive", "display": "omitted"}
    )
    assert (hidden.content[0].thinking, hidden.usage.output_tokens_details.thinking_tokens > 0) == ("", True)
    assert claims(ask("Yes.", model=given.thinker, thinking={"type": "between_tools"})) == [("Yes.", [])]
    assert claims(ask("Yes.", thinking={"type": "adaptive"})) == [("Yes.", [])]


def test_typed_output(client, script):
    class Place(BaseModel):
        city: str

    script.say('{"city": "Oslo"}')
    parsed = client.messages.parse(model="tiny", messages=ASK, max_tokens=50, output_format=Place)
    assert (parsed.parsed_output, bool(script.requests[-1].constraint)) == (Place(city="Oslo"), True)


def test_only_what_a_given_document_bears_out_is_cited(ask, given):
    data = f"Café notes [1]. {given.fact} It is blue."
    plain = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": data}}
    blocks = {
        "type": "document",
        "source": {"type": "content", "content": [text("No."), text("Leeks need 40 days.")]},
    }
    result = {
        "type": "search_result",
        "source": "wiki://bees",
        "title": "Bees",
        "content": [text("Bees fly 5 km.")],
    }
    asked = user(
        plain, plain | CITED | {"title": "Pump"}, blocks | CITED, result | CITED, text("Sum these up.")
    )
    written = f"{given.fact} The pump costs 99 euros. Leeks need 40 days. Bees fly 5 km."

    message = ask(written, asked)
    assert "".join(block.text for block in message.content) == written
    assert claims(message)[1] == (" The pump costs 99 euros. ", [])
    by_character, by_block, by_result = (c for block in message.content for c in block.citations or ())
    assert (by_character.document_index, by_character.document_title) == (1, "Pump")
    assert (
        data[by_character.start_char_index : by_character.end_char_index]
        == by_character.cited_text
        == given.fact
    )
    assert (by_block.document_index, by_block.start_block_index, by_block.end_block_index) == (2, 1, 2)
    assert (by_result.search_result_index, by_result.source) == (0, "wiki://bees")
    empty = plain | CITED | {"source": plain["source"] | {"data": ""}}
    for uncited in (plain, empty):
        assert claims(ask(given.fact, user(uncited, text(given.question)))) == [(given.fact, [])]


def test_a_store_is_cited_by_its_url_or_by_the_models_name(ask, server, client, script, given):
    asked = user(text(given.question))
    message = ask(f"{given.fact} [1] Ask again any time.", asked, model="tiny@docs")
    assert claims(message)[0] == (f"{given.fact} [1]", [given.fact])
    assert (message.model, message.content[0].citations[0].title) == ("tiny@docs", "pump.txt")

    script.say(given.fact)
    grounded = client.with_options(base_url=f"{server.url}/v1/rag/docs")
    assert "short" in [model.id for model in grounded.models.list()]
    assert claims(grounded.messages.create(model="tiny", messages=asked, max_tokens=99)) == [
        (given.fact, [given.fact])
    ]


@for_any(
    st.text("ab. \n[1]", max_size=30),
    st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9), st.booleans())),
)
def test_blocks_join_up_to_the_answer_and_keep_every_citation(answer, spans):
    source = Source(1, Passage("q"), "q", ("q",))
    citations = [
        Citation(start, min(start + length, len(answer)), source, "q", "marker" if marked else "attributed")
        for start, length, marked in spans
        if start < len(answer)
    ]
    blocks = list(cited_blocks(answer, citations, [], 0))
    assert "".join(piece for piece, _ in blocks) == answer
    assert sum(len(cited) for _, cited in blocks) == len(citations)


def test_what_is_lacking_is_refused_by_name(client):
    image = {"type": "image", "source": {"type": "url", "url": "picture.png"}}
    document = {
        "type": "document",
        "source": {"type": "text", "media_type": "text/plain", "data": "A."},
    } | CITED
    pdf = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "AA=="}}
    unenforceable = {"type": "object", "properties": {"a": {"not": {"type": "number"}}}}
    for name, asked in [
        ("messages[0].content[0]", {"messages": user(image)}),
        ("messages[0].content[0].source.type", {"messages": user(pdf)}),
        ("tools[0].type", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
        ("tools[0].input_schema", {"tools": [WEATHER | {"strict": True, "input_schema": unenforceable}]}),
        ("tool_choice", {"tools": [WEATHER], "tool_choice": {"type": "tool", "name": "other"}}),
        ("thinking", {"thinking": {"type": "enabled", "budget_tokens": 1024}}),
        ("container", {"container": "box"}),
        ("thread", {"extra_body": {"thread": {"type": "continue", "previous_message_id": "msg_1"}}}),
        ("A store", {"messages": user(document), "model": "tiny@docs"}),
        ("prompt is too long", {"messages": user(text("long " * 5000))}),
    ]:
        with pytest.raises(anthropic.BadRequestError) as raised:
            client.messages.create(**{"model": "tiny", "messages": HELLO, "max_tokens": 9} | asked)
        body = raised.value.body
        assert (body["type"], body["error"]["type"]) == ("error", "invalid_request_error")
        assert name in body["error"]["message"]
        assert body["request_id"] == raised.value.request_id
    with pytest.raises(anthropic.NotFoundError, match=r"rushlight pull"):
        client.messages.create(model="granite-4.0-350m", messages=HELLO, max_tokens=9)
    with pytest.raises(anthropic.BadRequestError, match="batches is not supported"):
        client.messages.batches.list()


def test_a_failure_in_a_stream_is_an_error_event(client, script):
    script.say("Hel", RushlightError("engine_failed", "The worker died."))
    with pytest.raises(anthropic.APIStatusError, match="The worker died") as raised:
        list(client.messages.create(model="tiny", messages=HELLO, max_tokens=9, stream=True))
    assert raised.value.body["error"]["type"] == "api_error"
