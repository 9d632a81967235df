"""SmolLM2-135M under a grammar, through the SDK's helpers.

Rounding differs between CPUs and decides near ties. Each word expected here leads by over 2 nats.
"""

from typing import Literal

import openai
import pytest
from pydantic import BaseModel, Field
from pydantic_core import from_json

from tests.support.real_models import CHAT_MODEL

WEATHER = [{"role": "user", "content": "What is the weather in Paris?"}]
PERSON = [{"role": "user", "content": "Ada is 36 years old. Give her name and age."}]
GREEDY = {"model": CHAT_MODEL, "temperature": 0, "max_tokens": 60}


class GetWeather(BaseModel):
    """Get the current weather in a city."""

    city: str
    unit: Literal["celsius", "fahrenheit"]


class Person(BaseModel):
    name: str
    age: int = Field(ge=0, le=150)


TOOLS = [openai.pydantic_function_tool(GetWeather, name="get_weather")]
ONE_CALL = {"tools": TOOLS, "tool_choice": "required", "parallel_tool_calls": False}
FORECAST = " 18 degrees and sunny"  # whole words, which have the same tokens wherever they stand


def tokens(server, **body):
    return server.openai.post("/tokenize", body={"model": CHAT_MODEL} | body, cast_to=object)["tokens"]


@pytest.fixture
def completions(real_server):
    return real_server.openai.chat.completions


def test_a_call_its_result_and_the_final_answer(real_server, completions):
    first = completions.parse(messages=WEATHER, **ONE_CALL, **GREEDY)
    message = first.choices[0].message
    assert message.tool_calls[0].function.parsed_arguments.city == "Paris"

    call = message.tool_calls[0]
    messages = [
        *WEATHER,
        message.to_dict(),
        {
            "role": "tool",
            "tool_call_id": call.id,
            "content": f"Paris is{FORECAST} today, with a light wind from the west.",
        },
    ]
    options = ONE_CALL | {"tool_choice": "auto", "messages": messages}
    *chunks, last = completions.create(
        stream=True, stream_options={"include_usage": True}, **options, **GREEDY
    )
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert "".join(delta.content or "" for delta in deltas).strip()
    assert not any(delta.tool_calls for delta in deltas)
    assert last.usage.prompt_tokens_details.cached_tokens >= first.usage.prompt_tokens

    # Which part of the result the model repeats is a near tie. The server's part is to show it all.
    prompt, result = tokens(real_server, **options), tokens(real_server, input=FORECAST)
    assert last.usage.prompt_tokens == len(prompt)
    assert any(
        prompt[at : at + len(result)] == result for at in range(first.usage.prompt_tokens, len(prompt))
    )


def test_the_stream_helper_announces_a_parsed_call(completions):
    with completions.stream(messages=WEATHER, **ONE_CALL, **GREEDY) as stream:
        (done,) = (event for event in stream if event.type == "tool_calls.function.arguments.done")
    assert (done.name, done.parsed_arguments.city) == ("get_weather", "Paris")


def test_parse_and_stream_give_the_same_object(completions):
    parsed = completions.parse(messages=PERSON, response_format=Person, **GREEDY).choices[0].message.parsed
    with completions.stream(messages=PERSON, response_format=Person, **GREEDY) as stream:
        partial = [event.parsed for event in stream if event.type == "content.delta"]
        assert stream.get_final_completion().choices[0].message.parsed == parsed == Person(name="Ada", age=36)
    assert {"name": "Ada"} in partial


def test_json_mode_gives_an_object(completions):
    choice = completions.create(messages=PERSON, response_format={"type": "json_object"}, **GREEDY).choices[0]
    # How many keys to write is the model's choice, so it may reach the cap.
    written = from_json(choice.message.content, allow_partial=choice.finish_reason == "length")
    assert isinstance(written, dict)


def test_auto_answers_a_greeting_in_words_and_its_trial_is_not_counted(completions):
    hello = [{"role": "user", "content": "Hello!"}]
    reply = completions.create(
        messages=hello, tools=TOOLS, extra_body={"cache_prompt": False}, **GREEDY | {"max_tokens": 3}
    )
    assert reply.choices[0].message.content[0].isalpha()
    assert (reply.usage.completion_tokens, reply.usage.prompt_tokens_details.cached_tokens) == (3, 0)
