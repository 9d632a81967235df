import json

import cases
import openai
import pytest
from cases import MODEL
from pydantic import BaseModel


class get_weather(BaseModel):  # noqa: N801
    """Get the weather in a city."""

    city: str


@pytest.fixture
def client():
    with openai.OpenAI() as client:
        yield client


def user(text):
    return [{"role": "user", "content": text}]


def test_chat(client):
    chat = client.chat.completions.create(model=MODEL, messages=user(cases.CAPITAL))
    response = client.responses.create(model=MODEL, input=cases.CAPITAL)
    completion = client.completions.create(model=MODEL, prompt="The capital of France is", max_tokens=8)

    assert "Paris" in chat.choices[0].message.content
    assert "Paris" in response.output_text
    assert completion.choices[0].text


def test_streaming(client):
    with client.chat.completions.stream(model=MODEL, messages=user(cases.CAPITAL)) as stream:
        pieces = [event.delta for event in stream if event.type == "content.delta"]
        assert stream.get_final_completion().choices[0].message.content == "".join(pieces)
    cases.check_stream(pieces)
    with client.responses.stream(model=MODEL, input=cases.CAPITAL) as stream:
        pieces = [event.delta for event in stream if event.type == "response.output_text.delta"]
        assert stream.get_final_response().output_text == "".join(pieces)
    cases.check_stream(pieces)


def test_tool_loop_through_chat(client):
    messages, tools = user(cases.WEATHER), [openai.pydantic_function_tool(get_weather)]
    asked = client.chat.completions.parse(model=MODEL, messages=messages, tools=tools).choices[0].message
    assert asked.tool_calls, asked.content
    results = [{"role": "tool", "tool_call_id": c.id, "content": cases.FORECAST} for c in asked.tool_calls]
    final = client.chat.completions.create(model=MODEL, messages=[*messages, asked, *results], tools=tools)

    cities = [call.function.parsed_arguments.city for call in asked.tool_calls]
    cases.check_tool_loop(cities, final.choices[0].message.content or "")


def test_tool_loop_through_responses(client):
    tools = [openai.pydantic_function_tool(get_weather)]
    asked = client.responses.parse(model=MODEL, input=cases.WEATHER, tools=tools)
    calls = [item for item in asked.output if item.type == "function_call"]
    assert calls, asked.output_text
    results = [
        {"type": "function_call_output", "call_id": c.call_id, "output": cases.FORECAST} for c in calls
    ]
    final = client.responses.parse(model=MODEL, previous_response_id=asked.id, input=results, tools=tools)

    cases.check_tool_loop([json.loads(call.arguments)["city"] for call in calls], final.output_text)


def test_typed_output(client):
    chat = client.chat.completions.parse(
        model=MODEL, messages=user(cases.PERSON), response_format=cases.Person
    )
    response = client.responses.parse(model=MODEL, input=cases.PERSON, text_format=cases.Person)

    assert chat.choices[0].message.parsed == response.output_parsed == cases.ADA


def test_embeddings(client):
    data = client.embeddings.create(model=cases.EMBEDDER, input=cases.TEXTS).data
    cases.check_embeddings([each.embedding for each in data])


def test_citations(client, base_url, store):
    grounded = client.with_options(base_url=f"{base_url}/rag/{store}")
    with grounded.chat.completions.stream(model=MODEL, messages=user(cases.WARRANTY)) as stream:
        message = stream.get_final_completion().choices[0].message
    tools = [{"type": "file_search", "vector_store_ids": [store]}]
    with client.responses.stream(model=MODEL, input=cases.WARRANTY, tools=tools) as stream:
        search, answer = stream.get_final_response().output

    assert message.annotations[0].url_citation.title == "warranty.txt"
    assert search.status == "completed"
    assert answer.content[0].annotations[0].filename == "warranty.txt"


def test_errors(client):
    with pytest.raises(openai.NotFoundError, match=cases.UNKNOWN_MODEL):
        client.responses.create(model=cases.UNKNOWN_MODEL, input="Hello")
    with pytest.raises(openai.BadRequestError) as refused:
        client.chat.completions.create(model=MODEL, messages=user(cases.TOO_LONG), stream=True)
    assert refused.value.code == "context_length_exceeded"
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()
