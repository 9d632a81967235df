import cases
import ollama
import pytest
from cases import MODEL
from langchain.agents import create_agent
from langchain_ollama import ChatOllama, OllamaEmbeddings, OllamaLLM


@pytest.fixture
def client():
    with ollama.Client() as client:
        yield client


def test_chat(client):
    assert "Paris" in client.chat(MODEL, cases.asking(cases.CAPITAL)).message.content
    assert "Paris" in client.generate(MODEL, cases.CAPITAL).response


def test_streaming(client):
    parts = client.chat(MODEL, cases.asking(cases.CAPITAL), stream=True)
    cases.check_stream([part.message.content for part in parts])


def test_tool_loop(client):
    (tool, cities), messages = cases.weather_tool(), cases.asking(cases.WEATHER)
    for _ in range(cases.MOST_TURNS):
        message = client.chat(MODEL, messages, tools=[tool]).message
        if not message.tool_calls:
            break
        results = [
            {"role": "tool", "content": tool(**call.function.arguments)} for call in message.tool_calls
        ]
        messages += [message, *results]
    cases.check_tool_loop(cities, message.content)


def test_typed_output(client):
    reply = client.chat(MODEL, cases.asking(cases.PERSON), format=cases.Person.model_json_schema())
    assert cases.Person.model_validate_json(reply.message.content) == cases.ADA


def test_embeddings(client):
    cases.check_embeddings(client.embed(cases.EMBEDDER, cases.TEXTS).embeddings)


def test_citations(client, store):
    assert f"{MODEL}@{store}" in [model.model for model in client.list().models]
    assert "warranty.txt" in client.generate(f"{MODEL}@{store}", cases.WARRANTY).response


def test_errors(client):
    with pytest.raises(ollama.ResponseError, match=cases.UNKNOWN_MODEL) as raised:
        client.chat(cases.UNKNOWN_MODEL, cases.asking("Hello"))
    assert raised.value.status_code == 404
    with pytest.raises(ollama.ResponseError, match="too long"):
        client.chat(MODEL, cases.asking(cases.TOO_LONG))


def test_langchain_chat():
    assert "Paris" in ChatOllama(model=MODEL, validate_model_on_init=True).invoke(cases.CAPITAL).text
    assert "Paris" in OllamaLLM(model=MODEL).invoke(cases.CAPITAL)


def test_langchain_streaming():
    cases.check_stream([chunk.text for chunk in ChatOllama(model=MODEL).stream(cases.CAPITAL)])


def test_langchain_tool_loop():
    tool, cities = cases.weather_tool()
    agent = create_agent(ChatOllama(model=MODEL), [tool])
    state = agent.invoke({"messages": [cases.WEATHER]}, {"recursion_limit": 2 * cases.MOST_TURNS})
    cases.check_tool_loop(cities, state["messages"][-1].text)


def test_langchain_typed_output():
    assert ChatOllama(model=MODEL).with_structured_output(cases.Person).invoke(cases.PERSON) == cases.ADA


def test_langchain_embeddings():
    cases.check_embeddings(OllamaEmbeddings(model=cases.EMBEDDER).embed_documents(cases.TEXTS))


def test_langchain_citations(store):
    assert "warranty.txt" in ChatOllama(model=f"{MODEL}@{store}").invoke(cases.WARRANTY).text


def test_langchain_errors():
    with pytest.raises(ollama.ResponseError, match=cases.UNKNOWN_MODEL):
        ChatOllama(model=cases.UNKNOWN_MODEL).invoke("Hello")
