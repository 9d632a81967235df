"""`OpenAILike` calls /v1/completions unless it is told that the model chats."""

import cases
import openai
import pytest
from cases import MODEL
from llama_index.core import PromptTemplate
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.embeddings.openai_like import OpenAILikeEmbedding
from llama_index.llms.openai_like import OpenAILike

QUESTION = [ChatMessage(cases.CAPITAL)]


def with_tools():
    return OpenAILike(model=MODEL, is_chat_model=True, is_function_calling_model=True)


def test_chat():
    for llm in (OpenAILike(model=MODEL), with_tools()):
        assert "Paris" in llm.chat(QUESTION).message.content


def test_streaming():
    for llm in (OpenAILike(model=MODEL), with_tools()):
        cases.check_stream([piece.delta for piece in llm.stream_chat(QUESTION)])


async def test_tool_loop():
    tool, cities = cases.weather_tool()
    agent = FunctionAgent(tools=[tool], llm=with_tools())
    answer = await agent.run(cases.WEATHER, max_iterations=cases.MOST_TURNS)
    cases.check_tool_loop(cities, str(answer))


def test_typed_output():
    assert with_tools().structured_predict(cases.Person, PromptTemplate(cases.PERSON)) == cases.ADA


def test_embeddings(base_url):
    embedder = OpenAILikeEmbedding(model_name=cases.EMBEDDER, api_base=base_url, api_key=None)
    cases.check_embeddings(embedder.get_text_embedding_batch(cases.TEXTS))


def test_citations(base_url, store):
    answer = OpenAILike(model=MODEL, api_base=f"{base_url}/rag/{store}").complete(cases.WARRANTY)
    assert answer.raw.choices[0].annotations[0]["url_citation"]["title"] == "warranty.txt"


def test_errors():
    with pytest.raises(openai.NotFoundError, match=cases.UNKNOWN_MODEL):
        OpenAILike(model=cases.UNKNOWN_MODEL).complete("Hello")
