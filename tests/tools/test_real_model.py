"""SmolLM2-135M under a grammar, through the SDK's helpers."""

import json
from typing import Literal

import openai
import pytest
from pydantic import BaseModel, Field

from tests.support.real_models import CHAT_MODEL
from tests.support.tools import with_results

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


@pytest.fixture
def completions(real_server):
    return real_server.openai.chat.completions


def test_a_call_its_result_and_the_final_answer(completions):
    first = completions.parse(messages=WEATHER, tools=TOOLS, tool_choice="required", **GREEDY)
    message = first.choices[0].message
    assert message.tool_calls[0].function.parsed_arguments.city == "Paris"

    messages = with_results(WEATHER, message, "It is 18 degrees and sunny.")
    with completions.stream(
        messages=messages, tools=TOOLS, stream_options={"include_usage": True}, **GREEDY
    ) as s:
        final = s.get_final_completion()
    assert "18" in final.choices[0].message.content
    assert not final.choices[0].message.tool_calls
    assert final.usage.prompt_tokens_details.cached_tokens >= first.usage.prompt_tokens


def test_the_stream_helper_announces_a_parsed_call(completions):
    with completions.stream(messages=WEATHER, tools=TOOLS, tool_choice="required", **GREEDY) as stream:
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
    assert isinstance(json.loads(choice.message.content), dict)


def test_auto_answers_a_greeting_in_words_and_its_trial_is_not_counted(completions):
    hello = [{"role": "user", "content": "Hello!"}]
    reply = completions.create(
        messages=hello, tools=TOOLS, extra_body={"cache_prompt": False}, **GREEDY | {"max_tokens": 3}
    )
    assert reply.choices[0].message.content[0].isalpha()
    assert (reply.usage.completion_tokens, reply.usage.prompt_tokens_details.cached_tokens) == (3, 0)
