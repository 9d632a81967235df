import anthropic
import cases
import pytest
from cases import MODEL
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import HumanMessage

ASKED = {"model": MODEL, "max_tokens": 256}
DOCUMENT = {
    "type": "document",
    "source": {"type": "text", "media_type": "text/plain", "data": cases.DOCUMENT},
    "citations": {"enabled": True},
}
WITH_DOCUMENT = cases.asking([DOCUMENT, {"type": "text", "text": cases.WARRANTY}])


@pytest.fixture
def client():
    with anthropic.Anthropic() as client:
        yield client


def quotes(message):
    return [citation.cited_text for block in message.content for citation in block.citations or ()]


def test_chat(client):
    assert "Paris" in client.messages.create(messages=cases.asking(cases.CAPITAL), **ASKED).content[0].text


def test_streaming(client):
    with client.messages.stream(messages=cases.asking(cases.CAPITAL), **ASKED) as stream:
        cases.check_stream(list(stream.text_stream))


def test_tool_loop(client):
    tool, cities = cases.weather_tool()
    runner = client.beta.messages.tool_runner(
        messages=cases.asking(cases.WEATHER),
        tools=[anthropic.beta_tool(tool)],
        max_iterations=cases.MOST_TURNS,
        **ASKED,
    )
    cases.check_tool_loop(cities, runner.until_done().content[0].text)


def test_typed_output(client):
    parsed = client.messages.parse(messages=cases.asking(cases.PERSON), output_format=cases.Person, **ASKED)
    assert parsed.parsed_output == cases.ADA


def test_citations(client, base_url, store):
    grounded = client.with_options(base_url=f"{base_url}/rag/{store}")
    assert "two years" in quotes(grounded.messages.create(messages=cases.asking(cases.WARRANTY), **ASKED))[0]
    with client.messages.stream(messages=WITH_DOCUMENT, **ASKED) as stream:
        assert "two years" in quotes(stream.get_final_message())[0]


def test_errors(client):
    with pytest.raises(anthropic.NotFoundError, match=cases.UNKNOWN_MODEL):
        client.messages.create(messages=cases.asking("Hello"), **ASKED | {"model": cases.UNKNOWN_MODEL})
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
        client.messages.create(messages=cases.asking(cases.TOO_LONG), **ASKED)


def test_langchain_chat():
    model = ChatAnthropic(**ASKED)
    reply = model.invoke(cases.CAPITAL)
    assert "Paris" in reply.text
    assert (
        model.get_num_tokens_from_messages([HumanMessage(cases.CAPITAL)])
        == reply.usage_metadata["input_tokens"]
    )


def test_langchain_streaming():
    cases.check_stream([chunk.text for chunk in ChatAnthropic(**ASKED).stream(cases.CAPITAL)])


def test_langchain_tool_loop():
    tool, cities = cases.weather_tool()
    agent = create_agent(ChatAnthropic(**ASKED), [tool])
    state = agent.invoke({"messages": [cases.WEATHER]}, {"recursion_limit": 2 * cases.MOST_TURNS})
    cases.check_tool_loop(cities, state["messages"][-1].text)


@pytest.mark.parametrize("method", ["function_calling", "json_schema"])
def test_langchain_typed_output(method):
    typed = ChatAnthropic(**ASKED).with_structured_output(cases.Person, method=method)
    assert typed.invoke(cases.PERSON) == cases.ADA


def test_langchain_citations(store):
    first, *rest = ChatAnthropic(**ASKED | {"model": f"{MODEL}@{store}"}).stream(cases.WARRANTY)
    for message in (ChatAnthropic(**ASKED).invoke(WITH_DOCUMENT), sum(rest, first)):
        cited = [each for block in message.content_blocks for each in block.get("annotations", ())]
        assert "two years" in cited[0]["cited_text"]


def test_langchain_errors():
    with pytest.raises(anthropic.NotFoundError, match=cases.UNKNOWN_MODEL):
        ChatAnthropic(**ASKED | {"model": cases.UNKNOWN_MODEL}).invoke("Hello")
    with pytest.raises(ContextOverflowError):
        ChatAnthropic(**ASKED).invoke(cases.TOO_LONG)
