import cases
import openai
import pytest
from cases import MODEL
from langchain.agents import create_agent
from langchain_core.exceptions import ContextOverflowError
from langchain_openai import ChatOpenAI, OpenAIEmbeddings


def test_chat():
    assert "Paris" in ChatOpenAI(model=MODEL).invoke(cases.CAPITAL).text


def test_streaming():
    cases.check_stream([chunk.text for chunk in ChatOpenAI(model=MODEL).stream(cases.CAPITAL)])


def test_tool_loop():
    tool, cities = cases.weather_tool()
    agent = create_agent(ChatOpenAI(model=MODEL), [tool])
    state = agent.invoke({"messages": [cases.WEATHER]}, {"recursion_limit": 2 * cases.MOST_TURNS})
    cases.check_tool_loop(cities, state["messages"][-1].text)


def test_typed_output():
    assert ChatOpenAI(model=MODEL).with_structured_output(cases.Person).invoke(cases.PERSON) == cases.ADA


def test_embeddings():
    # By default LangChain fetches OpenAI's tokenizer and sends its ids, which mean nothing to another model.
    embeddings = OpenAIEmbeddings(model=cases.EMBEDDER, check_embedding_ctx_length=False)
    cases.check_embeddings(embeddings.embed_documents(cases.TEXTS))


def test_citations(store):
    model = ChatOpenAI(model=MODEL).bind_tools([{"type": "file_search", "vector_store_ids": [store]}])
    first, *rest = model.stream(cases.WARRANTY)

    for message in (model.invoke(cases.WARRANTY), sum(rest, first)):
        (text,) = [block for block in message.content_blocks if block["type"] == "text"]
        assert text["annotations"][0]["title"] == "warranty.txt"


def test_errors():
    with pytest.raises(openai.NotFoundError, match=cases.UNKNOWN_MODEL):
        ChatOpenAI(model=cases.UNKNOWN_MODEL).invoke("Hello")
    for use_responses_api in (False, True):
        with pytest.raises(ContextOverflowError):
            ChatOpenAI(model=MODEL, use_responses_api=use_responses_api).invoke(cases.TOO_LONG)
